"""Heads that choose one of several heads for each pair."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from stsnn.heads.base import HeadInput
from stsnn.heads.linear import LinearHead


class LengthGatedHead(nn.Module):
    """A linear head for each band of lengths: up to each of `bounds`, and beyond the last."""

    bounds: Tensor

    def __init__(self, feature_count: int, bounds: Sequence[float] = (10, 20, 30)) -> None:
        super().__init__()
        if not bounds or list(bounds) != sorted(set(bounds)):
            raise ValueError(f"bounds must be one or more rising lengths, not {bounds}")
        self.register_buffer("bounds", torch.tensor(bounds, dtype=torch.float32), persistent=False)
        self.bands = nn.ModuleList(LinearHead(feature_count) for _ in range(len(bounds) + 1))

    def forward(self, inputs: HeadInput) -> Tensor:
        scores = torch.stack([band(inputs) for band in self.bands])  # (bands, pairs)
        return scores.gather(0, torch.bucketize(inputs.lengths, self.bounds).unsqueeze(0))[0]


class PerDomainHead(nn.Module):
    """A head for each named domain, and a fallback for pairs that are given none."""

    def __init__(self, heads: dict[str, nn.Module], fallback: nn.Module) -> None:
        super().__init__()
        self.domains = list(heads)
        self.heads = nn.ModuleList(heads.values())
        self.fallback = fallback

    def forward(self, inputs: HeadInput) -> Tensor:
        scores = torch.stack([self.fallback(inputs)] + [head(inputs) for head in self.heads])
        return scores.gather(0, (inputs.domains + 1).unsqueeze(0))[0]
