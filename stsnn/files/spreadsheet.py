"""An Excel sheet as a file of rows, in and out."""

import bisect
import contextlib
import datetime
import itertools
import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import pyarrow as pa

from stsnn.errors import DependencyError, InputError
from stsnn.files.columns import has_usual_names
from stsnn.files.grid import GridFile, Record
from stsnn.files.source import Block, Formatted, InputFile, ReadOptions
from stsnn.files.temporary import temporary_path

if TYPE_CHECKING:
    from stsnn.files.workbook import Area, Workbook

_MAX_ROWS = 1_048_576
_MAX_COLUMNS = 16_384
_MAX_CHARACTERS = 32_767
_MAX_MERGED_CELLS = 20_000_000
_EMPTY = Formatted("")
_NOT_XML = r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]"
_TO_ESCAPE = re.compile(rf"{_NOT_XML}|_(?=x[0-9A-Fa-f]{{4}}(_|{_NOT_XML}))")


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
        _openpyxl()
        from stsnn.files.workbook import Workbook

        self._rows: dict[int, dict[int, Formatted]] = {}
        merged: list[Area] = []
        try:
            with zipfile.ZipFile(path) as archive:
                workbook = Workbook(archive)
                for number, row in workbook.rows(self._chosen_sheet(workbook), merged):
                    self._rows.setdefault(number, {}).update(row)
        except InputError:
            raise
        except OverflowError as error:
            raise self.error(f"{error}; save the sheet as .csv") from error
        except (zipfile.BadZipFile, LookupError, RuntimeError, SyntaxError, ValueError) as error:
            reason = "it may be damaged, have a password or be in another format"
            raise self.error(f"cannot be read as xlsx ({error}); {reason}") from error
        self._width = 1 + max(map(max, self._rows.values()), default=-1)
        # Spread across before the header is found, a title would look like a row of names.
        self._spread([(rows, columns[:1]) for rows, columns in merged], 0)
        self.read_layout()
        self._spread(merged, self._first_row)

    def _spread(self, merged: Sequence["Area"], skipped_rows: int) -> None:
        """Gives each merged area's value to its other cells, in the rows that are not empty."""
        numbers, count = sorted(self._rows)[skipped_rows:], 0
        for rows, columns in merged:
            if columns and (cell := self._rows.get(rows.start, {}).get(columns.start)):
                start, stop = (bisect.bisect_left(numbers, at) for at in (rows.start, rows.stop))
                cells = dict.fromkeys(range(columns.start, min(columns.stop, self._width)), cell)
                if (count := count + max(1, stop - start) * len(cells)) > _MAX_MERGED_CELLS:
                    reason = f"over {_MAX_MERGED_CELLS:,} cells are merged"
                    raise self.error(f"{reason}; save the sheet as .csv")
                for number in numbers[start:stop]:
                    row = self._rows[number]
                    row.update({at: cell for at in cells if at not in row})

    def records(self) -> Iterator[Record]:
        """An empty row is passed over, as a blank line is. One of missing values is not."""
        for number in sorted(self._rows):
            cells = [""] * self._width
            for column, cell in self._rows[number].items():
                cells[column] = _as_shown(cell) or " "
            yield number, cells

    def rows_in_a_block(self, total_bytes: int) -> int:
        return super().rows_in_a_block(max(total_bytes, 8 * self._width * self.row_count))

    def block_of(self, records: list[Record], columns: Sequence[int]) -> Block:
        places = [number for number, _ in records]
        cells = [[self._rows[place].get(at, _EMPTY) for at in columns] for place in places]
        shown = (list(map(_as_shown, column)) for column in zip(*cells, strict=True))
        return Block([pa.array(column, pa.large_string()) for column in shown], places, cells=cells)

    def _chosen_sheet(self, workbook: "Workbook") -> str:
        if self.options.sheet is None:
            tops = {
                name: dict(itertools.islice(workbook.rows(name), 10)) for name in workbook.sheets
            }
            found = [name for name, top in tops.items() if top] or list(tops)[:1]
            found = [name for name in found if name not in workbook.hidden]
            found = [name for name in found if self._has_usual_names(tops[name])] or found
        else:
            wanted = self.options.sheet.casefold()
            found = [name for name in workbook.sheets if name.casefold() == wanted]
        if len(found) != 1:
            titles = ", ".join(
                repr(x) + " (hidden)" * (x in workbook.hidden) for x in workbook.sheets
            )
            raise self.error(f"choose a sheet with --sheet; the sheets are {titles}")
        return found[0]

    def _has_usual_names(self, top: dict[int, dict[int, Formatted]]) -> bool:
        rows = ([str(cell.value) for cell in row.values()] for row in top.values())
        return not self.options.columns and any(has_usual_names(row, self.options) for row in rows)


