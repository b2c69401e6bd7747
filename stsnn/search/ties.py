"""Breaking ties between hits: the one whose spelling is closest to the query comes first."""

from collections import Counter
from collections.abc import Callable

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.runtime.engine import Floats, Rows
from stsnn.search.hits import Hits

_NOISE = 1e-6  # the tensor engine's relevance varies so much with a pair's place in its batch


def closest_first(
    hits: Hits, queries: pa.LargeStringArray, texts_at: Callable[[Rows], pa.LargeStringArray]
) -> Hits:
    """Reorder tied hits by spelling. The values of `relevance` stay in descending order."""
    is_tied = _are_tied(hits.queries, hits.relevance)
    if not is_tied.any():
        return hits
    tied, order = _in_ties(is_tied), np.arange(len(hits.rows))
    apart = _distances(queries.take(hits.queries[tied]), texts_at(hits.rows[tied]))
    order[tied] = tied[np.lexsort((apart, np.append(0, (~is_tied).cumsum())[tied]))]
    return hits.take(order)._replace(relevance=hits.relevance)


def tied_distances(hits: Hits, queries: pa.LargeStringArray, texts: pa.LargeStringArray) -> Rows:
    """(hits,): the distance in spelling for a hit that ties with another, and otherwise 0.

    Two hits can tie if they have the same query or the same row.
    """
    is_tied, apart = np.zeros(len(hits.rows), bool), np.zeros(len(hits.rows), np.intp)
    for groups in (hits.queries, hits.rows):
        order = np.lexsort((hits.relevance, groups))
        is_tied[order[_in_ties(_are_tied(groups[order], hits.relevance[order]))]] = True
    apart[is_tied] = _distances(queries.take(hits.queries[is_tied]), texts.take(hits.rows[is_tied]))
    return apart


def _are_tied(groups: Rows, relevance: Floats) -> NDArray[np.bool_]:
    """(hits - 1,): whether each hit ties with the next. They are sorted by group and relevance."""
    return np.asarray((groups[1:] == groups[:-1]) & (abs(relevance[1:] - relevance[:-1]) < _NOISE))


def _in_ties(is_tied: NDArray[np.bool_]) -> Rows:
    """The hits on either side of each tie."""
    places = is_tied.nonzero()[0]
    return np.union1d(places, places + 1)


def _distances(left: pa.LargeStringArray, right: pa.LargeStringArray) -> Rows:
    """(pairs,): 0 for equal texts, and else 1 plus the characters that only one has."""
    return np.array(list(map(_distance, left.to_pylist(), right.to_pylist())), np.intp)


def _distance(left: str, right: str) -> int:
    if left == right:
        return 0
    counts = Counter(left)
    counts.subtract(right)
    return 1 + sum(map(abs, counts.values()))
