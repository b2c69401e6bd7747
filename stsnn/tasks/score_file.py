"""Scoring a file a block at a time. Output appears only once every row is done."""

import contextlib
import dataclasses
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, NoReturn

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from stsnn.errors import InputError
from stsnn.io.atomic import replacing
from stsnn.io.files import writing
from stsnn.io.files.columns import text_columns
from stsnn.io.files.reading import open_source, pairs_in
from stsnn.io.files.source import ReadOptions, Source
from stsnn.io.pairs import Pairs
from stsnn.model.similarity import SimilarityModel
from stsnn.tasks.predict import predict_scores
from stsnn.tasks.references import refer_within_file


@dataclasses.dataclass(frozen=True)
class ScoreOptions:
    domain: str | None = None
    skip_errors: bool = False
    within_file: bool = False  # changes the model: its z-scores take the file as their reference


def block_scorer(
    model: SimilarityModel, options: ScoreOptions
) -> Callable[[Pairs], NDArray[np.float32]]:
    """Scores the blocks of one file, in order."""
    needs_references = options.within_file

    def score(pairs: Pairs) -> NDArray[np.float32]:
        nonlocal needs_references
        if needs_references:
            refer_within_file(model, pairs)
            needs_references = False
        return predict_scores(model, pairs, None, options.domain, options.skip_errors)

    return score


def score_file(
    model: SimilarityModel,
    path: Path,
    output: Path | BinaryIO,
    reading: ReadOptions,
    options: ScoreOptions,
) -> int:
    """Write the rows and their scores to a path, or the scores alone to a stream.

    Returns how many rows were skipped.
    """
    keeps_rows = isinstance(output, Path)
    write = writing.writer_for(output) if isinstance(output, Path) else writing.write_scores_alone
    if isinstance(output, Path) and output.exists() and path.exists() and output.samefile(path):
        raise InputError(f"{output} is the input; choose another name for the output")
    score, skipped = block_scorer(model, options), 0

    def scored(source: Source) -> writing.Scored:
        nonlocal skipped
        if source.row_count == 0:
            return
        texts = text_columns(source)
        columns = range(len(source.schema)) if keeps_rows else texts
        left, right = map(columns.index, texts)
        with progress_bar(source) as progress:
            for block in source.blocks(columns):
                scores = score(pairs_in(source, block, left, right, options.skip_errors))
                skipped += int(np.isnan(scores).sum())
                yield block, scores
                progress.update(len(scores))

    with open_source(path, reading) as source, _all_or_nothing(output) as file:
        if keeps_rows and writing.SCORE_COLUMN in source.schema.names:
            raise source.error(f"it already has a {writing.SCORE_COLUMN!r} column; rename that one")
        write(source, scored(source), file)
    return skipped


def progress_bar(source: Source) -> "tqdm[NoReturn]":
    """On standard error, and only if that is a terminal."""
    return tqdm(total=source.row_count, unit=" pairs", unit_scale=True, disable=None, leave=False)


@contextlib.contextmanager
def _all_or_nothing(output: Path | BinaryIO) -> Iterator[BinaryIO]:
    if not isinstance(output, Path):
        with tempfile.TemporaryFile() as file:
            yield file
            file.seek(0)
            shutil.copyfileobj(file, output)
        output.flush()
        return
    try:
        with replacing(output) as file:
            yield file
    except OSError as error:
        raise InputError(f"cannot write {output}: {error.strerror}") from error
