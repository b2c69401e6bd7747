"""Fine-tuning by ridge: shrunk toward the current weights, and fed a chunk at a time."""

from collections.abc import Iterable

import torch
from torch import Tensor

from stsnn.heads.base import Head, HeadInput
from stsnn.training.labelled import MIN_PAIRS, TooFewPairsError
from stsnn.training.ridge import cross_validate, fold_moments, random_folds, solve_moments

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
