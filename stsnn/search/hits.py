"""The hits of many queries, as flat arrays."""

import math
import numbers
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.errors import InputError
from stsnn.runtime.engine import Floats, Rows


class Hits(NamedTuple):
    """Each is (hits,). They are in the order of the queries, and then of falling relevance."""

    queries: Rows
    rows: Rows
    scores: Floats
    relevance: Floats
    is_equivalent: NDArray[np.bool_]  # the two pass deduplication's test
    probability: Floats  # that the row is the query's true match

    @classmethod
    def join(cls, groups: Sequence["Hits"]) -> "Hits":
        if len(groups) == 1:
            return groups[0]
        rows, values = np.empty(0, np.intp), np.empty(0, np.float32)
        parts = zip(
            cls(rows, rows, values, values, np.empty(0, bool), values), *groups, strict=True
        )
        return cls._make(map(np.concatenate, parts))

    def take(self, chosen: Rows | NDArray[np.bool_]) -> "Hits":
        return Hits._make([part[chosen] for part in self])

    def as_lists(
        self,
        queries: int,
        texts: pa.LargeStringArray,
        id_of: Callable[[int], str | int] = int,
        corpus_id_of: Callable[[int], int] = int,
    ) -> list[list[dict[str, Any]]]:
        """As users get them. `texts` has every row's."""
        found: list[list[dict[str, Any]]] = [[] for _ in range(queries)]
        columns = [part.tolist() for part in (*self[:4], self.probability)]
        for query, row, score, relevance, probability in zip(*columns, strict=True):
            found[query].append(
                {
                    "corpus_id": corpus_id_of(row),
                    "id": id_of(row),
                    "text": texts[row].as_py(),
                    "score": score,
                    "relevance": relevance,
                    "probability": probability,
                }
            )
        return found

    def first(self, count: int | None) -> "Hits":
        """Up to so many of each query's, or all for None."""
        return self if count is None else self.take(turns_of(self.queries) < count)

    def passing(self, min_score: float | None, min_probability: float | None) -> "Hits":
        hits = self if min_score is None else self.take(self.scores >= min_score)
        return hits if min_probability is None else hits.take(hits.probability >= min_probability)


def turns_of(queries: Rows) -> Rows:
    """(hits,): how many of the same query come before. `queries` is in rising order."""
    return np.arange(len(queries)) - queries.searchsorted(queries)


def best_other(owners: Rows, values: Floats, lowest: float) -> Floats:
    """(values,): the highest of the same owner's other values."""
    order = np.lexsort((-values, owners))
    ranked, turns = values[order], turns_of(owners[order])
    second = np.where(np.roll(turns, -1) == 1, np.roll(ranked, -1), lowest)
    best = np.empty_like(values)
    best[order] = np.where(turns == 0, second, ranked[np.arange(len(order)) - turns])
    return best


def check_limits(min_score: Any, min_probability: Any) -> None:
    if min_score is not None and (not isinstance(min_score, numbers.Real) or math.isnan(min_score)):
        raise InputError(f"min_score must be a number or None, not {min_score!r}")
    if min_probability is not None and not (
        isinstance(min_probability, numbers.Real) and 0 <= float(min_probability) <= 1
    ):
        raise InputError(f"min_probability must be from 0 to 1, not {min_probability!r}")


def as_top_k(top_k: Any) -> int | None:
    """A Python integer, since arithmetic on a narrow NumPy one would overflow."""
    if top_k is not None and (not isinstance(top_k, numbers.Integral) or top_k < 1):
        raise InputError(f"top_k must be a positive integer or None, not {top_k!r}")
    return None if top_k is None else int(top_k)
