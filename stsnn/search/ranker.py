"""A hit's relevance: a linear ranker over the model's score and the collection's rare terms.

Its weights follow the share of function words in the query and in the collection, so sentences rank
by semantic score, and product titles by shared terms. stsnn/builders/ranking trains it.
"""

import dataclasses
import functools
import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from stsnn.errors import CheckpointError, UnknownRuleError
from stsnn.runtime.engine import Floats, Rows
from stsnn.search.terms import KIND_SHIFT, NUMBER, SLOTS, WORD, Terms, term
from stsnn.storage.arrays import Arrays, StoredCheckpoint
from stsnn.storage.manifest import SHIPPED

RANKER_TYPE = "ranker-1"  # names `evidence` and the terms, which saved weights depend on
_FIRST_RANKER = "english-1"  # of a model whose config names none

_COSINE = 1  # its place in `evidence`
_LEAST_DENSE = SLOTS // 16  # slots in use, from which a namespace has a whole table
_PRIOR_TEXTS = 10  # a collection's mean vector starts from so many zero vectors
_TEMPERATURE = 6.0  # relevance falls by a factor of e for so many logits
_STEP = 2e-5  # fits twice between the highest relevance by the weights and 1
_SMOOTHING = 0.05  # keeps a share of nearly nothing near 0


@dataclasses.dataclass(frozen=True)
class Statistics:
    """Sums over a collection's non-empty texts."""

    # How many texts hold each term: (SLOTS,), or the slots in use above their counts, (2, slots),
    # so that thousands of small namespaces need no table each.
    counts: np.typing.NDArray[np.int32]
    vector_sum: np.typing.NDArray[np.float64]
    share_sum: float = 0  # of function words
    texts: int = 0

    @classmethod
    def empty(cls, dimensions: int, *, is_dense: bool) -> "Statistics":
        return cls(np.zeros(SLOTS if is_dense else (2, 0), np.int32), np.zeros(dimensions))

    @classmethod
    def from_arrays(cls, arrays: Arrays, *, is_dense: bool) -> "Statistics":
        counts = _kept(arrays["term_counts"], 0 if is_dense else _LEAST_DENSE)
        share_sum, texts = arrays["sums"][:2].tolist()
        return cls(counts, arrays["sums"][2:].copy(), share_sum, int(texts))

    def arrays(self) -> Arrays:
        counts = self.counts
        if counts.ndim == 1:
            slots = counts.nonzero()[0].astype(np.int32)
            counts = np.stack([slots, counts[slots]])
        sums = np.append([self.share_sum, self.texts], self.vector_sum)
        return {"term_counts": counts, "sums": sums}

    def counted(self, terms: Terms, vectors: Floats, shares: Floats, sign: int) -> "Statistics":
        """`sign` is 1 for texts that come, and -1 for those that go."""
        if self.counts.ndim == 1:
            counts = self.counts.copy()
            np.add.at(counts, terms.values % SLOTS, np.int32(sign))
        else:
            counts = np.array(np.unique(terms.values % SLOTS, return_counts=True), np.int32)
            if self.texts:
                both = np.hstack([self.counts, counts * [[1], [sign]]])
                slots, places = np.unique(both[0], return_inverse=True)
                counts = np.array([slots, np.bincount(places, both[1])], np.int32)
                counts = counts[:, counts[1] > 0]
            counts = _kept(counts, _LEAST_DENSE)
        return Statistics(
            counts,
            self.vector_sum + sign * vectors.sum(axis=0, dtype=np.float64),
            self.share_sum + sign * float(shares.sum(dtype=np.float64)),
            self.texts + sign * len(vectors),
        )

    def mean_vector(self) -> Floats:
        return (self.vector_sum / (self.texts + _PRIOR_TEXTS)).astype(np.float32)

    def mean_share(self) -> float:
        return self.share_sum / max(self.texts, 1)


def count_tables(each: Iterable[Statistics]) -> Iterator[np.typing.NDArray[np.int32]]:
    """(SLOTS,) for each one, valid until the next is taken."""
    spare = None
    for own in each:
        if own.counts.ndim == 1:
            yield own.counts
            continue
        spare = np.zeros(SLOTS, np.int32) if spare is None else spare
        spare[own.counts[0]] = own.counts[1]
        yield spare
        spare[own.counts[0]] = 0


