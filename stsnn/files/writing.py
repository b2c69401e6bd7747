"""Writing a file's rows with added columns, in the format that the output's name gives."""

import collections
import contextlib
import dataclasses
import datetime
import functools
import gzip
import itertools
import logging
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, BinaryIO, cast

import numpy as np
import pyarrow as pa

from stsnn.errors import InputError
from stsnn.files.cells import as_lines, blank, has_formula, holding, quoted, six_decimals
from stsnn.files.source import BLOCK_ROWS, Block, Formatted, InputFile, format_of
from stsnn.files.spreadsheet import write_workbook
from stsnn.files.values import DECODER, as_cell, as_json, python_values
from stsnn.runtime.pairs import is_text_type
from stsnn.storage.atomic import writing_to

SCORE_FIELD = pa.field("similarity", pa.float32())
EQUIVALENCE_FIELD = pa.field("equivalence", pa.float32())
GROUP_FIELD = pa.field("group", pa.int64())
_TSV_MARKS = ("\t\r\n", '"')  # a cell is quoted if it holds one of the first, or opens so
_FORMULA_NOTE = (
    "the output has a text that a spreadsheet would run as a formula, as it starts with"
    " =, +, - or @; to open it in one, write .xlsx"
)
_NOTED: weakref.WeakSet[InputFile] = weakref.WeakSet()  # one note serves all of an input's outputs

Extended = Iterable[tuple[Block, list[pa.Array]]]  # rows, and their values of the added columns


@dataclasses.dataclass(frozen=True)
class _Table:
    """What is written: the columns of `source`, then of `joined`, then the added ones."""

    source: InputFile
    joined: InputFile | None
    schema: pa.Schema
    has_header: bool
    has_mark: bool
    is_lines: bool  # a text a line, which is not read as a table


def check_output(output: Path, *inputs: Path) -> None:
    """What can be refused before any work is done."""
    if format_of(output) not in _WRITERS:
        raise InputError(f"{output}: the output's name must end in one of {', '.join(_WRITERS)}")
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise InputError(f"{output} is the input; choose another name for the output")


def check_added(source: InputFile, added: Sequence[pa.Field]) -> None:
    for name in (field.name for field in added if field.name in source.schema.names):
        raise source.error(f"it already has a {name!r} column; rename that one")


def with_free_names(
    source: InputFile, added: Sequence[pa.Field]
) -> tuple[list[pa.Field], dict[str, str]]:
    """The fields, with a number after each name that is taken; and the names so changed."""
    taken, wanted = set(source.schema.names), {field.name for field in added}
    fields, renamed = [], {}
    for field in added:
        name, numbers = field.name, itertools.count(2)
        while name in taken or (name != field.name and name in wanted):
            name = renamed[field.name] = f"{field.name}_{next(numbers)}"
        taken.add(name)
        fields.append(field.with_name(name))
    return fields, renamed


def write_rows(
    source: InputFile,
    added: Sequence[pa.Field],
    rows: Extended,
    output: Path | BinaryIO,
    joined: InputFile | None = None,
) -> None:
    """A stream gets TSV. `added` starts with the columns of `joined`, whose rows blocks bring."""
    schema = pa.schema([*source.schema, *added], source.schema.metadata)
    sources = [source, joined or source]
    has_header = any(file.has_header for file in sources)
    has_mark = isinstance(output, Path) and any(file.has_mark for file in sources)
    is_lines = len(schema) == 1 and isinstance(output, Path) and format_of(output) == ".txt"
    table = _Table(source, joined, schema, has_header, has_mark, is_lines)
    if not isinstance(output, Path):
        with all_or_nothing(output) as file:
            _write_text(table, rows, file, is_tsv=True)
        return
    write = _WRITERS[format_of(output)]
    for name, count in collections.Counter(schema.names).items():
        if count > 1 and write in (_write_jsonl, _write_parquet):
            raise source.error(f"two columns are named {name!r}; rename one, or write .csv or .tsv")
    with writing_to(output) as file, contextlib.ExitStack() as stack:
        if output.suffix.lower() == ".gz":
            file = cast(BinaryIO, stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0)))
            if write is _write_xlsx:  # which seeks, as gzip cannot
                file = stack.enter_context(all_or_nothing(file))
        write(table, rows, file)


