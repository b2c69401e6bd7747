"""The hits of many queries, as flat arrays."""

import numbers
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stsnn.errors import InputError
from stsnn.runtime.engine import Floats, Rows


class Hits(NamedTuple):
    """Each is (hits,). They are in the order of the queries, and then of falling relevance."""

    queries: Rows
    rows: Rows
    scores: Floats
    relevance: Floats

    @classmethod
    def join(cls, groups: Sequence["Hits"]) -> "Hits":
        if len(groups) == 1:
            return groups[0]
        rows, values = np.empty(0, np.intp), np.empty(0, np.float32)
        parts = zip(cls(rows, rows, values, values), *groups, strict=True)
        return cls._make(map(np.concatenate, parts))

    def take(self, chosen: Rows | NDArray[np.bool_]) -> "Hits":
        return Hits._make([part[chosen] for part in self])


def check_top_k(top_k: Any) -> None:
    if top_k is not None and (not isinstance(top_k, numbers.Integral) or top_k < 1):
        raise InputError(f"top_k must be a positive integer or None, not {top_k!r}")
