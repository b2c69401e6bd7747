"""A whole file in memory, with cells of any type read as the text that a CSV would hold."""

import copy
import dataclasses
import decimal
import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.files import unknown_words
from stsnn.files.reading import all_rows
from stsnn.files.source import Block, Formatted, InputFile, ReadOptions
from stsnn.files.values import DECODER, as_cell, as_json, python_values
from stsnn.runtime.chunks import MAX_TEXT_BYTES
from stsnn.runtime.engine import Rows
from stsnn.runtime.pairs import emptied, is_text_type, text_sizes

_LITERAL = re.compile(r'"[^"]*"|[\\_*].')  # in a number format, where a % scales nothing


class Table:
    def __init__(self, source: InputFile) -> None:
        self.source, self.rows = source, all_rows(source)
        self.is_skipped: NDArray[np.bool_] = np.zeros(len(self.rows), bool)  # it has a long cell
        self._texts: dict[int, pa.LargeStringArray] = {}

    def __len__(self) -> int:
        return len(self.rows)

    def texts(self, column: int) -> pa.LargeStringArray:
        """A missing value is blank."""
        if column not in self._texts:
            self._texts[column] = self._spelled(column).cast(pa.large_string()).fill_null("")
        return self._texts[column]

    def compared(self, column: int, skip_errors: bool) -> pa.LargeStringArray:
        """With `skip_errors`, an over-long cell is blank."""
        name = self.source.schema.names[column]
        if is_nested(self.source, column):
            raise self.source.error(f"column {name!r} holds an object or a list, not a value")
        texts = self.texts(column)
        sizes = text_sizes(texts)
        self.is_skipped |= (is_long := sizes > MAX_TEXT_BYTES)
        for row in () if skip_errors else np.flatnonzero(is_long)[:1]:
            reason = (
                f"column {name!r} has {sizes[row]:,} bytes, over the limit of {MAX_TEXT_BYTES:,}"
            )
            advice = "--skip-errors reads such a cell as blank"
            raise self.source.error(f"{reason}; {advice}", self.rows.places[row])
        unknown_words.check(texts)
        return emptied(texts)[0]

    def runs(self, size: int) -> Iterator[Rows]:
        return (np.arange(at, min(at + size, len(self))) for at in range(0, len(self), size))

    def part(self, columns: Sequence[int]) -> InputFile:
        """The file as if it had only these columns: for a writer that is given `gathered` rows."""
        part = copy.copy(self.source)
        part.schema = pa.schema(map(self.source.schema.field, columns))
        return part

    def gathered(self, columns: Sequence[int], rows: NDArray[np.intp]) -> Block:
        """`rows` is (columns, new rows): where each cell is taken from. It keeps its type."""
        own, names = self.rows, self.source.schema.names
        arrays = [
            dataclasses.replace(own, columns=[own.columns[at]]).take(taken).columns[0]
            for at, taken in zip(columns, rows, strict=True)
        ]
        places = [list(zip(columns, taken, strict=True)) for taken in rows.T.tolist()]
        cells = own.cells and [[own.cells[row][at] for at, row in each] for each in places]
        lines = own.json_lines and [
            as_json(
                {names[at]: DECODER.decode(own.json_lines[row]).get(names[at]) for at, row in x}
            )
            for x in places
        ]
        return Block(arrays, range(len(places)), lines, cells)

    def _spelled(self, column: int) -> pa.Array:
        cells = self.rows.columns[column]
        if self.rows.cells:
            own = (row[column] for row in self.rows.cells)
            return pa.array(list(map(_sheet_text, own, cells.to_pylist())), pa.large_string())
        if is_text_type(cells.type) or pa.types.is_integer(cells.type):
            return cells
        return pa.array(list(map(_text, python_values(cells))), pa.large_string())


class HeldFile(InputFile):
    """Columns that were made in memory, for the writers."""

    place_word = "row"

    def __init__(self, path: Path, columns: dict[str, pa.Array]) -> None:
        super().__init__(path, str(path), ReadOptions())
        table = pa.record_batch(columns)
        self.schema, self.row_count, self._columns = table.schema, len(table), table.columns

    def blocks(self, columns: Sequence[int]) -> Iterator[Block]:
        if self.row_count:
            yield Block([self._columns[at] for at in columns], range(2, 2 + self.row_count))


def is_nested(source: InputFile, column: int) -> bool:
    return column in source.nested or pa.types.is_nested(source.schema.types[column])


def _text(value: Any) -> str:
    """pandas turns whole numbers into floats wherever one is missing, and marks that with NaN."""
    if isinstance(value, float):
        if math.isnan(value):
            return ""
        return str(int(value)) if value.is_integer() and abs(value) < 1e16 else repr(float(value))
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return as_cell(value).removesuffix(" 00:00:00")


def _sheet_text(cell: Formatted, shown: str | None) -> str | None:
    """A number has the 15 digits that a spreadsheet shows, and 0.046 as a percentage is `4.6%`."""
    if type(cell.value) not in (int, float) or not math.isfinite(cell.value):
        return shown
    if "%" in _LITERAL.sub("", cell.number_format):
        return f"{decimal.Decimal(f'{cell.value * 100:.15g}'):f}%"
    return _text(float(f"{cell.value:.15g}")) if type(cell.value) is float else shown