@contextlib.contextmanager
def all_or_nothing(stream: BinaryIO) -> Iterator[BinaryIO]:
    with tempfile.TemporaryFile() as file:
        yield file
        file.seek(0)
        shutil.copyfileobj(file, stream)
    stream.flush()


def print_texts(columns: Sequence[pa.LargeStringArray], stream: BinaryIO) -> None:
    """One column as it is, or several as TSV."""
    for start in range(0, len(columns[0]), BLOCK_ROWS):
        cells = [_cells(column[start : start + BLOCK_ROWS]) for column in columns]
        if len(cells) > 1:
            cells = [quoted(column, holding(column, *_TSV_MARKS)) for column in cells]
        stream.writelines([as_lines(cells, "\t", "\n")])
    stream.flush()
    if len(columns) > 1 and any(map(has_formula, columns)):
        logging.getLogger("stsnn").warning(_FORMULA_NOTE)


def as_text(column: pa.Array) -> list[str]:
    """An added column's cells."""
    return list(_added_cells(column).to_pylist())


def _added_cells(column: pa.Array) -> pa.LargeStringArray:
    return six_decimals(column) if column.type == SCORE_FIELD.type else _cells(column)


def _cells(column: pa.Array) -> pa.LargeStringArray:
    if is_text_type(column.type) or pa.types.is_integer(column.type):
        return column.cast(pa.large_string()).fill_null("")
    return pa.array(map(as_cell, python_values(column)), pa.large_string())


def _text_columns(block: Block, source: InputFile) -> list[pa.LargeStringArray]:
    """JSON's numbers as they were written, since a float cannot tell 1 from 1.0."""
    columns = list(block.columns)
    floats = [at for at, column in enumerate(columns) if column.type == pa.float64()]
    if block.json_lines and floats:
        written = _json_values(block.json_lines, [source.schema.names[at] for at in floats])
        for at, values in zip(floats, written, strict=True):
            columns[at] = pa.array(map(as_cell, values), pa.large_string())
    return list(map(_cells, columns))


def _write_behind(write: Callable[[Block, list[pa.Array]], object], rows: Extended) -> None:
    """Writes a block while the next is scored."""
    with ThreadPoolExecutor(1) as writer:
        going = writer.submit(object)
        try:
            for block, values in rows:
                going.result()
                going = writer.submit(write, block, values)
        finally:
            going.result()  # its rows come first, and so does its error


def _write_text(table: _Table, rows: Extended, file: BinaryIO, is_tsv: bool = False) -> None:
    source, schema = table.source, table.schema
    mark, end = ("\t", "\n") if is_tsv else (";" if source.delimiter == ";" else ",", "\r\n")
    # A TSV is quoted as little as it can be, and not at all if the input was not, or is lines.
    # In one column, no other cell would show a reader that a quote is text.
    was_plain = source.quoting == "none" and source.delimiter in "\t\n" and len(schema) > 1
    is_plain = is_tsv and (was_plain or table.is_lines)
    if table.joined:  # a line may hold a tab
        is_plain &= all((x.quoting, x.delimiter) == ("none", "\t") for x in (source, table.joined))
    marks, openings = _TSV_MARKS if is_tsv else (f'"{mark}\t\r\n', "")
    holds_formula = False

    def write_lines(columns: list[pa.Array], places: Sequence[int | None]) -> None:
        nonlocal holds_formula
        holds_formula = holds_formula or any(map(has_formula, columns))
        if is_plain:
            found = [holding(cells, "\t\n" if len(columns) > 1 else "\n") for cells in columns]
            for row in np.flatnonzero(np.any(found, axis=0))[:1]:
                reason = "a cell holds a tab or a line break; write .csv instead"
                raise source.error(reason, places[row])
        else:
            is_blank = len(columns) == 1 and blank(columns[0])  # a blank line is not a row
            columns = [quoted(x, holding(x, marks, openings) | is_blank) for x in columns]
        file.write(as_lines(columns, mark, end))

    def write(block: Block, values: list[pa.Array]) -> None:
        columns = _text_columns(block, source)
        if table.joined and block.joined is not None:
            columns += _text_columns(block.joined, table.joined)
        write_lines([*columns, *map(_added_cells, values)], block.places)

    file.write(("\ufeff" * table.has_mark).encode())  # by the mark, Excel knows UTF-8
    if table.has_header:
        write_lines([pa.array([name], pa.large_string()) for name in schema.names or [""]], [None])
    _write_behind(write, rows)
    if holds_formula and not table.is_lines and source not in _NOTED:
        _NOTED.add(source)
        logging.getLogger("stsnn").warning(_FORMULA_NOTE)


