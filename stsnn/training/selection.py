"""Backward wrapper feature selection."""

import torch
from torch import Tensor

from stsnn.training.ridge import Examples, solve_ridge


def held_out_predictions(features: Tensor, labels: Tensor, alpha: float, folds: int = 5) -> Tensor:
    """Each row's prediction by a ridge fit that did not see it. Folds are random, and fixed."""
    fold = torch.randperm(len(labels), generator=torch.Generator().manual_seed(0)) % folds
    predictions = torch.empty_like(labels, dtype=torch.float64)
    for held_out in (fold == number for number in range(folds)):
        weight, bias = solve_ridge(features[~held_out], labels[~held_out], alpha)
        predictions[held_out] = features[held_out].double() @ weight + bias
    return predictions


def select_backward(examples: Examples, alpha: float, tolerance: float = 1e-3) -> list[int]:
    """The columns that remain after dropping, one at a time, the column that is missed least.

    Dropping stops before the cross-validated squared error of a linear fit exceeds the lowest seen
    by more than `tolerance`, as a share of it.
    """

    def error(columns: list[int]) -> float:
        predictions = held_out_predictions(examples.features[:, columns], examples.labels, alpha)
        return float((predictions - examples.labels).square().mean())

    kept = list(range(examples.features.size(1)))
    lowest = error(kept)
    while len(kept) > 1:
        candidates = [[column for column in kept if column != dropped] for dropped in kept]
        least, columns = min((error(columns), columns) for columns in candidates)
        if least > lowest * (1 + tolerance):
            break
        kept, lowest = columns, min(lowest, least)
    return kept
