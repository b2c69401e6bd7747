"""Ridge regression: the solver, cross-validation, and fitting a new head.

Both work on moments, which add up over chunks and folds, so the rows need not be kept.
"""

import dataclasses
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from stsnn.errors import InputError
from stsnn.heads.base import Head, HeadInput

FOLDS = 5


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
