"""Opening a file of pairs, whatever its format."""

import contextlib
import gzip
import math
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.errors import InputError, RowError
from stsnn.files.columns import label_column, text_columns
from stsnn.files.delimited import DelimitedFile, LinesFile
from stsnn.files.gold import read_gold
from stsnn.files.json_lines import JsonLinesFile
from stsnn.files.parquet import ParquetFile
from stsnn.files.source import Block, InputFile, ReadOptions, format_of, parse_number
from stsnn.files.spreadsheet import SpreadsheetFile
from stsnn.runtime.pairs import Pairs, as_pairs, as_texts

STANDARD_INPUT = Path("-")

_READERS: dict[str, type[InputFile]] = {
    ".csv": DelimitedFile,
    ".json": JsonLinesFile,
    ".jsonl": JsonLinesFile,
    ".ndjson": JsonLinesFile,
    ".parquet": ParquetFile,
    ".tsv": DelimitedFile,
    ".xlsm": SpreadsheetFile,
    ".xlsx": SpreadsheetFile,
}
_UNSUPPORTED = (".bz2", ".ods", ".xls", ".xz", ".zip", ".zst")
_WORD_LABELS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_WORD_LABELS |= dict.fromkeys(["", "na", "n/a", "nan", "none", "null"], math.nan)


@contextlib.contextmanager
def open_source(path: Path, options: ReadOptions) -> Iterator[InputFile]:
    """The file at `path`, or standard input for `-`."""
    name = "standard input" if path == STANDARD_INPUT else str(path)
    suffix = format_of(path)
    if suffix in _UNSUPPORTED:
        raise InputError(
            f"{name}: cannot read {suffix} files; use TSV, CSV, JSON Lines, Parquet, xlsx or gzip"
        )
    with contextlib.ExitStack() as stack:
        try:
            if path == STANDARD_INPUT or not path.is_file() or path.suffix.lower() == ".gz":
                path = _spool(path, Path(stack.enter_context(tempfile.TemporaryDirectory())))
            reader = _READERS.get(suffix) or _reader_by_content(path, options)
            if options.sheet is not None and reader is not SpreadsheetFile:
                raise InputError(f"{name}: --sheet is for xlsx files")
            source = reader(path, name, options)
        except (OSError, EOFError, zlib.error) as error:
            reason = getattr(error, "strerror", None) or error
            raise InputError(f"cannot read {name}: {reason}") from error
        yield source


def texts_in(source: InputFile, block: Block, skip_errors: bool) -> pa.LargeStringArray:
    """A block's one column. An error names the file's own line or row."""
    try:
        return as_texts(block.columns[0], "text", skip_errors)
    except RowError as error:
        raise source.error(error.reason, block.places[error.row]) from error


def pairs_in(source: InputFile, block: Block, left: int, right: int, skip_errors: bool) -> Pairs:
    """Two of a block's columns as pairs. An error names the file's own line or row."""
    try:
        pairs = as_pairs(pa.table([block.columns[left], block.columns[right]], ["left", "right"]))
        if not skip_errors:
            pairs.check()
    except RowError as error:
        raise source.error(error.reason, block.places[error.row]) from error
    return pairs


def read_labelled(
    path: Path, options: ReadOptions, skip_errors: bool = False
) -> tuple[Pairs, NDArray[np.float64], int]:
    """A whole file's pairs and gold scores, and how many rows had to be left out."""
    with open_source(path, options) as source:
        pairs, labels = zip(*labelled_blocks(source, skip_errors), strict=True)
        all_pairs, all_labels = Pairs.join(pairs), np.concatenate(labels)
        rows = np.flatnonzero(~(np.isnan(all_labels) | all_pairs.unusable()))
        if len(rows) == 0:
            raise source.error("no row has two texts and a gold score")
    return all_pairs.take(rows), all_labels[rows], len(all_labels) - len(rows)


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


def numbers_in(source: InputFile, block: Block, column: int) -> NDArray[np.float64]:
    """One of a block's columns as numbers, with NaN where a row has none."""
    labels = []
    for place, value in zip(block.places, block.columns[column].to_pylist(), strict=True):
        text = str(value)
        word = text.strip().strip('"').lower()
        label = _WORD_LABELS[word] if word in _WORD_LABELS else parse_number(text)
        if label is None or math.isinf(label):
            raise source.error(f"{text[:40]!r} is not a number", place)
        labels.append(label)
    return np.array(labels)


def _separate_gold(source: InputFile) -> NDArray[np.float64] | None:
    if source.options.gold is None:
        return None
    if source.options.label is not None:
        raise source.error(f"its gold scores are in {source.options.gold}, so --label has no use")
    options = ReadOptions(encoding=source.options.encoding, texts_in_a_row=1)
    with open_source(source.options.gold, options) as gold, gold.open_text(newline="") as file:
        scores = read_gold(list(file), source.options.gold)
    if len(scores) < source.row_count or not np.isnan(scores[source.row_count :]).all():
        count = f"{source.row_count:,} pairs, but {source.options.gold} has {len(scores):,} lines"
        raise source.error(f"there are {count}")
    return scores


def _spool(path: Path, folder: Path) -> Path:
    """A plain copy of a stream or of a gzipped file, since readers pass over their input twice."""
    copy = folder / "input"
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    opened = (
        contextlib.nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else opener(path, "rb")
    )
    with opened as stream, copy.open("wb") as file:
        shutil.copyfileobj(stream, file)
    return copy


def _reader_by_content(path: Path, options: ReadOptions) -> type[InputFile]:
    with path.open("rb") as file:
        start = file.read(256)
    if start.startswith(b"PAR1\x15"):
        return ParquetFile
    if b"".join(start.split()).removeprefix(b"\xef\xbb\xbf").startswith(b'{"'):
        return JsonLinesFile
    return LinesFile if options.texts_in_a_row == 1 and not options.columns else DelimitedFile
