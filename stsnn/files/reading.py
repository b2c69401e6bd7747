"""Opening a file of pairs, whatever its format."""

import contextlib
import dataclasses
import gzip
import itertools
import math
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.errors import InputError, RowError
from stsnn.files import unknown_words
from stsnn.files.columns import label_column, text_columns
from stsnn.files.delimited import DelimitedFile
from stsnn.files.gold import numbers_in
from stsnn.files.json_lines import JsonFile
from stsnn.files.parquet import ParquetFile
from stsnn.files.source import MAX_ROW, TOO_LONG, Block, InputFile, ReadOptions, format_of
from stsnn.files.spreadsheet import SpreadsheetFile
from stsnn.files.temporary import temporary_path
from stsnn.runtime.pairs import Pairs, as_pairs, as_texts

STANDARD_INPUT = Path("-")

_READERS: dict[str, type[InputFile]] = {
    **dict.fromkeys([".csv", ".tsv"], DelimitedFile),
    **dict.fromkeys([".json", ".jsonl", ".ndjson"], JsonFile),
    **dict.fromkeys([".xlsm", ".xlsx"], SpreadsheetFile),
    ".parquet": ParquetFile,
}
_UNSUPPORTED = (".bz2", ".ods", ".xls", ".xz", ".zip", ".zst")
_MAX_UNPACKED, _MAX_RATIO = 2**28, 100  # a gzip file may pass either, but not both
_OPTION_ADVICE = re.compile(r"(; |, or )(?:(?!; |, or ).)* --[a-z].*")


@contextlib.contextmanager
def open_source(path: Path, options: ReadOptions) -> Iterator[InputFile]:
    """The file at `path`, or standard input for `-`."""
    name = "standard input" if path == STANDARD_INPUT else str(path)
    suffix = format_of(path)
    if suffix in _UNSUPPORTED:
        raise InputError(f"{name}: cannot read {suffix} files; use TSV, CSV, JSON, Parquet or xlsx")
    with contextlib.ExitStack() as stack:
        try:
            if path != STANDARD_INPUT and path.is_dir():  # Windows would say "Permission denied"
                raise OSError("Is a directory")
            if path == STANDARD_INPUT or not path.is_file() or path.suffix.lower() == ".gz":
                path = _spool(path, stack.enter_context(temporary_path()))
            reader = _READERS.get(suffix) or _reader_by_content(path)
            if options.sheet is not None and reader is not SpreadsheetFile:
                raise InputError(f"{name}: --sheet is for xlsx files")
            source = reader(path, name, options)
        except (OSError, EOFError, zlib.error) as error:
            reason = getattr(error, "strerror", None) or error
            raise InputError(f"cannot read {name}: {reason}") from error
        yield source


@contextlib.contextmanager
def open_sources(
    paths: tuple[Path, Path], options: tuple[ReadOptions, ReadOptions]
) -> Iterator[tuple[InputFile, InputFile]]:
    check_one_stream(paths)
    with open_source(paths[0], options[0]) as first, open_source(paths[1], options[1]) as second:
        yield first, second


def with_advice(error: InputError, advice: str) -> InputError:
    """The error with other advice, for a file to which the command's options do not apply."""
    return InputError(_OPTION_ADVICE.sub(advice, str(error)))


def check_one_stream(paths: Sequence[Path]) -> None:
    if paths.count(STANDARD_INPUT) > 1:
        raise InputError("only one of the two files can be standard input")


def is_workbook(path: Path) -> bool:
    return _READERS.get(format_of(path)) is SpreadsheetFile


def all_rows(source: InputFile) -> Block:
    """The whole file as one block."""
    if source.row_count == 0:
        return Block([pa.array([], field.type) for field in source.schema], [])
    blocks = list(source.blocks(range(len(source.schema))))
    columns = [*map(pa.concat_arrays, zip(*(block.columns for block in blocks), strict=True))]
    places = [*itertools.chain.from_iterable(block.places for block in blocks)]
    json_lines = [line for block in blocks for line in block.json_lines or ()]
    cells = [row for block in blocks for row in block.cells or ()]
    return Block(columns, places, json_lines or None, cells or None)


def all_texts(
    source: InputFile, columns: Sequence[int], skip_errors: bool
) -> tuple[list[pa.LargeStringArray], NDArray[np.int64]]:
    """Whole columns of text, and each row's place. Of several, some may hold numbers or dates."""
    parts, places = [[pa.array([], pa.large_string())] for _ in columns], [np.zeros(0, np.int64)]
    for block in source.blocks(columns) if source.row_count else ():
        places.append(np.array(block.places, np.int64))
        if len(columns) > 1:
            block = dataclasses.replace(block, columns=list(map(_spelled_out, block.columns)))
        for column, part in enumerate(parts):
            part.append(texts_in(source, block, column, skip_errors))
    return list(map(pa.concat_arrays, parts)), np.concatenate(places)


