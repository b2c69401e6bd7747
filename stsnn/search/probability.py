"""The probability that a hit is its query's true match, when the query may have none.

A softmax chooses among a query's first distinct hits and "no match". A hit is right if it is the
chosen one, or another wording of it. See docs/joins.md; stsnn/builders/linking trains the weights.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.errors import UnknownRuleError
from stsnn.runtime.engine import Floats, Rows
from stsnn.runtime.runner import Runner
from stsnn.search.hits import Hits, turns_of
from stsnn.search.network import Network, choices, sigmoid, stacked
from stsnn.search.ranker import Statistics
from stsnn.search.reranking import overlaps
from stsnn.search.terms import CODE, CONTEXT, GRAM, NUMBER, WORD

RULE_TYPE = "texts-1"  # names the features, which saved weights depend on
RIVALS = 6  # distinct hits that compete

_LEAST_TEXTS = 30  # added to the collection's size, so that few texts make no term common
_SMOOTHING = 0.05
_LOWEST = -3.0  # of the logarithm of a relevance
_ODDS_POWER = 6  # a ratio of relevance, to this power, is the ranker's ratio of odds
_IS_SELF = np.eye(RIVALS, dtype=bool)
_FIRST, _SECOND = np.triu_indices(1 + RIVALS)


class Queries(NamedTuple):
    texts: pa.LargeStringArray
    shares: Floats  # (queries,): of function words
    vectors: Floats  # (queries, dimensions)
    statistics: Sequence[Statistics]  # of each namespace
    among: Rows  # (queries,): which of those the query searched


class TextEvidence(NamedTuple):
    is_hit: NDArray[np.bool_]  # (queries, RIVALS)
    of_hits: Floats  # (queries, RIVALS, features)
    of_rivals: Floats  # (queries, RIVALS, RIVALS, features): whether two hits are one answer


class Shortlist:
    """Each query's first `RIVALS` distinct hits. A later copy of a text stands for its first."""

    def __init__(self, hits: Hits, identities: NDArray[np.int64], queries: int) -> None:
        """`identities` is (hits,), and equal for copies."""
        _, firsts, copies = np.unique(
            identities + hits.queries, return_index=True, return_inverse=True
        )
        originals, turns = np.sort(firsts), np.empty(len(identities), np.intp)
        turns[originals] = turns_of(hits.queries[originals])
        chosen = originals[turns[originals] < RIVALS]
        self.hits, self._turns = hits, turns[firsts[copies]]
        self.places = np.full((queries, RIVALS), -1)  # in `hits`, and -1 after a query's last
        self.places[hits.queries[chosen], turns[chosen]] = chosen

    def spread(self, probabilities: Floats) -> Floats:
        """(hits,), from (queries, RIVALS). After the last rival, they fall with the relevance."""
        cells = self.hits.queries, np.minimum(self._turns, RIVALS - 1)
        rivals = self.hits.relevance[self.places[cells]].clip(min=1e-6)
        ratios = np.where(self._turns < RIVALS, 1, self.hits.relevance / rivals)
        return np.asarray(probabilities[cells] * ratios**_ODDS_POWER, np.float32)


class TextRule:
    def __init__(self, settings: dict[str, Any]) -> None:
        if settings["type"] != RULE_TYPE:
            raise UnknownRuleError(f"match rule {settings['type']!r}")
        self.settings = settings
        self._choice, self._sameness = Network(settings["choice"]), Network(settings["sameness"])

    def probabilities(self, found: TextEvidence) -> Floats:
        """(queries, RIVALS)"""
        chosen = choices(np.where(found.is_hit, self._choice(found.of_hits)[..., 0], -np.inf))
        is_same = np.maximum(sigmoid(self._sameness(found.of_rivals)[..., 0]), _IS_SELF)
        return np.asarray(np.minimum(np.einsum("qij,qj->qi", is_same, chosen), 1))


