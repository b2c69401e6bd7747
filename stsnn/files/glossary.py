"""A glossary's two columns, from a table of any format."""

import json
import re
from collections.abc import Sequence
from pathlib import Path

from stsnn.errors import InputError
from stsnn.files.grid import GridFile
from stsnn.files.json_lines import JsonFile
from stsnn.files.reading import STANDARD_INPUT, all_rows, open_source, with_advice
from stsnn.files.source import InputFile, ReadOptions
from stsnn.runtime.glossary import Entry

Row = tuple[int, list[str]]  # its place, and its cells

# A header has a cell of each kind, so `abbr,abbreviation` and `desc,description` are entries.
_SHORT_NAME = re.compile(
    r"(abbr|abbrev|abbreviation|abbreviated|acronym|alias|code|find|from|key|old|original|short"
    r"|shorthand|source|symbol|term|variant|word|a|left|(col|column|text|term|word)1)"
    r"s?(form|name|term|text|word)?s?"
)
_LONG_NAME = re.compile(
    r"(canonical|definition|description|expanded|expansion|full|long|meaning|name|new|normalized"
    r"|phrase|preferred|replace|replacement|replacewith|standard|standsfor|synonym|target|to|value"
    r"|b|right|(col|column|text|term|word)2)s?(form|name|term|text|word)?s?"
)
_ADVICE = "; save the glossary as a UTF-8 CSV file, or a single sheet, of two columns"


def read_glossary(path: Path) -> list[Entry]:
    if path == STANDARD_INPUT:
        raise InputError("--glossary takes a file, not standard input")
    try:
        with open_source(path.expanduser(), ReadOptions(header=False)) as source:
            return _entries(source)
    except InputError as error:
        raise with_advice(error, _ADVICE) from error


def _entries(source: InputFile) -> list[Entry]:
    rows, names = _rows(source), source.schema.names
    if isinstance(source, GridFile):
        names, rows = _below_header(rows)
    columns = _named_columns(names)
    is_one_a_row = all(sum(map(bool, cells)) == 1 for _, cells in rows)
    if isinstance(source, JsonFile) and not columns and (len(rows) == 1 or is_one_a_row):
        rows = _members(source)
    elif source.nested:
        raise source.error(f"{names[source.nested[0]]!r} holds an object or a list, not text")
    if not rows:
        raise source.error("the glossary has no entries")
    columns = columns or [at for at in range(len(rows[0][1])) if any(x[at] for _, x in rows)]
    if len(columns) != 2:
        advice = "name two of them `short` and `long`" if columns[2:] else "part them by commas"
        raise source.error(f"a glossary has two columns, but this has {len(columns)}; {advice}")
    entries = []
    for place, cells in rows:
        first, second = (cells[at] for at in columns)
        if not first or not second:
            shown = next(filter(None, cells))[:60]
            raise source.error(f"the entry {shown!r} lacks one of its two sides", place)
        entries.append(Entry(first, second, f"{source.name}, {source.place_word} {place}"))
    return entries


def _rows(source: InputFile) -> list[Row]:
    """The rows that are not empty."""
    block = all_rows(source)
    cells = zip(*(map(_text, column.to_pylist()) for column in block.columns), strict=True)
    return [(place, list(row)) for place, row in zip(block.places, cells, strict=False) if any(row)]


def _text(cell: object) -> str:
    if isinstance(cell, bytes):
        return cell.decode(errors="surrogateescape").strip()
    return "" if cell is None or cell != cell else str(cell).strip()  # NaN is not itself


def _members(source: JsonFile) -> list[Row]:
    """The entries of JSON objects that map short forms to long forms. A key may occur twice."""
    block = all_rows(source)
    return [
        (place, [key.strip(), value.strip() if isinstance(value, str) else ""])
        for place, text in zip(block.places, block.json_lines or [], strict=True)
        for key, value in json.loads(text, object_pairs_hook=list, parse_int=str, parse_float=str)
    ]


def _below_header(rows: list[Row]) -> tuple[list[str], list[Row]]:
    """The column names, if there are any, and the rows below them. A title fills one cell."""
    for at, (_, cells) in enumerate(rows):
        if _named_columns(cells):
            return cells, rows[at + 1 :]
        if sum(map(bool, cells)) > 1:
            break
    return [], rows


def _named_columns(names: Sequence[str]) -> list[int]:
    plain = [re.sub(r"[\W_]+", "", name).casefold() for name in names]
    if plain in (["", "0"], ["0", "1"], ["", "0", "1"]):  # as pandas saves what has no names
        return [len(plain) - 2, len(plain) - 1]
    shorts, longs = (
        [at for at, name in enumerate(plain) if pattern.fullmatch(name)]
        for pattern in (_SHORT_NAME, _LONG_NAME)
    )
    if len(shorts) == len(longs) == 1:
        return shorts + longs
    return [plain.index("short"), plain.index("long")] if {"short", "long"} <= {*plain} else []
