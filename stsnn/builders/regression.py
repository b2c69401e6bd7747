"""Fitting a new head by ridge, and choosing its features."""

import dataclasses
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from stsnn.errors import InputError
from stsnn.heads.base import Head, HeadInput
from stsnn.training.ridge import (
    cross_validate,
    fold_moments,
    moments_of,
    random_folds,
    solve_moments,
)


@dataclasses.dataclass(frozen=True)
class Examples:
    """Labelled pairs, as a head sees them."""

    features: Tensor  # (pairs, features)
    lengths: Tensor  # (pairs,)
    labels: Tensor  # (pairs,)

    def __len__(self) -> int:
        return len(self.labels)

    @classmethod
    def join(cls, groups: Sequence["Examples"]) -> "Examples":
        fields = (field.name for field in dataclasses.fields(cls))
        return cls(*(torch.cat([getattr(group, name) for group in groups]) for name in fields))

    def rows(self, chosen: Tensor) -> "Examples":
        return Examples(self.features[chosen], self.lengths[chosen], self.labels[chosen])

    def columns(self, chosen: Sequence[int]) -> "Examples":
        return Examples(self.features[:, list(chosen)], self.lengths, self.labels)

    def inputs(self, domain: int = -1) -> HeadInput:
        return HeadInput(self.features, self.lengths, torch.full_like(self.lengths, domain).long())


@torch.no_grad()
def fit_ridge(
    head: Head,
    examples: Examples,
    alpha: float,
    by_domain: Mapping[str, Examples] | None = None,
) -> None:
    """Set `head` to minimise squared error plus `alpha` times its squared weights, bias aside.

    A per-domain head fits its fallback on `examples`, and each domain on its entry in `by_domain`.
    """
    for domain, own_head in head.by_domain().items():
        own = examples if domain is None else (by_domain or {}).get(domain)
        if own is None:
            raise InputError(f"there are no labelled pairs for domain {domain!r}")
        for layer, inputs, learns in own_head.linear_parts(own.inputs()):
            rows = learns | (learns.sum() < 5 * inputs.size(1))  # all pairs, if its own are too few
            weight, bias = solve_ridge(inputs[rows], own.labels[rows], alpha)
            layer.load_state_dict({"weight": weight, "bias": bias}, strict=False)


def solve_ridge(features: Tensor, labels: Tensor, alpha: float) -> tuple[Tensor, Tensor]:
    """The weights, (features,), and the bias, in float64."""
    mean = features.double().mean(0)  # centred features keep the system well conditioned
    solution = solve_moments(moments_of(features - mean, labels), alpha)
    return solution[1:], solution[0] - mean @ solution[1:]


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
