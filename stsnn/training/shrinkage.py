"""Fine-tuning by ridge: shrunk toward the current weights, and fed a chunk at a time."""

from collections.abc import Iterable

import torch
from torch import Tensor

from stsnn.errors import InputError
from stsnn.heads.base import Head, HeadInput
from stsnn.training.labelled import MIN_PAIRS

_FOLDS = 5
_ALPHAS = torch.logspace(4, -2, 13, dtype=torch.float64)  # strongest first, to win a tie


class TooFewPairsError(InputError):
    """No part of the head has enough rows to learn from."""


@torch.no_grad()
def tune_ridge(
    head: Head, chunks: Iterable[tuple[HeadInput, Tensor, Tensor]], alpha: float | None, seed: int
) -> None:
    """Minimise squared error plus `alpha` times the squared change of the weights, bias aside.

    `chunks` are as from `Labelled.head_inputs`. Without `alpha`, each linear part of the head takes
    the one that cross-validates best. A part with too few rows stays as it is.
    """
    generator = torch.Generator().manual_seed(seed)
    # By layer, (folds, inputs + 2, inputs + 2): sums of products of 1, the inputs and the residual
    moments: dict[torch.nn.Module, Tensor] = {}
    for inputs, labels, counts in chunks:
        folds = (torch.randperm(len(labels), generator=generator) % _FOLDS).to(labels.device)
        for layer, seen, learns in head.linear_parts(inputs):
            weight, bias = (layer.get_parameter(name).double() for name in ("weight", "bias"))
            residuals = labels - (seen.double() @ weight + bias)
            rows = torch.column_stack([torch.ones_like(residuals), seen, residuals])
            by_fold = (rows[learns & counts & (folds == fold)] for fold in range(_FOLDS))
            moments[layer] = (
                moments.get(layer, 0) + torch.stack([part.T @ part for part in by_fold]).cpu()
            )

    fitted = {layer: sums for layer, sums in moments.items() if sums[:, 0, 0].sum() >= MIN_PAIRS}
    if not fitted:
        raise TooFewPairsError(
            f"no domain has {MIN_PAIRS} pairs whose texts are neither identical nor empty"
        )
    for layer, sums in fitted.items():
        change = _solve(
            sums.sum(0), _cross_validated(sums) if alpha is None else torch.tensor(alpha)
        )
        for name, step in (("bias", change[0]), ("weight", change[1:])):
            layer.get_parameter(name).add_(step.to(layer.get_parameter(name)))


def _solve(moments: Tensor, alpha: Tensor) -> Tensor:
    """The change of the bias, then of the weights. Leading axes broadcast."""
    penalised = torch.ones(moments.size(-1) - 1, dtype=torch.float64)
    penalised[0] = 1e-12  # not 0, for a fold that holds every row
    system = moments[..., :-1, :-1] + alpha[..., None, None] * penalised.diag()
    change: Tensor = torch.linalg.solve(
        system, moments[..., :-1, -1:].expand(*system.shape[:-1], 1)
    )
    return change.squeeze(-1)


def _cross_validated(moments: Tensor) -> Tensor:
    changes = _solve(moments.sum(0) - moments, _ALPHAS.unsqueeze(1))  # (alphas, folds, inputs + 1)
    misses = torch.nn.functional.pad(changes, [0, 1], value=-1.0)
    return _ALPHAS[torch.einsum("afi,fij,afj->a", misses, moments, misses).argmin()]
