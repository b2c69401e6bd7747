"""Writing a file's rows with added columns, in the format that the output's name gives."""

import contextlib
import csv
import datetime
import gzip
import io
import json
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, cast

import pyarrow as pa
import pyarrow.parquet as pq

from stsnn.errors import InputError
from stsnn.files.source import Block, Formatted, InputFile, format_of
from stsnn.files.spreadsheet import write_workbook
from stsnn.storage.atomic import writing_to

SCORE_FIELD = pa.field("similarity", pa.float32())

Extended = Iterable[tuple[Block, list[pa.Array]]]  # rows, and their values of the added columns
Writer = Callable[[InputFile, Sequence[pa.Field], Extended, BinaryIO], None]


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
    with writing_to(output) as file, contextlib.ExitStack() as stack:
        if output.suffix.lower() == ".gz":
            file = cast(BinaryIO, stack.enter_context(gzip.GzipFile("", "wb", 6, file, mtime=0)))
        _WRITERS[format_of(output)](source, added, rows, file)


def as_text(column: pa.Array) -> list[str]:
    """An added column's cells."""
    spec = ".6f" if column.type == SCORE_FIELD.type else ""
    return ["" if value is None else format(value, spec) for value in column.to_pylist()]


def _write_tsv(
    source: InputFile, added: Sequence[pa.Field], rows: Extended, file: BinaryIO
) -> None:
    def line(cells: Sequence[str], place: int | None) -> str:
        text = "\t".join(cells)
        if (len(cells) > 1 and text.count("\t") >= len(cells)) or "\n" in text:
            reason = "a cell holds a tab or a line break, which TSV cannot; write .csv instead"
            raise source.error(reason, place)
        return text + "\n"

    if source.has_header:
        file.write(line(_names(source, added), None).encode())
    for block, values in rows:
        file.write("".join(map(line, _text_rows(block, values), block.places)).encode())


def _write_csv(
    source: InputFile, added: Sequence[pa.Field], rows: Extended, file: BinaryIO
) -> None:
    def write(lines: Iterable[Iterable[str]]) -> None:
        text = io.StringIO()
        csv.writer(text, delimiter=";" if source.delimiter == ";" else ",").writerows(lines)
        file.write(text.getvalue().encode())

    if source.has_header:
        write([_names(source, added)])
    for block, values in rows:
        write(_text_rows(block, values))


def _write_json_lines(
    source: InputFile, added: Sequence[pa.Field], rows: Extended, file: BinaryIO
) -> None:
    names = _distinct_names(source)
    for block, values in rows:
        objects = block.json_lines or [
            _json(dict(zip(names, map(_finite_or_none, row), strict=True)))
            for row in zip(*(_values(column) for column in block.columns), strict=True)
        ]
        # Adding to the line's text leaves its numbers and escapes as they were written.
        for field, column in zip(added, values, strict=True):
            cells = as_text(column)
            if pa.types.is_large_string(field.type):
                cells = list(map(_json, cells))
            objects = [
                f'{text[:-1]}{", " * bool(text[1:-1].strip())}"{field.name}": {cell or "null"}}}'
                for text, cell in zip(objects, cells, strict=True)
            ]
        file.write("".join(text + "\n" for text in objects).encode())


def _write_parquet(
    source: InputFile, added: Sequence[pa.Field], rows: Extended, file: BinaryIO
) -> None:
    _distinct_names(source)
    schema = pa.schema([*source.schema, *added], source.schema.metadata)
    with pq.ParquetWriter(file, schema) as writer:
        for block, values in rows:
            writer.write_batch(pa.record_batch([*block.columns, *values], schema=schema))


def _write_xlsx(
    source: InputFile, added: Sequence[pa.Field], rows: Extended, file: BinaryIO
) -> None:
    def lines() -> Iterator[tuple[int | None, Sequence[Formatted]]]:
        if source.has_header:
            yield None, list(map(Formatted, _names(source, added)))
        for block, values in rows:
            columns = (map(_formatted, _values(column)) for column in block.columns)
            own = block.cells or zip(*columns, strict=True)
            for place, cells, *more in zip(block.places, own, *values, strict=True):
                news = (value.as_py() for value in more)
                yield (
                    place,
                    [*cells, *(Formatted(round(v, 6) if type(v) is float else v) for v in news)],
                )

    write_workbook(source, lines(), file)


_WRITERS: dict[str, Writer] = {
    ".tsv": _write_tsv,
    ".txt": _write_tsv,
    ".csv": _write_csv,
    ".jsonl": _write_json_lines,
    ".ndjson": _write_json_lines,
    ".parquet": _write_parquet,
    ".xlsx": _write_xlsx,
}


def _names(source: InputFile, added: Sequence[pa.Field]) -> list[str]:
    return [*source.schema.names, *(field.name for field in added)]


def _distinct_names(source: InputFile) -> list[str]:
    names: list[str] = source.schema.names
    for name in names:
        if names.count(name) > 1:
            raise source.error(f"two columns are named {name!r}; rename one, or write .csv or .tsv")
    return names


def _text_rows(block: Block, added: list[pa.Array]) -> Iterable[tuple[str, ...]]:
    columns = (
        [value if type(value) is str else _cell(value) for value in _values(column)]
        for column in block.columns
    )
    return zip(*columns, *map(as_text, added), strict=True)


def _values(column: pa.Array) -> list[Any]:
    try:
        return list(column.to_pylist())
    except ValueError:  # nanoseconds, which Python's times cannot hold
        return list(column.cast(pa.string()).to_pylist())


def _cell(value: Any) -> str:
    if value is None:
        return ""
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
