"""Excel workbooks, through openpyxl."""

import contextlib
import dataclasses
import datetime
import itertools
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from stsnn.errors import DependencyError
from stsnn.files import layout
from stsnn.files.grid import GridFile, Record
from stsnn.files.source import Block, Formatted, InputFile, ReadOptions

_MAX_ROWS = 1_048_576
_MAX_CHARACTERS = 32_767


def _openpyxl() -> Any:
    try:
        import openpyxl
    except ImportError as error:
        raise DependencyError("xlsx files need openpyxl: install the excel extra") from error
    return openpyxl


class SpreadsheetFile(GridFile):
    """One sheet, held in memory. A formula is read as its last computed value."""

    place_word = "row"

    def __init__(self, path: Path, name: str, options: ReadOptions) -> None:
        super().__init__(path, name, options)
        with self._workbook() as workbook:
            sheet = self._chosen_sheet(workbook)
            self._rows = [
                [Formatted(cell.value, cell.number_format or "General") for cell in row]
                for row in _rows_of(sheet)
            ]
        self._width = max(
            (at + 1 for row in self._rows for at, cell in enumerate(row) if cell.value is not None),
            default=0,
        )
        self.read_layout()

    def records(self) -> Iterator[Record]:
        """An empty row is passed over, as a blank line is."""
        for number, row in enumerate(self._rows, 1):
            if any(cells := [_as_shown(cell) for cell in row[: self._width]]):
                yield number, cells + [""] * (self._width - len(cells))

    def block_of(self, records: list[Record], columns: Sequence[int]) -> Block:
        rows = (self._rows[number - 1] for number, _ in records)
        cells = [[row[at] if at < len(row) else Formatted(None) for at in columns] for row in rows]
        return dataclasses.replace(super().block_of(records, columns), cells=cells)

    @contextlib.contextmanager
    def _workbook(self) -> Iterator[Any]:
        openpyxl = _openpyxl()
        try:
            with self.path.open("rb") as file, warnings.catch_warnings():
                warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
                yield openpyxl.load_workbook(file, read_only=True, data_only=True)
        except (zipfile.BadZipFile, KeyError, SyntaxError) as error:
            reason = "it may be damaged, have a password or be in another format"
            raise self.error(f"cannot be read as xlsx ({error}); {reason}") from error

    def _chosen_sheet(self, workbook: Any) -> Any:
        if self.options.sheet is None:
            found = [
                sheet
                for sheet in workbook.worksheets
                if any(cell.value is not None for row in _rows_of(sheet) for cell in row)
            ] or workbook.worksheets[:1]
            found = [sheet for sheet in found if self._has_usual_names(sheet)] or found
        else:
            wanted = self.options.sheet.casefold()
            found = [sheet for sheet in workbook.worksheets if sheet.title.casefold() == wanted]
        if len(found) != 1:
            titles = ", ".join(repr(sheet.title) for sheet in workbook.worksheets)
            raise self.error(f"choose a sheet with --sheet; the sheets are {titles}")
        return found[0]

    def _has_usual_names(self, sheet: Any) -> bool:
        top = ([str(cell.value) for cell in row] for row in itertools.islice(_rows_of(sheet), 10))
        return not self.options.columns and any(
            layout.has_usual_names(row, self.options) for row in top
        )


def _rows_of(sheet: Any) -> Any:
    sheet.reset_dimensions()  # some programs record too small a size, which would cut rows off
    return sheet.iter_rows()


def _as_shown(cell: Formatted) -> str:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int) and set(cell.number_format) == {"0"}:
        return f"{value:0{len(cell.number_format)}}"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return "" if value is None else str(value)


def write_workbook(
    source: InputFile, rows: Iterator[tuple[int | None, Sequence[Formatted]]], file: BinaryIO
) -> None:
    """Each row comes with its place in `source`, for messages."""
    openpyxl = _openpyxl()
    workbook = openpyxl.Workbook(write_only=True)
    sheet = workbook.create_sheet()

    def cell_of(formatted: Formatted, place: int | None) -> Any:
        value = formatted.value
        if isinstance(value, str) and (
            len(value) > _MAX_CHARACTERS or openpyxl.cell.cell.ILLEGAL_CHARACTERS_RE.search(value)
        ):
            reason = f"a control character or over {_MAX_CHARACTERS:,} characters"
            raise source.error(f"a cell has {reason}, which xlsx cannot hold; write .csv", place)
        cell = openpyxl.cell.WriteOnlyCell(sheet, value)
        if isinstance(value, str):
            cell.data_type = "s"  # or "=1+1" would become a formula
        if formatted.number_format != "General":
            cell.number_format = formatted.number_format
        return cell

    try:
        for place, row in itertools.islice(rows, _MAX_ROWS):
            sheet.append([cell_of(cell, place) for cell in row])
        if next(rows, None):
            raise source.error(f"xlsx holds at most {_MAX_ROWS:,} rows; write .csv or .parquet")
    finally:
        workbook.save(file)  # also after an error, as only this removes openpyxl's temporary file
