"""A weighted sum of the features."""

import torch
from torch import Tensor, nn

from stsnn.heads.base import Head, HeadInput, LinearPart
from stsnn.stored import Trainable


class LinearHead(Head):
    def __init__(self, feature_count: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(feature_count, dtype=torch.float32))
        self.bias = nn.Parameter(torch.zeros((), dtype=torch.float32))

    def forward(self, inputs: HeadInput) -> Tensor:
        # Not a matrix product, which autocast or TF32 would run at low precision.
        return (inputs.features * self.weight).sum(1) + self.bias

    def trainable(self) -> Trainable:
        return {"head": [self.weight, self.bias]}

    def linear_parts(self, inputs: HeadInput) -> list[LinearPart]:
        return [
            LinearPart(self, inputs.features, torch.ones_like(inputs.lengths, dtype=torch.bool))
        ]

    def terms(self, inputs: HeadInput) -> tuple[Tensor, Tensor]:
        return self.bias.expand(len(inputs.features)), inputs.features * self.weight
