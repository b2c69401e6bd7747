"""The full model and the ranker's evidence, for the candidates of some queries."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.runtime.engine import Analysis, Floats, Rows
from stsnn.runtime.pairs import text_sizes
from stsnn.runtime.runner import Collection, Runner
from stsnn.search.agreement import THRESHOLD, agreeing_scores, usual_min_equivalence
from stsnn.search.namespaces import stretches
from stsnn.search.ranker import Statistics, count_tables, evidence
from stsnn.search.terms import overlap


class Compared(NamedTuple):
    scores: Floats  # (pairs,)
    is_identical: NDArray[np.bool_]  # (pairs,)
    is_equivalent: NDArray[np.bool_]  # (pairs,): only if identical, without an equivalence head
    identities: NDArray[np.int64]  # (pairs,): of the right text, and equal for its copies
    evidence: Floats  # (pairs, evidence)


@dataclasses.dataclass(frozen=True)
class Reranker:
    runner: Runner
    encoder: Runner  # the same, unless the model borrows its sentence vectors
    domain: int

    def compare(
        self,
        texts: pa.LargeStringArray,
        left: Rows,
        right: Rows,
        statistics: Sequence[Statistics],
        among: Rows,
    ) -> Compared:
        """Of the texts at these positions. There is at least one pair.

        `among` is (pairs,): which of the `statistics` is that of the pair's namespace.
        """
        engine, means = self.runner.engine, np.array([own.mean_vector() for own in statistics])

        def compare_chunk(pairs: Rows) -> tuple[Rows, Compared]:
            own, first, second = texts, left, right
            if len(pairs) < len(left):
                used, sides = np.unique(np.append(left[pairs], right[pairs]), return_inverse=True)
                own, first, second = texts.take(used), sides[: len(pairs)], sides[len(pairs) :]
            analysis = engine.analyse([own], reused=True)
            domains = np.full(len(pairs), self.domain)
            scores = engine.compare(analysis, first, second, domains, "scores", 0)
            identities, vectors = engine.identities(analysis), self._vectors(own, analysis)
            offered = vectors[second]
            found = evidence(
                scores,
                np.einsum("pd,pd->p", vectors[first], offered),
                np.einsum("pd,pd->p", offered, means[among[pairs]] if len(means) > 1 else means),
                _overlaps(own, first, second, statistics, among[pairs]),
            )
            is_identical = identities[first] == identities[second]
            is_equivalent = is_identical.copy()
            high = ((scores >= THRESHOLD) & ~is_identical).nonzero()[0]
            if len(high) and engine.has_equivalence:
                both = engine.compare(
                    analysis, first[high], second[high], domains[high], "equivalence", 0
                )
                is_equivalent[high] = self._pass(both)
            return pairs, Compared(scores, is_identical, is_equivalent, identities[second], found)

        sizes = text_sizes(texts)
        chunks = self.runner.each_pair_chunk(compare_chunk, np.array([sizes[left], sizes[right]]))
        if len(chunks) == 1:
            return chunks[0][1]
        pairs, parts = zip(*chunks, strict=True)
        order = np.concatenate(pairs).argsort(kind="stable")
        return Compared._make(np.concatenate(part)[order] for part in zip(*parts, strict=True))

    def are_equivalent(
        self, left: pa.LargeStringArray, right: pa.LargeStringArray
    ) -> NDArray[np.bool_]:
        """(pairs,), with any model."""
        return self._pass(self.runner.compare_both(*_as_pairs(left, right), self.domain))

    def scores(self, left: pa.LargeStringArray, right: pa.LargeStringArray) -> Floats:
        return self.runner.compare(*_as_pairs(left, right), self.domain)

    def identities(self, texts: pa.LargeStringArray) -> NDArray[np.int64]:
        collection = Collection(texts, text_sizes(texts))
        return self.runner.each_part(collection, self.runner.engine.identities)

    def _pass(self, both: Floats) -> NDArray[np.bool_]:
        return agreeing_scores(both, THRESHOLD, usual_min_equivalence(self.runner)) > 0

    def _vectors(self, texts: pa.LargeStringArray, analysis: Analysis) -> Floats:
        if self.encoder is self.runner:
            return self.runner.engine.vectors(analysis)
        return self.encoder.vectors(texts)


def _as_pairs(
    left: pa.LargeStringArray, right: pa.LargeStringArray
) -> tuple[Collection, Rows, Rows]:
    texts, own = pa.concat_arrays([left, right]), np.arange(len(left))
    return Collection(texts, text_sizes(texts)), own, own + len(own)


def _overlaps(
    texts: pa.LargeStringArray,
    left: Rows,
    right: Rows,
    statistics: Sequence[Statistics],
    among: Rows,
) -> Floats:
    """`terms.overlap` in each pair's namespace."""
    if len(statistics) == 1:
        return overlap(texts, left, right, next(count_tables(statistics)), statistics[0].texts)
    order, parts = among.argsort(kind="stable"), []
    runs = [(statistics[which], order[run]) for which, run in stretches(among[order])]
    for (own, pairs), counts in zip(runs, count_tables(own for own, _ in runs), strict=True):
        used, sides = np.unique(np.append(left[pairs], right[pairs]), return_inverse=True)
        first, second = sides[: len(pairs)], sides[len(pairs) :]
        parts.append(overlap(texts.take(used), first, second, counts, own.texts))
    return np.concatenate(parts)[order.argsort()]
