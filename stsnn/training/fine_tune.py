"""Fine-tuning a copy of a model."""

import copy
import dataclasses
import sys
from typing import Any

from stsnn.errors import InputError
from stsnn.model.torch_state import plain_torch
from stsnn.storage.checkpoint import Checkpoint
from stsnn.training.labelled import Labelled, as_seed
from stsnn.training.shrinkage import tune_ridge


@plain_torch()
def fine_tune(
    checkpoint: Checkpoint,
    labelled: Labelled,
    method: str,
    alpha: float | None,
    seed: int,
    options: dict[str, Any],
) -> Checkpoint:
    if method not in ("ridge", "gradient"):
        raise InputError(f"the method is ridge or gradient, not {method!r}")
    if alpha is not None and not 0 < alpha <= sys.float_info.max:
        raise InputError(f"alpha must be positive and finite, not {alpha!r}")
    seed = as_seed(seed)
    tuned = copy_for_tuning(checkpoint, method)
    if method == "ridge":
        if options:
            raise InputError(f"{', '.join(options)}: not for ridge; the method must be gradient")
        tune_ridge(tuned.model.head, labelled.head_inputs(tuned.model), alpha, seed)
        return tuned

    # Lightning is slow to import.
    from stsnn.training.gradient import GradientOptions, tune_gradient

    known = [field.name for field in dataclasses.fields(GradientOptions)]
    if unknown := set(options) - set(known):
        raise InputError(
            f"unknown option {', '.join(sorted(unknown))}; there are {', '.join(known)}"
        )
    tune_gradient(tuned.model, labelled, alpha, seed, GradientOptions(**options))
    return ready_to_score(tuned)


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
