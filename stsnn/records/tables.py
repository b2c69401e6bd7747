"""Joining and grouping the tables that users hold: DataFrames, Arrow tables and dicts of lists."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.errors import InputError, RowError
from stsnn.records.group import canonical_rows, group
from stsnn.records.join import join
from stsnn.records.matcher import Matcher
from stsnn.runtime.pairs import as_texts, emptied, is_missing, is_ordered

_SHOWN = 20  # names of columns in an error


@dataclasses.dataclass(frozen=True)
class Grouping:
    """What `Scorer.group` found."""

    groups: NDArray[np.intp]  # each row's group. They are numbered from 0 as they first appear.
    values: list[Any]  # each group's canonical row, as a dict; for a list of texts, its text


class _Table:
    def __init__(self, table: Any, role: str) -> None:
        self._table, self._role = table, role
        if isinstance(table, pa.RecordBatchReader):
            self._table = table = table.read_all()
        if isinstance(table, pa.Table | pa.RecordBatch):
            self.names = list(table.schema.names)
        elif is_table(table):
            self.names = list(table if isinstance(table, Mapping) else table.columns)
        else:
            expected = "a DataFrame, an Arrow table or a dict of lists"
            raise InputError(f"{role} must be {expected}, not {type(table).__name__}")
        self._first: tuple[Any, int] | None = None  # the first column read, and its length

    def values(self, name: Any) -> list[Any]:
        if (count := self.names.count(name)) != 1:
            names = ", ".join(map(repr, self.names[:_SHOWN]))
            problem = f"{count} columns named {name!r}" if count else f"no column {name!r}"
            raise InputError(f"{self._role} has {problem}; its columns are {names}")
        column = self._table[name]
        if not is_ordered(type(column)) or getattr(column, "ndim", 1) != 1:
            kind = type(column).__name__
            raise InputError(f"column {name!r} of {self._role} must be a sequence, not {kind}")
        values = column.to_pylist() if hasattr(column, "to_pylist") else list(column)
        self._first = first, length = self._first or (name, len(values))
        if len(values) != length:
            raise InputError(
                f"{self._role} has {length} rows in column {first!r}, but {len(values)} in {name!r}"
            )
        return values

    def texts(self, name: Any, skip_errors: bool = False) -> pa.LargeStringArray:
        role, cells = f"cell in column {name!r} of {self._role}", self.values(name)
        for row, cell in enumerate(cells):
            if isinstance(cell, bytes | list | tuple | dict | set | np.ndarray):
                if not skip_errors:
                    raise RowError(row, f"the {role} is {type(cell).__name__}, not a single value")
                cells[row] = None
        return emptied(as_texts(list(map(_text, cells)), role, skip_errors))[0]


def is_table(rows: Any) -> bool:
    return isinstance(rows, Mapping | pa.RecordBatchReader) or hasattr(rows, "columns")


def match_tables(
    matcher: Matcher, left: Any, right: Any, columns: Any, same: Any, skip_errors: bool, **cuts: Any
) -> list[list[dict[str, Any]]]:
    """With `skip_errors`, an over-long cell counts as blank."""
    tables = _Table(left, "the left table"), _Table(right, "the right table")

    def read(pairs: Any, argument: str) -> list[tuple[pa.LargeStringArray, pa.LargeStringArray]]:
        names = _name_pairs(pairs, argument)
        return [
            (tables[0].texts(a, skip_errors), tables[1].texts(b, skip_errors)) for a, b in names
        ]

    if not (compared := read(columns, "columns")):
        raise InputError("columns must name at least one pair of columns")
    asking, offered = zip(*compared, strict=True)
    equal = read(() if same is None else same, "same")
    return join(matcher, asking, offered, same=equal, **cuts).hits.as_lists(
        len(asking[0]), offered[0]
    )


def group_table(matcher: Matcher, rows: Any, columns: Any, min_probability: float) -> Grouping:
    if not is_table(rows) and columns is None:
        texts = as_texts(rows, "text", skip_errors=True).fill_null("")
        found = group(matcher, [as_texts(texts, "text")], min_probability)
        return Grouping(found.groups, texts.take(found.sources[0]).to_pylist())
    table = _Table(rows, "the table")
    names = table.names if columns is None else columns
    if not (names := list(names) if is_ordered(type(names)) else [names]):
        raise InputError("there must be at least one column to group by")
    groups = group(matcher, [table.texts(name) for name in names], min_probability).groups
    canonical = {}
    for name in table.names:
        values = table.values(name)
        cells = pa.array(
            [_text(cell).encode(errors="replace") for cell in values], pa.large_string()
        )
        canonical[name] = [values[row] for row in canonical_rows(groups, cells).tolist()]
    rows = zip(*canonical.values(), strict=True)
    return Grouping(groups, [dict(zip(canonical, row, strict=True)) for row in rows])


def _name_pairs(pairs: Any, argument: str) -> list[Sequence[Any]]:
    """A name by itself is that of a column of both tables."""
    expected = f"{argument} must be a list of (left name, right name) pairs"
    if not is_ordered(type(pairs)):
        raise InputError(f"{expected}, not {type(pairs).__name__}")
    found = [tuple(pair) if is_ordered(type(pair)) else (pair, pair) for pair in pairs]
    for pair in found:
        if len(pair) != 2:
            raise InputError(f"{expected}, but has {pair!r}")
    return list(found)


def _text(cell: Any) -> str:
    """A whole number is written as one, though pandas makes it a float beside a blank."""
    if isinstance(cell, str):
        return cell
    if is_missing(cell) or (isinstance(cell, np.datetime64) and np.isnat(cell)):
        return ""
    return str(cell).removesuffix(".0")
