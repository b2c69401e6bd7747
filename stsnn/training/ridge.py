"""Fine-tuning by ridge, shrunk toward the current weights.

It works on moments, which add up over chunks and folds, so the rows need not be kept.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

from stsnn.errors import InputError
from stsnn.heads.base import Head, HeadInput
from stsnn.training.labelled import MIN_PAIRS, TooFewPairsError

FOLDS = 5
# Strongest first, to win a tie
_ALPHAS = torch.logspace(4, -2, 13, dtype=torch.float64, device="cpu")


@torch.no_grad()
def tune_ridge(
    head: Head, chunks: Iterable[tuple[HeadInput, Tensor, Tensor]], alpha: float | None, seed: int
) -> None:
    """Minimise squared error plus `alpha` times the squared change of the weights, bias aside.

    `chunks` are as from `Labelled.head_inputs`. Without `alpha`, each linear part of the head takes
    the one that cross-validates best. A part with too few rows stays as it is.
    """
    generator = torch.Generator().manual_seed(seed)
    # Ridge on the residuals gives the change of the weights.
    moments: dict[torch.nn.Module, Tensor] = {}
    for inputs, labels, counts in chunks:
        folds = random_folds(len(labels), generator).to(labels.device)
        for layer, seen, learns in head.linear_parts(inputs):
            weight, bias = (layer.get_parameter(name).double() for name in ("weight", "bias"))
            residuals = labels - (seen.double() @ weight + bias)
            rows = learns & counts
            sums = fold_moments(seen[rows], residuals[rows], folds[rows])
            moments[layer] = moments.get(layer, 0) + sums

    fitted = {layer: sums for layer, sums in moments.items() if sums[:, 0, 0].sum() >= MIN_PAIRS}
    if not fitted:
        raise TooFewPairsError
    for layer, sums in fitted.items():
        chosen = _ALPHAS[cross_validate(sums, _ALPHAS).argmin()] if alpha is None else alpha
        change = solve_moments(sums.sum(0), chosen)
        for name, step in (("bias", change[0]), ("weight", change[1:])):
            layer.get_parameter(name).add_(step.to(layer.get_parameter(name)))


def moments_of(features: Tensor, labels: Tensor) -> Tensor:
    """(features + 2, features + 2): sums of products of 1, the features and the label."""
    labels = labels.double()
    rows = torch.column_stack([torch.ones_like(labels), features.double(), labels])
    return rows.T @ rows


def solve_moments(moments: Tensor, alpha: Tensor | float) -> Tensor:
    """The bias, then the weights. Leading axes broadcast."""
    penalised = moments.new_ones(moments.size(-1) - 1)
    penalised[0] = 1e-12  # not 0, for a fold that holds every row
    alpha = torch.as_tensor(alpha, dtype=moments.dtype, device=moments.device)
    system = moments[..., :-1, :-1] + alpha[..., None, None] * penalised.diag()
    if torch.linalg.cholesky_ex(system).info.any():  # singular, to within rounding
        raise InputError(f"alpha {alpha.min():g} is too small to settle the weights; raise it")
    solution: Tensor = torch.linalg.solve(
        system, moments[..., :-1, -1:].expand(*system.shape[:-1], 1)
    )
    return solution.squeeze(-1)


def random_folds(rows: int, generator: torch.Generator) -> Tensor:
    """(rows,): each row's fold."""
    return torch.randperm(rows, generator=generator) % FOLDS


def fold_moments(features: Tensor, labels: Tensor, folds: Tensor) -> Tensor:
    """(folds, features + 2, features + 2), on the CPU."""
    members = (folds.to(labels.device) == fold for fold in range(FOLDS))
    return torch.stack([moments_of(features[rows], labels[rows]) for rows in members]).cpu()


def cross_validate(moments: Tensor, alphas: Tensor) -> Tensor:
    """(alphas,): the mean squared error of each row under the fit that did not see its fold."""
    # (alphas, folds, features + 1)
    solutions = solve_moments(moments.sum(0) - moments, alphas.unsqueeze(1))
    misses = torch.nn.functional.pad(solutions, [0, 1], value=-1.0)
    return torch.einsum("afi,fij,afj->a", misses, moments, misses) / moments[:, 0, 0].sum()
