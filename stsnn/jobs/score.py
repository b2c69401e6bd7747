"""Scoring a file a block at a time. Output appears only once every row is done."""

import contextlib
import dataclasses
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.files import writing
from stsnn.files.columns import text_columns
from stsnn.files.journal import Score, journal_for
from stsnn.files.reading import open_source, pairs_in
from stsnn.files.source import Block, InputFile, ReadOptions
from stsnn.runtime.pairs import Pairs
from stsnn.runtime.runner import Runner
from stsnn.version import VERSION

_GPU_BLOCK_ROWS = 262_144
_NATIVE_THREAD_ROWS = 8192  # the blocks being read, scored and written are most of its memory


@dataclasses.dataclass(frozen=True)
class ScoreOptions:
    domain: str | None = None
    skip_errors: bool = False
    within_file: bool = False  # changes the model: its z-scores take the file as their reference
    equivalence: bool = False

    @property
    def fields(self) -> list[pa.Field]:
        """The columns that scoring adds."""
        return [writing.SCORE_FIELD, *[writing.EQUIVALENCE_FIELD] * self.equivalence]


def block_scorer(runner: Runner, options: ScoreOptions) -> Score:
    """Scores the blocks of one file, in order: (pairs, the options' fields)."""
    needs_references = options.within_file

    def score(pairs: Pairs) -> NDArray[np.float32]:
        nonlocal needs_references
        if needs_references:
            from stsnn.runtime.references import refer_engine_within_file

            refer_engine_within_file(runner.engine, pairs)
            needs_references = False
        if options.equivalence:
            return runner.scores_and_equivalence(pairs, None, options.domain, options.skip_errors)
        return runner.scores(pairs, None, options.domain, options.skip_errors)[:, None]

    return score


def as_columns(scores: NDArray[np.float32]) -> list[pa.Array]:
    """Of (pairs, fields), with nulls for a skipped row."""
    return [pa.array(column, from_pandas=True) for column in scores.T]


@dataclasses.dataclass
class ScoreCounts:
    skipped: int = 0
    resumed: int = 0  # rows whose scores an earlier, stopped run had kept


def score_file(
    runner: Runner,
    path: Path,
    output: Path | BinaryIO,
    reading: ReadOptions,
    options: ScoreOptions,
    model_digest: str,
) -> ScoreCounts:
    """Write the rows and their scores to a path, or the scores alone to a stream."""
    counts, score = ScoreCounts(), block_scorer(runner, options)
    if runner.engine.device.startswith("cuda"):
        reading = dataclasses.replace(reading, block_rows=_GPU_BLOCK_ROWS)
    elif runner.engine.name == "native":
        most = _NATIVE_THREAD_ROWS * runner.engine.threads()
        reading = dataclasses.replace(reading, block_rows=min(reading.block_rows, most))

    def scored(source: InputFile, score: Score, keeps_rows: bool) -> writing.Extended:
        if source.row_count == 0:
            return
        texts = text_columns(source)
        columns = range(len(source.schema)) if keeps_rows else texts
        left, right = map(columns.index, texts)
        with progress_bar(source) as advance:
            for block in _read_ahead(source.blocks(columns)):
                scores = score(pairs_in(source, block, left, right, options.skip_errors))
                counts.skipped += int(np.isnan(scores[:, 0]).sum())
                yield block, as_columns(scores)
                advance(len(scores))

    if not isinstance(output, Path):
        with open_source(path, reading) as source, writing.all_or_nothing(output) as file:
            for _, columns in scored(source, score, keeps_rows=False):
                lines = map("\t".join, zip(*map(writing.as_text, columns), strict=True))
                file.write("\n".join([*lines, ""]).encode())
        return counts

    writing.check_output(output, path)
    with open_source(path, reading) as source:
        writing.check_added(source, options.fields)
        settings = f"{VERSION} {model_digest} {runner.engine.name} {options}"
        with journal_for(output, settings, score, len(options.fields)) as journal:
            # A within-file score depends on rows outside its block, which the journal cannot check.
            rows = scored(source, score if options.within_file else journal, keeps_rows=True)
            writing.write_rows(source, options.fields, rows, output)
    counts.resumed = journal.reused_rows
    return counts


@contextlib.contextmanager
def progress_bar(source: InputFile, unit: str = " pairs") -> Iterator[Callable[[int], object]]:
    """On standard error, and only if that is a terminal. Call it with the rows just done."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from tqdm import tqdm  # slow to import

    with tqdm(total=source.row_count, unit=unit, unit_scale=True, leave=False) as bar:
        yield bar.update


def _read_ahead(blocks: Iterator[Block]) -> Iterator[Block]:
    """Reads the next block while the caller scores this one."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, blocks, None)
        while (block := coming.result()) is not None:
            coming = reader.submit(next, blocks, None)
            yield block
