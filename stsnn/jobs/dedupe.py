"""Deduplicating a file's rows by their columns of text, among themselves or against a file."""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.errors import InputError
from stsnn.files import writing
from stsnn.files.cells import joined
from stsnn.files.columns import text_columns
from stsnn.files.reading import all_texts, check_one_stream, open_source
from stsnn.files.source import InputFile, ReadOptions
from stsnn.jobs.undo import undone_on_error
from stsnn.runtime.engine import Floats, Rows
from stsnn.runtime.pairs import unusable_texts
from stsnn.runtime.runner import Runner
from stsnn.search.deduplicate import deduplicate_rows

_ORIGINAL_FIELDS = [
    pa.field("duplicate_of_row", pa.int64()),
    pa.field("duplicate_of", pa.large_string()),
    pa.field("duplicate_score", pa.float32()),
]


@dataclasses.dataclass(frozen=True)
class DedupeOptions:
    threshold: float
    merge_contrasts: bool
    domain: str | None
    skip_errors: bool  # such a row is kept, unless it is an exact copy of an over-long one
    min_equivalence: float | None = None
    groups: bool = False  # every row is written, with its group's number


@dataclasses.dataclass(frozen=True)
class DedupeCounts:
    rows: int
    removed: int
    skipped: int
    skipped_against: int
    renamed: dict[str, str]  # added columns


@dataclasses.dataclass(frozen=True)
class _Texts:
    """The columns of a file that are compared."""

    names: tuple[str, ...]
    columns: list[pa.LargeStringArray]
    places: NDArray[np.int64]

    @classmethod
    def of(cls, source: InputFile, skip_errors: bool) -> "_Texts":
        chosen = text_columns(source) if source.row_count else ()
        names = tuple(source.schema.names[column] for column in chosen)
        return cls(names, *all_texts(source, chosen, skip_errors))

    def unusable(self) -> NDArray[np.bool_]:
        """(rows,): whether any of its texts is missing or over-long."""
        found = np.zeros(len(self.places), bool)
        for texts in self.columns:
            found |= unusable_texts(texts)
        return found

    def compared(self, width: int) -> list[pa.LargeStringArray]:
        """The columns to compare. A file without rows gets `width` empty ones."""
        return self.columns or [pa.array([], pa.large_string())] * width


def dedupe_file(
    runner: Runner,
    path: Path,
    output: Path | BinaryIO,
    removals: Path | None,
    reading: ReadOptions,
    options: DedupeOptions,
    against: tuple[Path, ReadOptions] | None = None,
) -> DedupeCounts:
    """Write the kept rows to a path, or their texts to a stream, and the removed rows."""
    _check([path, against[0]] if against else [path], output, removals, options)
    with open_source(path, reading) as source, contextlib.ExitStack() as stack:
        if removals:
            writing.check_added(source, _ORIGINAL_FIELDS)
        own = _Texts.of(source, options.skip_errors)
        other = _read_against(*against, source, own, options) if against else None
        duplicate_of, scores = _find_duplicates(runner, own, other, options)
        is_kept, origin, renamed = duplicate_of < 0, other or own, dict[str, str]()

        def original_columns(at: Rows) -> list[pa.Array]:
            texts = joined([column.take(duplicate_of[at]) for column in origin.columns], " | ")
            return [pa.array(origin.places[duplicate_of[at]]), texts, pa.array(scores[at])]

        if removals:
            rows = _rows(source, ~is_kept, original_columns)
            write = functools.partial(writing.write_rows, source, _ORIGINAL_FIELDS, rows, removals)
            if isinstance(output, Path):
                stack.enter_context(undone_on_error(removals, write))
            else:  # a reader such as `head` may close the stream early, which undoes nothing
                write()
        if options.groups:
            groups = is_kept.cumsum()[np.where(is_kept, np.arange(len(duplicate_of)), duplicate_of)]
            fields, renamed = writing.with_free_names(source, [writing.GROUP_FIELD])
            rows = _rows(source, np.ones_like(is_kept), lambda at: [pa.array(groups[at])])
            writing.write_rows(source, fields, rows, output)
        elif isinstance(output, Path):
            writing.write_rows(source, [], _rows(source, is_kept, lambda _: []), output)
        elif own.columns:
            writing.print_texts([texts.filter(is_kept) for texts in own.columns], output)
    removed = len(duplicate_of) - int(is_kept.sum())
    skipped = int((own.unusable() & is_kept).sum())
    skipped_against = int(other.unusable().sum()) if other else 0
    return DedupeCounts(len(duplicate_of), removed, skipped, skipped_against, renamed)


def _check(
    inputs: Sequence[Path], output: Path | BinaryIO, removals: Path | None, options: DedupeOptions
) -> None:
    if options.groups and removals:
        raise InputError("--groups keeps every row, so --removed would be empty; give one of them")
    if options.groups and inputs[1:]:
        advice = "stsnn match names each row's match in another file"
        raise InputError(f"--groups groups one file's rows, so it takes no --against; {advice}")
    check_one_stream(inputs)
    targets = [target for target in (output, removals) if isinstance(target, Path)]
    for target in targets:
        writing.check_output(target, *inputs)
    if len({target.resolve() for target in targets}) < len(targets):
        raise InputError("the kept and the removed rows need two different files")


def _read_against(
    path: Path,
    reading: ReadOptions,
    first: InputFile,
    own: _Texts,
    options: DedupeOptions,
) -> _Texts:
    # Without a header, a column's name is its position, which counts only if the user gave it.
    same_as = own.names if first.has_header or first.options.columns else ()
    with open_source(path, dataclasses.replace(reading, role="against", same_as=same_as)) as source:
        if first.row_count == 0:  # there are no columns to look for
            return _Texts((), [], np.zeros(0, np.int64))
        return _Texts.of(source, options.skip_errors)


def _find_duplicates(
    runner: Runner, own: _Texts, other: _Texts | None, options: DedupeOptions
) -> tuple[Rows, Floats]:
    """For each row, the row that it duplicates (in `other`, if given) or -1, and their score."""
    width = max(1, len(own.columns))
    result = deduplicate_rows(
        runner,
        own.compared(width),
        options.threshold,
        options.merge_contrasts,
        options.domain,
        progress=True,
        min_equivalence=options.min_equivalence,
        against=other.compared(width) if other else None,
        skip_errors=options.skip_errors,
    )
    duplicate_of, scores = np.full(len(own.places), -1), np.zeros(len(own.places), np.float32)
    removed = np.fromiter(result.removed, np.intp)
    duplicate_of[removed] = np.fromiter(result.removed.values(), np.intp)
    scores[removed] = np.fromiter(result.scores.values(), np.float32)
    return duplicate_of, scores


def _rows(
    source: InputFile, is_wanted: NDArray[np.bool_], added: Callable[[Rows], list[pa.Array]]
) -> writing.Extended:
    start = 0
    for block in source.blocks(range(len(source.schema))) if source.row_count else ():
        if len(rows := np.flatnonzero(is_wanted[start : start + len(block)])):
            yield block.take(rows), added(start + rows)
        start += len(block)
