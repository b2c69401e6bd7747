"""Fine-tuning on files, with a measure of what it gained."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from stsnn.errors import InputError
from stsnn.files.reading import labelled_rows, open_source
from stsnn.files.source import ReadOptions
from stsnn.jobs.evaluate import UsedColumns
from stsnn.runtime.pairs import Pairs
from stsnn.storage.checkpoint import Checkpoint
from stsnn.training.fine_tune import fine_tune
from stsnn.training.labelled import MIN_PAIRS, as_labelled
from stsnn.training.report import FitReport


@dataclasses.dataclass(frozen=True)
class FitResult:
    tuned: Checkpoint  # fitted on all rows
    pairs: int
    left_out: int  # rows without a gold score, and skipped ones
    report: FitReport
    columns: list[UsedColumns]  # for each file


def fit_files(
    checkpoint: Checkpoint,
    inputs: Sequence[tuple[Path, ReadOptions]],
    skip_errors: bool,
    domain: str | None,
    method: str,
    alpha: float | None,
    seed: int,
    options: dict[str, Any],
) -> FitResult:
    label_range = inputs[0][1].label_range
    files, columns = [], []
    for path, reading in inputs:
        bounded = dataclasses.replace(reading, label_range=label_range or (0, 5))
        with open_source(path, bounded) as source:
            files.append(labelled_rows(source, skip_errors))
            columns.append(UsedColumns.of(source))
    pairs, labels, left_out = zip(*files, strict=True)
    if (count := sum(map(len, labels))) < 2 * MIN_PAIRS:
        raise InputError(
            f"fitting and measuring need {2 * MIN_PAIRS} labelled pairs or more, not {count}"
        )
    whole = as_labelled(
        checkpoint.model, Pairs.join(pairs), np.concatenate(labels), domain, label_range
    )
    tuned, report = fine_tune(checkpoint, whole, method, alpha, seed, options)
    return FitResult(tuned, len(whole), sum(left_out), report, columns)
