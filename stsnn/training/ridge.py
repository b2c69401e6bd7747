"""Ridge regression from zero weights, for building a model."""

import dataclasses
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor

from stsnn.errors import InputError
from stsnn.heads.base import Head, HeadInput
from stsnn.heads.gated import PerDomainHead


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
    if isinstance(head, PerDomainHead):
        fit_ridge(head.fallback, examples, alpha)
        for domain, domain_head in zip(head.domains, head.heads, strict=True):
            if by_domain is None or domain not in by_domain:
                raise InputError(f"there are no labelled pairs for domain {domain!r}")
            fit_ridge(domain_head, by_domain[domain], alpha)
        return
    for layer, inputs, learns in head.linear_parts(examples.inputs()):
        rows = learns | (learns.sum() < 5 * inputs.size(1))  # all pairs, if its own are too few
        weight, bias = solve_ridge(inputs[rows], examples.labels[rows], alpha)
        layer.load_state_dict({"weight": weight, "bias": bias}, strict=False)


def solve_ridge(features: Tensor, labels: Tensor, alpha: float) -> tuple[Tensor, Tensor]:
    """The weights, (features,), and the bias, in float64."""
    features, labels = features.double(), labels.double()
    mean = features.mean(0)
    centred = features - mean
    penalty = alpha * torch.eye(features.size(1), dtype=torch.float64, device=features.device)
    weight: Tensor = torch.linalg.solve(centred.T @ centred + penalty, centred.T @ labels)
    return weight, labels.mean() - mean @ weight
