"""What the readers of all formats have in common."""

import abc
import contextlib
import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.errors import InputError

BLOCK_ROWS = 65_536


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

    def __len__(self) -> int:
        return len(self.places)

    def take(self, rows: NDArray[np.intp]) -> "Block":
        per_row: list[Any] = [self.places, self.json_lines, self.cells]
        places, json_lines, cells = (items and [items[row] for row in rows] for items in per_row)
        return Block([column.take(rows) for column in self.columns], places, json_lines, cells)


class InputFile(abc.ABC):
    """A file whose columns and length are known, and whose rows are read a block at a time."""

    schema: pa.Schema
    row_count: int
    text_like: list[int]  # the columns that could hold the texts
    number_like: list[int]  # the columns that could hold labels
    has_header = True
    delimiter = ","
    place_word = "line"

    def __init__(self, path: Path, name: str, options: ReadOptions) -> None:
        self.path = path
        self.name = name
        self.options = options

    @abc.abstractmethod
    def blocks(self, columns: Sequence[int]) -> Iterator[Block]:
        """The given columns of every row."""

    def rows_in_a_block(self, total_bytes: int) -> int:
        """Fewer than the options allow, if rows are long."""
        most = self.options.block_rows
        return max(1, min(most, most * 256 * self.row_count // max(1, total_bytes)))

    def error(self, reason: str, place: int | None = None) -> InputError:
        where = self.name if place is None else f"{self.name}, {self.place_word} {place}"
        return InputError(f"{where}: {reason}")

    @contextlib.contextmanager
    def open_text(self, newline: str) -> Iterator[TextIO]:
        encoding = self.options.encoding
        try:
            codec = "utf-8-sig" if encoding.lower() in ("utf-8", "utf8") else encoding
            file = self.path.open(encoding=codec, newline=newline)
        except LookupError as error:
            raise InputError(f"unknown encoding {encoding!r}") from error
        with file:
            try:
                yield file
            except UnicodeError as error:
                with self.path.open(encoding=codec, errors="replace") as again:
                    line = next((n for n, text in enumerate(again, 1) if "\ufffd" in text), None)
                raise self.error(
                    f"not {encoding} text; name its encoding, as in --encoding cp1252 or utf-16",
                    line,
                ) from error


def format_of(path: Path) -> str:
    """The extension in lower case, before any `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def parse_number(cell: str) -> float | None:
    """A label as people write it, with a decimal point or comma; None for anything else."""
    text = cell.strip().strip('"').replace(",", ".")
    try:
        return float(text) if text[-1:].isdigit() or text.endswith(".") else None
    except ValueError:
        return None
