"""A sum of small networks, each over one feature or a named group of them."""

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from stsnn.heads.base import Head, HeadInput, LinearPart
from stsnn.heads.groups import columns_by_group
from stsnn.stored import Trainable
from stsnn.tables.products import dense


class AdditiveHead(Head):
    """One hidden layer, whose units each see one group, under a linear last layer.

    `groups` maps a name to `features`, and optionally to a `gate`: a feature that multiplies the
    group's output. A feature in no group has a network of its own. A group gives 0 when its
    features are 0, or its gate is.
    """

    sees: Tensor  # (features, units): the unit belongs to a group with that feature
    gates: Tensor  # (groups,): 1 + the gate's column, or 0

    def __init__(
        self,
        feature_names: Sequence[str],
        groups: Mapping[str, Mapping[str, Any]] | None = None,
        units: int = 6,
    ) -> None:
        super().__init__()
        if not isinstance(units, int) or units < 1:
            raise ValueError(f"units must be 1 or more, not {units!r}")
        columns = columns_by_group(list(feature_names), groups or {})
        self.group_names, self.units = list(columns), units
        sees = torch.zeros(len(feature_names), len(columns), dtype=torch.float32)
        for group, (own, _) in enumerate(columns.values()):
            sees[own, group] = 1
        self.register_buffer("sees", sees.repeat_interleave(units, 1), persistent=False)
        gates = torch.tensor([gate + 1 for _, gate in columns.values()])
        self.register_buffer("gates", gates, persistent=False)

        # A fixed start with each unit bending within its features' range, which suits ridge too.
        generator = torch.Generator().manual_seed(0)
        slopes = torch.randn(self.sees.shape, generator=generator, dtype=torch.float32) * self.sees
        slopes *= 3 / slopes.norm(dim=0)
        bends = torch.rand(self.sees.shape, generator=generator, dtype=torch.float32)
        self.slopes = nn.Parameter(slopes)
        self.shifts = nn.Parameter(-(slopes * bends).sum(0))
        self.weight = nn.Parameter(torch.zeros(self.sees.size(1), dtype=torch.float32))
        self.bias = nn.Parameter(torch.zeros((), dtype=torch.float32))

    def forward(self, inputs: HeadInput) -> Tensor:
        return (self._hidden(inputs.features) * self.weight).sum(1) + self.bias

    def trainable(self) -> Trainable:
        return {"networks": [self.slopes, self.shifts], "head": [self.weight, self.bias]}

    def linear_parts(self, inputs: HeadInput) -> list[LinearPart]:
        everything = torch.ones_like(inputs.lengths, dtype=torch.bool)
        return [LinearPart(self, self._hidden(inputs.features), everything)]

    def terms(self, inputs: HeadInput) -> tuple[Tensor, Tensor]:
        by_unit = self._hidden(inputs.features) * self.weight
        return self.bias.expand(len(by_unit)), by_unit.unflatten(1, (-1, self.units)).sum(2)

    def term_names(self, feature_names: Sequence[str]) -> list[str]:
        return list(self.group_names)

    def _hidden(self, features: Tensor) -> Tensor:
        """(pairs, units)."""
        sums = dense(features, (self.slopes * self.sees).to(features), self.shifts.to(features))
        hidden = sums.tanh_() - self.shifts.tanh()
        gates = nn.functional.pad(features, [1, 0], value=1.0).index_select(1, self.gates)
        by_group = hidden.view(gates.size(0), gates.size(1), self.units)
        return (by_group * gates.unsqueeze(2)).flatten(1)