def text_evidence(
    asked: Queries,
    shortlist: Shortlist,
    texts_at: Callable[[Rows], pa.LargeStringArray],
    encoder: Runner,
) -> TextEvidence:
    # On an axis of 1 + RIVALS texts, the query comes first.
    is_hit, hits = shortlist.places >= 0, shortlist.hits.take(shortlist.places)
    rows, places = np.unique(hits.rows, return_inverse=True)
    texts, places = texts_at(rows), places.reshape(is_hit.shape)
    vectors = np.concatenate([asked.vectors[:, None], encoder.vectors(texts)[places]], axis=1)
    shared = _shared_terms(asked, texts, places)
    own = np.einsum("qiik->qik", shared)[:, :, None]
    covered = shared / (own + _SMOOTHING)  # [q, i, j, kind]: the share of text i that text j has
    lacking = np.log1p(np.maximum(own - shared, 0))
    grams = np.sqrt(covered[..., GRAM] * covered[..., GRAM].transpose(0, 2, 1))
    cosines = np.einsum("qid,qjd->qij", vectors, vectors)
    means = np.array([each.mean_vector() for each in asked.statistics])[asked.among]
    typicality = np.einsum("qid,qd->qi", vectors, means)
    relevance = 1 - np.log(np.maximum(hits.relevance, np.exp(_LOWEST))) / _LOWEST
    each = [(one.mean_share(), np.log10(one.texts) / 4) for one in asked.statistics]
    setting = np.column_stack([asked.shares, np.array(each)[asked.among]]).T[..., None]

    is_rival = (is_hit[:, None, :] & ~_IS_SELF)[..., None]
    measures = stacked(relevance, hits.scores / 5, grams[:, 0, 1:], cosines[:, 0, 1:])
    others = measures[:, None] * is_rival  # (queries, hit, rival, measures)
    between = stacked(grams[:, 1:, 1:], cosines[:, 1:, 1:]) * is_rival
    of_hits = [
        measures,
        measures - others.max(axis=2),
        measures - others.sum(axis=2) / (RIVALS - 1),
        between.max(axis=2),
        between.sum(axis=2) / (RIVALS - 1),
        covered[:, 0, 1:, :NUMBER],
        covered[:, 1:, 0, :NUMBER],
        lacking[:, 0, 1:, WORD:CONTEXT],
        lacking[:, 1:, 0, WORD:CONTEXT],
        np.log1p(shared[:, 0, 1:, WORD : CODE + 1]),
        stacked(
            hits.relevance == 1, hits.is_equivalent, typicality[:, :1], typicality[:, 1:], *setting
        ),
    ]
    numbers = lacking[:, 1:, 1:, NUMBER]
    of_rivals = stacked(
        grams[:, 1:, 1:],
        cosines[:, 1:, 1:],
        np.minimum(numbers, numbers.transpose(0, 2, 1)),
        cosines[:, 0, 1:, None],
        cosines[:, 0, None, 1:],
        relevance[:, :, None] - relevance[:, None, :],
        *setting[..., None],
    )
    return TextEvidence(is_hit, np.concatenate(of_hits, axis=2), of_rivals)


def _shared_terms(asked: Queries, texts: pa.LargeStringArray, places: Rows) -> Floats:
    """(queries, 1 + RIVALS, 1 + RIVALS, kinds): the weight of the terms that two texts share."""
    count, both = len(places), pa.concat_arrays([asked.texts, texts])
    places = np.column_stack([np.arange(count), places + count])
    pairs = places[:, _FIRST].ravel(), places[:, _SECOND].ravel()
    among = asked.among.repeat(len(_FIRST))
    found = overlaps(both, *pairs, asked.statistics, among, _LEAST_TEXTS)[:, 0]
    shared = np.empty((count, 1 + RIVALS, 1 + RIVALS, found.shape[1]), np.float32)
    shared[:, _FIRST, _SECOND] = shared[:, _SECOND, _FIRST] = found.reshape(count, len(_FIRST), -1)
    return shared
