"""The hits of many queries, as flat arrays."""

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

    @classmethod
    def join(cls, groups: Sequence["Hits"]) -> "Hits":
        if len(groups) == 1:
            return groups[0]
        rows, values = np.empty(0, np.intp), np.empty(0, np.float32)
        parts = zip(cls(rows, rows, values, values, np.empty(0, bool)), *groups, strict=True)
        return cls._make(map(np.concatenate, parts))

    def take(self, chosen: Rows | NDArray[np.bool_]) -> "Hits":
        return Hits._make([part[chosen] for part in self])

    def as_lists(
        self, queries: int, texts: pa.LargeStringArray, id_of: Callable[[int], str | int] = int
    ) -> list[list[dict[str, Any]]]:
        """As users get them. `texts` has every row's."""
        found: list[list[dict[str, Any]]] = [[] for _ in range(queries)]
        columns = *(part.tolist() for part in self[:4]), texts.take(self.rows).to_pylist()
        for query, row, score, relevance, text in zip(*columns, strict=True):
            hit = {"corpus_id": row, "id": id_of(row), "text": text}
            found[query].append(hit | {"score": score, "relevance": relevance})
        return found


def as_top_k(top_k: Any) -> int | None:
    """A Python integer, since arithmetic on a narrow NumPy one would overflow."""
    if top_k is not None and (not isinstance(top_k, numbers.Integral) or top_k < 1):
        raise InputError(f"top_k must be a positive integer or None, not {top_k!r}")
    return None if top_k is None else int(top_k)
