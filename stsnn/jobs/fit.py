"""Fine-tuning on files, with a measure of what it gained."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stsnn.errors import InputError
from stsnn.evaluation.metrics import Metrics, best_threshold, measure
from stsnn.files.reading import labelled_rows, open_source
from stsnn.files.source import ReadOptions
from stsnn.jobs.evaluate import UsedColumns
from stsnn.runtime.pairs import Pairs
from stsnn.runtime.tensor_engine import tensor_runner
from stsnn.storage.checkpoint import Checkpoint
from stsnn.training.fine_tune import fine_tune
from stsnn.training.labelled import MIN_PAIRS, Labelled, as_labelled

_HELD_OUT = 0.2


@dataclasses.dataclass(frozen=True)
class FitResult:
    tuned: Checkpoint  # fitted on all rows
    pairs: int
    left_out: int  # rows without a gold score, and skipped ones
    before: Metrics  # on the held-out rows
    after: Metrics  # on the same, by a fit on the others
    threshold: tuple[float, float] | None  # for labels of two values: a cut, and held-out accuracy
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
    train, held_out = whole.split(_HELD_OUT, seed)
    trial, tuned = (
        fine_tune(checkpoint, rows, method, alpha, seed, options) for rows in (train, whole)
    )

    def scores(by: Checkpoint, rows: Labelled) -> NDArray[np.float32]:
        return tensor_runner(by.model).scores(rows.pairs, None, domain)

    threshold, top = None, whole.labels.max()
    if len(np.unique(whole.labels)) == 2:
        cut = best_threshold(scores(trial, train), train.labels == top)
        accuracy = float(np.mean((scores(trial, held_out) >= cut) == (held_out.labels == top)))
        threshold = best_threshold(scores(tuned, whole), whole.labels == top), accuracy
    before, after = (measure(scores(by, held_out), held_out.labels) for by in (checkpoint, trial))
    return FitResult(tuned, len(whole), sum(left_out), before, after, threshold, columns)