def _as_shown(cell: Formatted) -> str | None:
    value = cell.value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int) and set(cell.number_format) == {"0"}:
        return f"{value:0{len(cell.number_format)}}"
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return str(value.date())
    return None if value is None else str(value)


def write_workbook(
    source: InputFile, rows: Iterator[tuple[int | None, Sequence[Formatted]]], file: BinaryIO
) -> None:
    """Each row comes with its place in `source`, for messages."""
    openpyxl = _openpyxl()

    def cell_of(formatted: Formatted, place: int | None) -> Any:
        value = formatted.value
        if isinstance(value, datetime.date | datetime.time) and not _is_sheet_time(value):
            value = str(value)
        if value is None or value == "":
            return None
        if isinstance(value, str):
            value = _TO_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
            if len(value) > _MAX_CHARACTERS:
                reason = f"over {_MAX_CHARACTERS:,} characters, which xlsx cannot hold"
                raise source.error(f"a cell has {reason}; write .csv", place)
        cell = openpyxl.cell.WriteOnlyCell(sheet, value)
        if isinstance(value, str):
            cell.data_type = "s"  # or "=1+1" would become a formula
        elif isinstance(value, float) and float(f"{value:.16g}") != value:  # openpyxl's digits
            cell.value, cell.data_type = repr(value), "n"
        if formatted.number_format != "General":
            cell.number_format = formatted.number_format
        return cell

    with _new_sheet(file) as sheet:
        for place, row in itertools.islice(rows, _MAX_ROWS):
            if len(row) > _MAX_COLUMNS:
                raise source.error(f"xlsx holds at most {_MAX_COLUMNS:,} columns; write .csv")
            sheet.append([cell_of(cell, place) for cell in row])
        if next(rows, None):
            raise source.error(f"xlsx holds at most {_MAX_ROWS:,} rows; write .csv or .parquet")


def _is_sheet_time(value: datetime.date | datetime.time) -> bool:
    """A spreadsheet's dates start in 1900, have no time zone and count in milliseconds."""
    is_fine = getattr(value, "microsecond", 0) % 1000 or getattr(value, "nanosecond", 0)
    is_in_range = 1900 <= getattr(value, "year", 1900) <= 9999
    return is_in_range and not is_fine and getattr(value, "tzinfo", None) is None


@contextlib.contextmanager
def _new_sheet(file: BinaryIO) -> Iterator[Any]:
    """A write-only sheet, saved as a workbook if the block ends without an error.

    Both of its files are opened here. After a failed write, openpyxl would leave its own open and
    undeleted, and raise lxml's error in place of the system's.
    """
    from openpyxl.worksheet._writer import WorksheetWriter
    from openpyxl.writer.excel import ExcelWriter

    workbook = _openpyxl().Workbook(write_only=True)
    sheet = workbook.create_sheet()
    with temporary_path() as path:
        with path.open("wb") as xml:
            writer = sheet._writer = WorksheetWriter(sheet, xml)
            try:
                writer.write_top()
                yield sheet
                sheet.close()
            finally:
                for stream in filter(None, (sheet._rows, writer)):
                    with contextlib.suppress(Exception):  # the first error is the one to report
                        stream.close()
        writer.out, writer.cleanup = path, lambda: None
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            ExcelWriter(workbook, archive).write_data()
