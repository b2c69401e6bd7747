"""Writing a file's rows with added columns, in the format that the output's name gives."""

import collections
import contextlib
import datetime
import functools
import gzip
import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, BinaryIO, cast

import numpy as np
import pyarrow as pa

from stsnn.errors import InputError
from stsnn.files.cells import as_lines, holding, quoted, six_decimals
from stsnn.files.source import Block, Formatted, InputFile, format_of
from stsnn.files.spreadsheet import write_workbook
from stsnn.runtime.pairs import is_text_type, text_sizes
from stsnn.storage.atomic import writing_to

SCORE_FIELD = pa.field("similarity", pa.float32())
EQUIVALENCE_FIELD = pa.field("equivalence", pa.float32())

Extended = Iterable[tuple[Block, list[pa.Array]]]  # rows, and their values of the added columns


def check_output(output: Path, input_path: Path) -> None:
    """What can be refused before any work is done."""
    if format_of(output) not in _WRITERS:
        raise InputError(f"{output}: the output's name must end in one of {', '.join(_WRITERS)}")
    if output.exists() and input_path.exists() and output.samefile(input_path):
        raise InputError(f"{output} is the input; choose another name for the output")


def check_added(source: InputFile, added: Sequence[pa.Field]) -> None:
    for name in (field.name for field in added if field.name in source.schema.names):
        raise source.error(f"it already has a {name!r} column; rename that one")


def write_rows(source: InputFile, added: Sequence[pa.Field], rows: Extended, output: Path) -> None:
    schema = pa.schema([*source.schema, *added], source.schema.metadata)
    write = _WRITERS[format_of(output)]
    for name, count in collections.Counter(schema.names).items():
        if count > 1 and write in (_write_jsonl, _write_parquet):
            raise source.error(f"two columns are named {name!r}; rename one, or write .csv or .tsv")
    with writing_to(output) as file, contextlib.ExitStack() as stack:
        if output.suffix.lower() == ".gz":
            file = cast(BinaryIO, stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0)))
        write(source, schema, rows, file)


def as_text(column: pa.Array) -> list[str]:
    """An added column's cells."""
    return list(_added_cells(column).to_pylist())


def _added_cells(column: pa.Array) -> pa.LargeStringArray:
    return six_decimals(column) if column.type == SCORE_FIELD.type else _cells(column)


def _cells(column: pa.Array) -> pa.LargeStringArray:
    if is_text_type(column.type) or pa.types.is_integer(column.type):
        return column.cast(pa.large_string()).fill_null("")
    return pa.array(map(_cell, _values(column)), pa.large_string())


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


def _write_text(
    source: InputFile, schema: pa.Schema, rows: Extended, file: BinaryIO, is_tsv: bool = False
) -> None:
    mark, end = ("\t", "\n") if is_tsv else (";" if source.delimiter == ";" else ",", "\r\n")
    # A TSV is quoted as little as it can be, and not at all if the input was not, or is lines.
    was_plain = source.quoting == "none" and source.delimiter in "\t\n"
    is_plain = is_tsv and (was_plain or len(schema) == 1)
    marks, openings = ("\t\r\n", '"') if is_tsv else (f'"{mark}\t\r\n', "")

    def write_lines(columns: list[pa.Array], places: Sequence[int | None]) -> None:
        if is_plain:
            found = [holding(cells, "\t\n" if len(columns) > 1 else "\n") for cells in columns]
            for row in np.flatnonzero(np.any(found, axis=0))[:1]:
                reason = "a cell holds a tab or a line break; write .csv instead"
                raise source.error(reason, places[row])
        else:
            is_blank = len(columns) == 1 and not is_tsv and text_sizes(columns[0]) == 0
            columns = [quoted(x, holding(x, marks, openings) | is_blank) for x in columns]
        file.write(as_lines(columns, mark, end))

    def write(block: Block, values: list[pa.Array]) -> None:
        write_lines([*map(_cells, block.columns), *map(_added_cells, values)], block.places)

    file.write(("\ufeff" * source.has_mark).encode())  # by the mark, Excel knows UTF-8
    if source.has_header:
        write_lines([pa.array([name], pa.large_string()) for name in schema.names or [""]], [None])
    _write_behind(write, rows)


def _write_jsonl(source: InputFile, schema: pa.Schema, rows: Extended, file: BinaryIO) -> None:
    for block, values in rows:
        objects = block.json_lines or [
            _json(dict(zip(schema.names, map(_finite_or_none, row), strict=False)))
            for row in zip(*map(_values, block.columns), strict=True)
        ]
        # Adding to the line's text leaves its numbers and escapes as they were written.
        for name, column in zip(schema.names[len(block.columns) :], values, strict=True):
            cells = map(_json if column.type == pa.large_string() else str, as_text(column))
            objects = [
                f'{text[:-1]}{", " * bool(text[1:-1].strip())}"{name}": {cell or "null"}}}'
                for text, cell in zip(objects, cells, strict=True)
            ]
        file.write("".join(text + "\n" for text in objects).encode())


def _write_parquet(_: InputFile, schema: pa.Schema, rows: Extended, file: BinaryIO) -> None:
    import pyarrow.parquet as pq  # slow to import

    def write(block: Block, values: list[pa.Array]) -> None:
        writer.write_batch(pa.record_batch([*block.columns, *values], schema=schema))

    with pq.ParquetWriter(file, schema) as writer:
        _write_behind(write, rows)


def _write_xlsx(source: InputFile, schema: pa.Schema, rows: Extended, file: BinaryIO) -> None:
    def lines() -> Iterator[tuple[int | None, Sequence[Formatted]]]:
        if source.has_header:
            yield None, list(map(Formatted, schema.names))
        for block, values in rows:
            columns = (map(_formatted, _values(column)) for column in block.columns)
            own = block.cells or zip(*columns, strict=True)
            for place, cells, *more in zip(block.places, own, *map(_values, values), strict=True):
                added = (Formatted(round(v, 6) if type(v) is float else v) for v in more)
                yield place, [*cells, *added]

    write_workbook(source, lines(), file)


_WRITERS: dict[str, Callable[[InputFile, pa.Schema, Extended, BinaryIO], None]] = {
    **dict.fromkeys([".tsv", ".txt"], functools.partial(_write_text, is_tsv=True)),
    **dict.fromkeys([".jsonl", ".ndjson"], _write_jsonl),
    ".csv": _write_text,
    ".parquet": _write_parquet,
    ".xlsx": _write_xlsx,
}


def _values(column: pa.Array) -> list[Any]:
    try:
        return list(column.to_pylist())
    except ValueError:  # nanoseconds, which Python's times cannot hold
        return list(column.cast(pa.string()).to_pylist())


def _cell(value: Any) -> str:
    if value is None or type(value) is str:
        return value or ""
    return _json(value) if isinstance(value, bool | dict | list) else str(value)


def _formatted(value: Any) -> Formatted:
    """As text, unless a spreadsheet holds it exactly: it keeps 15 digits, and no time zone."""
    is_number = isinstance(value, int | float) and abs(value) < 1e15
    is_date = isinstance(value, datetime.date) and getattr(value, "tzinfo", None) is None
    return Formatted(value if is_number or is_date else _cell(value) or None)


def _finite_or_none(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
