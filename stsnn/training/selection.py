"""Backward wrapper feature selection."""

import torch

from stsnn.training.ridge import Examples, cross_validate, fold_moments, random_folds


def select_backward(examples: Examples, alpha: float, tolerance: float = 1e-3) -> list[int]:
    """The columns that remain after dropping, one at a time, the column that is missed least.

    Dropping stops before the cross-validated squared error of a linear fit exceeds the lowest seen
    by more than `tolerance`, as a share of it.
    """
    folds = random_folds(len(examples), torch.Generator().manual_seed(0))
    moments = fold_moments(examples.features, examples.labels, folds)
    alphas = torch.tensor([alpha], dtype=torch.float64)

    def error(columns: list[int]) -> float:
        axes = [0, *(column + 1 for column in columns), -1]
        return float(cross_validate(moments[:, axes][:, :, axes], alphas))

    kept = list(range(examples.features.size(1)))
    lowest = error(kept)
    while len(kept) > 1:
        candidates = [[column for column in kept if column != dropped] for dropped in kept]
        least, columns = min((error(columns), columns) for columns in candidates)
        if least > lowest * (1 + tolerance):
            break
        kept, lowest = columns, min(lowest, least)
    return kept
