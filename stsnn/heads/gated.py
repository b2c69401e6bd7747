"""Heads that choose one of several heads for each pair."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from stsnn.heads.base import Head, HeadInput, LinearPart
from stsnn.heads.linear import LinearHead
from stsnn.stored import Trainable, merge_trainable


class LengthGatedHead(Head):
    """A linear head for each band of lengths: up to each of `bounds`, and beyond the last."""

    def __init__(self, feature_count: int, bounds: Sequence[float] = (10, 20, 30)) -> None:
        super().__init__()
        if not bounds or list(bounds) != sorted(set(bounds)):
            raise ValueError(f"bounds must be one or more rising lengths, not {bounds}")
        # Lengths come in halves, so no length lies on an edge and a smooth gate has a limit.
        edges = torch.tensor(bounds, dtype=torch.float32) + 0.25
        self.edges = nn.Parameter(edges, requires_grad=False)
        self.bands = nn.ModuleList(LinearHead(feature_count) for _ in range(len(bounds) + 1))

    def forward(self, inputs: HeadInput) -> Tensor:
        scores = torch.stack([band(inputs) for band in self.bands])  # (bands, pairs)
        past = inputs.lengths - self.edges.sort()[0].unsqueeze(1)  # (edges, pairs), in words
        beyond = (past > 0).to(scores.dtype)
        if inputs.temperature > 0:
            # 0.05 is a mild temperature for similarities, as one word is for lengths.
            beyond = torch.sigmoid(past / (20 * inputs.temperature))
        shares = functional.pad(beyond, [0, 0, 1, 0], value=1.0) - functional.pad(
            beyond, [0, 0, 0, 1]
        )
        return (shares * scores).sum(0)

    def trainable(self) -> Trainable:
        bands: Any = self.bands
        return merge_trainable(
            [{"length_gate": [self.edges]}, *(band.trainable() for band in bands)]
        )

    def linear_parts(self, inputs: HeadInput) -> list[LinearPart]:
        """A band learns from all pairs up to its bound."""
        edges = [*sorted(self.edges.tolist()), math.inf]
        return [
            LinearPart(band, inputs.features, inputs.lengths <= edge)
            for band, edge in zip(self.bands, edges, strict=True)
        ]

    def terms(self, inputs: HeadInput) -> tuple[Tensor, Tensor]:
        band = (inputs.lengths > self.edges.unsqueeze(1)).sum(0)
        return _chosen_terms(list(self.bands), band, inputs)


class PerDomainHead(Head):
    """A head for each named domain, and a fallback for pairs that are given none."""

    def __init__(self, heads: dict[str, Head], fallback: Head) -> None:
        super().__init__()
        self.domains = list(heads)
        self.heads: Any = nn.ModuleList(heads.values())
        self.fallback = fallback

    def forward(self, inputs: HeadInput) -> Tensor:
        scores = torch.stack([self.fallback(inputs)] + [head(inputs) for head in self.heads])
        return scores.gather(0, (inputs.domains + 1).unsqueeze(0))[0]

    def by_domain(self) -> dict[str | None, Head]:
        return {None: self.fallback} | dict(zip(self.domains, self.heads, strict=True))

    def trainable(self) -> Trainable:
        return merge_trainable(head.trainable() for head in [*self.heads, self.fallback])

    def linear_parts(self, inputs: HeadInput) -> list[LinearPart]:
        return [
            part._replace(learns=part.learns & (inputs.domains == domain))
            for domain, head in enumerate([self.fallback, *self.heads], -1)
            for part in head.linear_parts(inputs)
        ]

    def terms(self, inputs: HeadInput) -> tuple[Tensor, Tensor]:
        return _chosen_terms([self.fallback, *self.heads], inputs.domains + 1, inputs)


def _chosen_terms(heads: list[Any], choice: Tensor, inputs: HeadInput) -> tuple[Tensor, Tensor]:
    bases, terms = zip(*(head.terms(inputs) for head in heads), strict=True)
    pairs = torch.arange(len(choice), device=choice.device)
    return torch.stack(bases)[choice, pairs], torch.stack(terms)[choice, pairs]
