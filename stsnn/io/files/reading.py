"""Opening a file of pairs, whatever its format."""

import contextlib
import math
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.errors import InputError, RowError
from stsnn.io.files.columns import label_column, text_columns
from stsnn.io.files.delimited import DelimitedFile
from stsnn.io.files.json_lines import JsonLinesFile
from stsnn.io.files.parquet import ParquetFile
from stsnn.io.files.source import Block, ReadOptions, Source, parse_number
from stsnn.io.pairs import Pairs, as_pairs

STANDARD_INPUT = Path("-")

_READERS: dict[str, type[Source]] = {
    ".csv": DelimitedFile,
    ".json": JsonLinesFile,
    ".jsonl": JsonLinesFile,
    ".ndjson": JsonLinesFile,
    ".parquet": ParquetFile,
    ".tsv": DelimitedFile,
}
_UNSUPPORTED = (".bz2", ".gz", ".ods", ".xls", ".xlsx", ".xz", ".zip", ".zst")
_WORD_LABELS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_WORD_LABELS |= dict.fromkeys(["", "na", "n/a", "nan", "none", "null"], math.nan)


@contextlib.contextmanager
def open_source(path: Path, options: ReadOptions) -> Iterator[Source]:
    """The file at `path`, or standard input for `-`."""
    name = "standard input" if path == STANDARD_INPUT else str(path)
    suffix = path.suffix.lower()
    if suffix in _UNSUPPORTED:
        raise InputError(f"{name}: cannot read {suffix} files; use TSV, CSV, JSON Lines or Parquet")
    with contextlib.ExitStack() as stack:
        try:
            if path == STANDARD_INPUT or not path.is_file():
                path = _spool(path, Path(stack.enter_context(tempfile.TemporaryDirectory())))
            source = (_READERS.get(suffix) or _reader_by_content(path))(path, name, options)
        except OSError as error:
            raise InputError(f"cannot read {name}: {error.strerror}") from error
        yield source


def pairs_in(source: Source, block: Block, left: int, right: int, skip_errors: bool) -> Pairs:
    """Two of a block's columns as pairs. An error names the file's own line or row."""
    try:
        pairs = as_pairs(pa.table([block.columns[left], block.columns[right]], ["left", "right"]))
        if not skip_errors:
            pairs.check()
    except RowError as error:
        raise source.error(error.reason, block.places[error.row]) from error
    return pairs


def read_labelled(path: Path, options: ReadOptions) -> tuple[Pairs, NDArray[np.float64]]:
    """A whole file's pairs and gold scores, less the rows that have no gold score."""
    with open_source(path, options) as source:
        blocks = list(labelled_blocks(source, skip_errors=False))
        labels = np.concatenate([labels for _, labels in blocks])
        rows = np.flatnonzero(~np.isnan(labels))
        if len(rows) == 0:
            raise source.error("no row has two texts and a gold score")
    return Pairs.join([pairs for pairs, _ in blocks]).take(rows), labels[rows]


def labelled_blocks(
    source: Source, skip_errors: bool
) -> Iterator[tuple[Pairs, NDArray[np.float64]]]:
    """Pairs and their gold scores, with NaN for a row that does not count."""
    if source.row_count == 0:
        raise source.error("there are no pairs")
    for block in source.blocks([*text_columns(source), label_column(source)]):
        pairs, labels = pairs_in(source, block, 0, 1, skip_errors), numbers_in(source, block, 2)
        labels[pairs.sizes().sum(axis=0) == 0] = np.nan  # no texts: a row of totals, say
        low, high = source.options.label_range or (-math.inf, math.inf)
        for row in np.flatnonzero((labels < low) | (labels > high))[:1]:
            reason = f"the gold score is {labels[row]:g}, not from {low:g} to {high:g}"
            raise source.error(f"{reason}; fit and evaluate take --label-range", block.places[row])
        yield pairs, labels


def numbers_in(source: Source, block: Block, column: int) -> NDArray[np.float64]:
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


def _spool(path: Path, folder: Path) -> Path:
    """A copy of a stream, since readers pass over their input twice."""
    copy = folder / "input"
    opened = contextlib.nullcontext(sys.stdin.buffer) if path == STANDARD_INPUT else path.open("rb")
    with opened as stream, copy.open("wb") as file:
        shutil.copyfileobj(stream, file)
    return copy


def _reader_by_content(path: Path) -> type[Source]:
    with path.open("rb") as file:
        start = file.read(256)
    if start.startswith(b"PAR1\x15"):
        return ParquetFile
    is_json = b"".join(start.split()).removeprefix(b"\xef\xbb\xbf").startswith(b'{"')
    return JsonLinesFile if is_json else DelimitedFile
