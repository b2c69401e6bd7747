"""What the readers of all formats have in common."""

import abc
import codecs
import contextlib
import dataclasses
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple, TextIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.errors import InputError
from stsnn.files.temporary import tracked

BLOCK_ROWS = 65_536
MAX_ROW = 2**24  # characters in a row of a text file, and so in a line or a cell
TOO_LONG = f"a row is over the limit of {MAX_ROW:,} characters"
NO_VALUE = ("", "na", "n/a", "nan", "none", "null")

_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+|\d+(,\d{3})+(\.\d*)?)([eE][+-]?\d+)?")
_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
_WITHOUT_VIEWS = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}


@dataclasses.dataclass(frozen=True)
class ReadOptions:
    columns: tuple[str, ...] | None = None  # names, or positions from 1
    label: str | None = None
    header: bool | None = None
    encoding: str = "utf-8"
    label_range: tuple[float, float] | None = None  # a gold score outside it is an error
    sheet: str | None = None
    gold: Path | None = None  # the gold scores, if they are in a file of their own
    texts_in_a_row: int = 2
    delimiter: str | None = None
    quoting: str | None = None  # "csv" or "none"
    decimal_comma: bool | None = None
    role: Literal["match", "against", "group"] | None = None  # for advice, and usual names
    same_as: tuple[str, ...] = ()  # the names of that other's text columns
    block_rows: int = dataclasses.field(default_factory=lambda: BLOCK_ROWS)


class Formatted(NamedTuple):
    """A spreadsheet's cell."""

    value: Any
    number_format: str = "General"


@dataclasses.dataclass(frozen=True)
class Block:
    """Consecutive rows of a file."""

    columns: list[pa.Array]
    places: Sequence[int]  # each row's line or row number, from 1
    json_lines: list[str] | None = None  # the rows as they were written, if they were JSON
    cells: list[list[Formatted]] | None = None  # the same, if they were a spreadsheet's
    joined: "Block | None" = None  # for each row, the row of another file that is written after it

    def __len__(self) -> int:
        return len(self.places)

    def take(self, rows: NDArray[np.intp]) -> "Block":
        """-1 gives a row of nulls."""
        chosen, indices = rows.tolist(), pa.array(rows, mask=rows < 0)

        def of(items: Any, empty: Any) -> Any:
            return None if items is None else [items[row] if row >= 0 else empty for row in chosen]

        columns = [_take(column, indices) for column in self.columns]
        no_cells = [Formatted(None)] * len(columns)
        return Block(
            columns, of(self.places, 0), of(self.json_lines, "{}"), of(self.cells, no_cells)
        )


def _take(column: pa.Array, indices: pa.Array) -> pa.Array:
    plain = _WITHOUT_VIEWS.get(column.type)  # Arrow cannot take from a view
    return (
        column.take(indices)
        if plain is None
        else column.cast(plain).take(indices).cast(column.type)
    )


class InputFile(abc.ABC):
    """A file whose columns and length are known, and whose rows are read a block at a time."""

    schema: pa.Schema
    row_count: int
    text_like: list[int]  # the columns that could hold the texts
    number_like: list[int]  # the columns that could hold labels
    nested: Sequence[int] = ()  # the columns that hold JSON objects or lists, as text
    has_header, has_mark = True, False  # the second is a byte-order mark
    delimiter, quoting = ",", "csv"
    place_word = "line"

    def __init__(self, path: Path, name: str, options: ReadOptions) -> None:
        self.path, self.name, self.options = path, name, options

    @abc.abstractmethod
    def blocks(self, columns: Sequence[int]) -> Iterator[Block]:
        """The given columns of every row."""

    def rows_in_a_block(self, total_bytes: int) -> int:
        """Fewer than the options allow, if rows are long."""
        most = self.options.block_rows
        return max(1, min(most, most * 256 * self.row_count // max(1, total_bytes)))

    def batches(self, rows: Iterator[Any]) -> Iterator[list[Any]]:
        count = self.rows_in_a_block(self.path.stat().st_size)
        return iter(lambda: list(itertools.islice(rows, count)), [])

    def error(self, reason: str, place: int | None = None) -> InputError:
        where = self.name if place is None else f"{self.name}, {self.place_word} {place}"
        return InputError(f"{where}: {reason}")

    def lines(self, newline: str) -> Iterator[str]:
        with self.open_text(newline) as file:
            for line, text in enumerate(iter(lambda: file.readline(MAX_ROW + 1), ""), 1):
                if len(text) > MAX_ROW:
                    raise self.error(TOO_LONG, line)
                yield text

    @contextlib.contextmanager
    def open_text(self, newline: str | None) -> Iterator[TextIO]:
        encoding, line = self.options.encoding, 1
        try:
            file: Any = tracked(self.path, self.path.open(encoding=encoding, newline=newline))
        except LookupError as error:
            raise InputError(f"unknown encoding {encoding!r}") from error
        with file:
            self.has_mark = file.buffer.peek(3).startswith(_MARKS)
            try:
                if "\0" in (start := file.read(2)):  # UTF-16 without a mark is valid UTF-8
                    raise UnicodeError
                file.seek(0)
                file.read(start.startswith("\ufeff"))
                yield file
            except UnicodeError as error:
                if isinstance(error, UnicodeDecodeError):
                    before = file.buffer.tell() - len(error.object) + error.start
                    file.buffer.seek(0)
                    sizes = (min(MAX_ROW, before - at) for at in range(0, before, MAX_ROW))
                    line += sum(file.buffer.read(size).count(b"\n") for size in sizes)
                advice = "name its encoding, as in --encoding cp1252, utf-16 or utf-16-le"
                raise self.error(f"not {encoding} text; {advice}", line) from error


def format_of(path: Path) -> str:
    """The extension in lower case, before any `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell.strip().strip('"')))