def _spelled_out(column: pa.Array) -> pa.Array:
    return column.cast(pa.large_string()) if pa.types.is_primitive(column.type) else column


def texts_in(
    source: InputFile, block: Block, column: int, skip_errors: bool
) -> pa.LargeStringArray:
    """One of a block's columns. An error names the file's own line or row."""
    try:
        texts = as_texts(block.columns[column], "text", skip_errors)
    except RowError as error:
        raise source.error(error.reason, block.places[error.row]) from error
    unknown_words.check(texts)
    return texts


def pairs_in(source: InputFile, block: Block, left: int, right: int, skip_errors: bool) -> Pairs:
    """Two of a block's columns as pairs. An error names the file's own line or row."""
    try:
        pairs = as_pairs(pa.table([block.columns[left], block.columns[right]], ["left", "right"]))
        if not skip_errors:
            pairs.check()
    except RowError as error:
        raise source.error(error.reason, block.places[error.row]) from error
    unknown_words.check(pairs.left)
    return pairs


def read_labelled(path: Path, options: ReadOptions) -> tuple[Pairs, NDArray[np.float64], int]:
    with open_source(path, options) as source:
        return labelled_rows(source, skip_errors=False)


def labelled_rows(source: InputFile, skip_errors: bool) -> tuple[Pairs, NDArray[np.float64], int]:
    """A whole file's pairs and gold scores, and how many rows had to be left out."""
    blocks, golds = zip(*labelled_blocks(source, skip_errors), strict=True)
    pairs, labels = Pairs.join(blocks), np.concatenate(golds)
    rows = np.flatnonzero(~(np.isnan(labels) | pairs.unusable()))
    if len(rows) == 0:
        raise source.error("no row has two texts and a gold score")
    return pairs.take(rows), labels[rows], len(labels) - len(rows)


def labelled_blocks(
    source: InputFile, skip_errors: bool
) -> Iterator[tuple[Pairs, NDArray[np.float64]]]:
    """Pairs and their gold scores, with NaN for a row that does not count."""
    if source.row_count == 0:
        raise source.error("there are no pairs")
    gold, done = _separate_gold(source), 0
    columns = [*text_columns(source), *([label_column(source)] if gold is None else [])]
    for block in source.blocks(columns):
        pairs = pairs_in(source, block, 0, 1, skip_errors)
        labels = numbers_in(source, block, 2) if gold is None else gold[done : done + len(block)]
        done += len(block)
        labels[pairs.sizes().sum(axis=0) == 0] = np.nan  # no texts: a row of totals, say
        low, high = source.options.label_range or (-math.inf, math.inf)
        for row in np.flatnonzero((labels < low) | (labels > high))[:1]:
            reason = f"the gold score is {labels[row]:g}, not from {low:g} to {high:g}"
            raise source.error(f"{reason}; fit and evaluate take --label-range", block.places[row])
        yield pairs, labels


def _separate_gold(source: InputFile) -> NDArray[np.float64] | None:
    if source.options.gold is None:
        return None
    if source.options.label is not None:
        raise source.error(f"its gold scores are in {source.options.gold}, so --label has no use")
    options = dataclasses.replace(source.options, delimiter="\n", header=False, sheet=None)
    with open_source(source.options.gold, options) as gold:
        lines = list(gold.lines(""))  # a blank one marks a pair that has no score
        scores = numbers_in(gold, Block([pa.array(lines)], range(1, len(lines) + 1)), 0)
    if len(scores) < (count := source.row_count) or not np.isnan(scores[count:]).all():
        raise source.error(f"there are {count:,} pairs, but {gold.name} has {len(scores):,} lines")
    return scores


def _spool(path: Path, copy: Path) -> Path:
    """A plain copy of a stream or of a gzipped file, since readers pass over their input twice."""
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    most = max(_MAX_UNPACKED, _MAX_RATIO * path.stat().st_size) if opener is gzip.open else math.inf
    stdin = contextlib.nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else None
    with stdin or opener(path, "rb") as stream, copy.open("wb") as file:
        while chunk := stream.read(4 * MAX_ROW):  # UTF-8 has up to four bytes a character
            if len(chunk) == 4 * MAX_ROW and not any(end in chunk for end in b"\n\r}"):
                raise OSError(TOO_LONG)
            if file.tell() + len(chunk) > most:
                raise OSError(f"it unpacks to over the limit of {most:,} bytes; unpack it first")
            file.write(chunk)
    return copy


def _reader_by_content(path: Path) -> type[InputFile]:
    with path.open("rb") as file:
        start = file.read(256)
    if start.startswith(b"PAR1\x15"):
        return ParquetFile
    return JsonFile if re.match(rb'(\xef\xbb\xbf)?[\s[]*[{[]\s*"', start) else DelimitedFile
