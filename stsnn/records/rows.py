"""The distinct rows of one or two tables, ready to be compared."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.records.values import Column
from stsnn.runtime.engine import Rows

_LONGEST_CELL = 1000  # characters that are compared


@dataclasses.dataclass(frozen=True)
class Copies:
    """Rows that are equal in every column, as they are read, count as one."""

    firsts: Rows  # (distinct rows,): in the order of their values, so not in that of the table
    of_row: Rows  # (rows,): which of those it is, or -1 if it meets no row

    @classmethod
    def of(cls, cells: Rows, blocks: Rows) -> "Copies":
        """`cells` is (rows, columns). A row in block -1, or with only blank cells, is left out."""
        rows = np.flatnonzero(cells.any(axis=1) & (blocks >= 0))
        keys = np.column_stack([blocks, cells])[rows]
        _, firsts, places = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        of_row = np.full(len(cells), -1)
        of_row[rows] = places.ravel()
        return cls(rows[firsts], of_row)

    def counts(self) -> Rows:
        return np.bincount(self.of_row[self.of_row >= 0], minlength=len(self.firsts))

    def row_of(self, distinct: Rows, turns: Rows) -> Rows:
        """The position of a copy of each distinct row: turn 0 is its first, 1 its second, etc."""
        rows = self.of_row.argsort(kind="stable")
        return np.asarray(rows[self.of_row[rows].searchsorted(distinct) + turns])

    def deal(self, distinct: Rows) -> Rows:
        """Assign a different copy to each use of a distinct row, in order."""
        turns = np.empty_like(distinct)
        turns[distinct.argsort(kind="stable")] = repeated(np.bincount(distinct))[1]
        return self.row_of(distinct, turns)


class Records:
    """Chosen rows of some columns. The `asking` ones look for a match among the `offered` ones."""

    def __init__(self, columns: Sequence[Column], rows: Rows, blocks: Rows, left: int = 0) -> None:
        """The first `left` rows are `asking`, and the rest `offered`. With 0, each row is both."""
        self.columns = [column._replace(of_row=column.of_row[rows]) for column in columns]
        self.blocks = blocks  # (rows,): only those of one block meet
        self.asking, self.offered = np.arange(left or len(rows)), np.arange(left, len(rows))
        self.sides = [self.asking, self.offered] if left else [self.offered]
        values = [[value[:_LONGEST_CELL] for value in column.values] for column in columns]
        self.values = [pa.array(own, pa.large_string()) for own in values]
        cells = (
            map(own.__getitem__, column.of_row.tolist())
            for own, column in zip(values, self.columns, strict=True)
        )
        self.texts = pa.array(map(" ".join, zip(*cells, strict=True)), pa.large_string())

    def __len__(self) -> int:
        return len(self.texts)


def cells_of(columns: Sequence[Column]) -> NDArray[np.intp]:
    """(rows, columns): each cell's value."""
    return np.column_stack([column.of_row for column in columns])


def repeated(counts: Rows) -> tuple[Rows, Rows]:
    """Each position as often as its count, and beside it 0, 1, 2 and so on."""
    positions = np.arange(len(counts)).repeat(counts)
    return positions, np.arange(len(positions)) - (counts.cumsum() - counts)[positions]


def runs(count: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]