def _kept(listed: np.typing.NDArray[np.int32], least_dense: int) -> np.typing.NDArray[np.int32]:
    if listed.shape[1] < least_dense:
        return listed
    counts = np.zeros(SLOTS, np.int32)
    counts[listed[0]] = listed[1]
    return counts


def evidence(scores: Floats, cosines: Floats, typicality: Floats, overlap: Floats) -> Floats:
    """(pairs, evidence), each of which speaks for a match.

    `typicality` is the text's cosine with the collection's mean: such a text is near any query.
    """
    shared, highest, asked, offered = overlap.transpose(1, 2, 0)  # each (kinds, pairs)
    codes = slice(NUMBER, None)
    return np.concatenate(
        [
            [scores / 5, cosines, -typicality],
            np.log1p(shared),
            highest,
            shared / (asked + _SMOOTHING),
            shared[codes] / (offered[codes] + _SMOOTHING),
            -np.log1p(np.minimum(asked[codes], offered[codes]) - shared[codes]),
        ]
    ).T


class Ranker:
    def __init__(self, settings: dict[str, Any]) -> None:
        if settings["type"] != RANKER_TYPE:
            raise UnknownRuleError(f"ranker {settings['type']!r}")
        self.settings = settings
        # (3, evidence): a constant, and the slopes by the query's share and by the collection's
        self.gate = np.array(settings["gate"], np.float32)
        words = [term(WORD, word.encode()) for word in settings["function_words"].split()]
        self.function_words = np.array([*sorted(words), 2**32 - 1], np.uint32)

    def adapted_to(self, model: StoredCheckpoint) -> "Ranker":
        """An encoder makes the vectors' cosine count for more, above all in prose."""
        if model.fusion is None:
            return self
        gate = np.array(self.settings["gate"])
        gate[:, _COSINE] += model.fusion.arrays["ranker_shifts"]
        return Ranker(self.settings | {"gate": gate.tolist()})

    def shares(self, terms: Terms, count: int) -> Floats:
        """(texts,): the share of function words among the distinct words."""
        is_word = terms.values >> KIND_SHIFT == WORD
        words, texts = terms.values[is_word], terms.texts[is_word]
        is_function = self.function_words[self.function_words.searchsorted(words)] == words
        shares = np.bincount(texts, is_function, count) / (np.bincount(texts, None, count) + 1)
        return shares.astype(np.float32)

    def relevance(
        self, found: Floats, ideal: Floats, queries: Rows, shares: Floats, mean_shares: Floats
    ) -> Floats:
        """(pairs,), under 1. `ideal` is each query's evidence against itself.

        `shares` and `mean_shares` are (queries,): the query's own, and its namespace's.
        """
        constant, by_query, by_collection = self.gate
        weights = np.logaddexp(
            0, constant + shares[:, None] * by_query + mean_shares[:, None] * by_collection
        )
        shortfall = ((ideal[queries] - found) * weights[queries]).sum(axis=1)
        relevance = np.exp(np.logaddexp(0, shortfall) / -_TEMPERATURE)
        return np.asarray(relevance.clip(max=0.9999), np.float32)


def above_others(
    relevance: Floats,
    queries: Rows,
    is_raised: np.typing.NDArray[np.bool_],
    is_other: np.typing.NDArray[np.bool_],
) -> Floats:
    """Raises hits just above their query's others, where they are not. They keep their order."""
    floors = np.zeros(queries[-1] + 1, np.float32)
    np.maximum.at(floors, queries[is_other], relevance[is_other])
    least = floors[queries] + _STEP * (1 + relevance)
    return np.where(is_raised, np.maximum(relevance, least), relevance)


def ranker_name(model: StoredCheckpoint) -> str:
    return str(model.manifest["config"]["rule_sets"].get("ranker", _FIRST_RANKER))


def ranker_file(name: str) -> Path:
    return SHIPPED / "rules" / f"ranker-{name}.json"


@functools.cache
def shipped_ranker(name: str) -> Ranker:
    if not (path := ranker_file(name)).is_file():
        raise CheckpointError(f"the model's ranker, {name!r}, is too new: upgrade stsnn")
    return Ranker(json.loads(path.read_bytes()))
