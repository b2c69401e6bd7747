"""Fine-tuning a copy of a model."""

import copy
import dataclasses
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from stsnn.errors import InputError
from stsnn.model.similarity import SimilarityModel
from stsnn.model.torch_state import plain_torch
from stsnn.runtime.engine import Rows
from stsnn.storage.checkpoint import Checkpoint
from stsnn.training.comparison import Fit, compare_and_shrink, stay_low
from stsnn.training.fusion import FusionFit
from stsnn.training.labelled import Labelled, as_seed
from stsnn.training.report import FitReport
from stsnn.training.ridge import tune_ridge
from stsnn.training.targets import Targets

Tune = Callable[[SimilarityModel, Labelled], None]

_FOLDS = {"ridge": 5, "gradient": 2}  # fits that hold rows out
_MORE_ANCHORS = 1000  # unrelated ones, for a second try


@plain_torch()
def fine_tune(
    checkpoint: Checkpoint,
    labelled: Labelled,
    method: str,
    alpha: float | None,
    seed: int,
    options: dict[str, Any],
) -> tuple[Checkpoint, FitReport]:
    if method not in _FOLDS:
        raise InputError(f"the method is ridge or gradient, not {method!r}")
    if alpha is not None and not 0 < alpha <= sys.float_info.max:
        raise InputError(f"alpha must be positive and finite, not {alpha!r}")
    seed = as_seed(seed)
    tune = _ridge(alpha, seed, options) if method == "ridge" else _gradient(alpha, seed, options)
    parent, targets = checkpoint.model, Targets.of(checkpoint.model, labelled)

    def trained(rows: Rows) -> Checkpoint:
        copied = copy_for_tuning(checkpoint, method)
        tune(copied.model, targets.for_rows(rows))
        return ready_to_score(copied)

    every_row = np.arange(len(labelled))
    tuned = trained(every_row)
    if len(labelled) < _MORE_ANCHORS and not stay_low(targets.unrelated, tuned.model):
        # More anchors hold those pairs down at less cost to the labels than shrinking would.
        targets = Targets.of(parent, targets.labelled, _MORE_ANCHORS)
        tuned = trained(every_row)
    fusion = FusionFit(checkpoint.fusion, parent, labelled)
    report = compare_and_shrink(
        parent,
        Fit(parent, tuned.model),
        targets,
        lambda rows: Fit(parent, trained(rows).model),
        _FOLDS[method],
        seed,
        fusion,
    )
    return dataclasses.replace(tuned, fusion=fusion.stored), report


def _ridge(alpha: float | None, seed: int, options: dict[str, Any]) -> Tune:
    if options:
        raise InputError(f"{', '.join(options)}: not for ridge; the method must be gradient")
    return lambda model, rows: tune_ridge(model.head, rows.head_inputs(model), alpha, seed)


def _gradient(alpha: float | None, seed: int, options: dict[str, Any]) -> Tune:
    # Lightning is slow to import.
    from stsnn.training.gradient import GradientOptions, tune_gradient

    known = [field.name for field in dataclasses.fields(GradientOptions)]
    if unknown := set(options) - set(known):
        raise InputError(
            f"unknown option {', '.join(sorted(unknown))}; there are {', '.join(known)}"
        )
    return lambda model, rows: tune_gradient(model, rows, alpha, seed, GradientOptions(**options))


def copy_for_tuning(checkpoint: Checkpoint, method: str) -> Checkpoint:
    tuned = copy_of(checkpoint)
    tuned.sources.setdefault("head", []).append(
        {"name": f"fine-tuned by {method}", "terms": "not stated"}
    )
    return tuned


@plain_torch()
def copy_of(checkpoint: Checkpoint) -> Checkpoint:
    annotator = checkpoint.model.annotator
    shared = [] if annotator is None else annotator.shared()
    return copy.deepcopy(checkpoint, {id(item): item for item in shared})


def ready_to_score(checkpoint: Checkpoint) -> Checkpoint:
    """As a loaded model is: without gradients held, and with its tables frozen."""
    model = checkpoint.model.eval()
    model.zero_grad()
    model.requires_grad_(False).head.requires_grad_()
    for edges in model.head.trainable().get("length_gate", []):
        edges.requires_grad_(False)
    return checkpoint