def _write_jsonl(table: _Table, rows: Extended, file: BinaryIO) -> None:
    names = table.schema.names
    for block, values in rows:
        objects = block.json_lines or [
            as_json(dict(zip(names, row, strict=False)))
            for row in zip(*map(python_values, block.columns), strict=True)
        ]
        added = []
        if table.joined and block.joined is not None:
            added = _json_columns(block.joined, table.joined.schema.names)
        added += [map(as_json if x.type == pa.large_string() else str, as_text(x)) for x in values]
        # Adding to the line's text leaves its numbers and escapes as they were written.
        for key, cells in zip(map(as_json, names[len(block.columns) :]), added, strict=True):
            objects = [
                f"{text[:-1]}{', ' * bool(text[1:-1].strip())}{key}: {cell or 'null'}}}"
                for text, cell in zip(objects, cells, strict=True)
            ]
        file.write("".join(text + "\n" for text in objects).encode())


def _write_parquet(table: _Table, rows: Extended, file: BinaryIO) -> None:
    import pyarrow.parquet as pq  # slow to import

    def write(block: Block, values: list[pa.Array]) -> None:
        joined = [] if block.joined is None else block.joined.columns
        writer.write_batch(pa.record_batch([*block.columns, *joined, *values], schema=table.schema))

    with pq.ParquetWriter(file, table.schema) as writer:
        _write_behind(write, rows)


def _write_xlsx(table: _Table, rows: Extended, file: BinaryIO) -> None:
    def lines() -> Iterator[tuple[int | None, Sequence[Formatted]]]:
        if table.has_header:
            yield None, list(map(Formatted, table.schema.names))
        for block, values in rows:
            own = _sheet_rows(block)
            if block.joined is not None:
                own = [[*a, *b] for a, b in zip(own, _sheet_rows(block.joined), strict=True)]
            lists = (column.to_pylist() for column in values)
            for place, cells, *more in zip(block.places, own, *lists, strict=True):
                added = (Formatted(round(v, 6) if type(v) is float else v) for v in more)
                yield place, [*cells, *added]

    write_workbook(table.source, lines(), file)


_WRITERS: dict[str, Callable[[_Table, Extended, BinaryIO], None]] = {
    **dict.fromkeys([".tsv", ".txt"], functools.partial(_write_text, is_tsv=True)),
    **dict.fromkeys([".jsonl", ".ndjson"], _write_jsonl),
    ".csv": _write_text,
    ".parquet": _write_parquet,
    ".xlsx": _write_xlsx,
}


def _sheet_rows(block: Block) -> Sequence[Sequence[Formatted]]:
    columns = (map(_formatted, python_values(column)) for column in block.columns)
    return block.cells or [*map(list, zip(*columns, strict=True))] or [[]] * len(block)


def _json_columns(block: Block, names: Sequence[str]) -> list[Iterable[str]]:
    """From the rows' own JSON where they have it, since a column of mixed types is held as text."""
    lines = block.json_lines
    columns = _json_values(lines, names) if lines else map(python_values, block.columns)
    return [map(as_json, column) for column in columns]


def _json_values(lines: Sequence[str], names: Sequence[str]) -> list[list[Any]]:
    objects = list(map(DECODER.decode, lines))
    return [[row.get(name) for row in objects] for name in names]


def _formatted(value: Any) -> Formatted:
    """As text, unless it is a date or a number that a spreadsheet's 15 digits can show."""
    is_number = isinstance(value, int | float) and abs(value) < 1e15
    is_typed = is_number or isinstance(value, datetime.date)
    return Formatted(value if is_typed else as_cell(value) or None)
