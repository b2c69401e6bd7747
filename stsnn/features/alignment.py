"""KLUE's alignment: each word is linked to its most similar word in the other text."""

import torch
from torch import Tensor

from stsnn.features.base import MatrixFeature, PairBatch, Side, best_matches, by_id


class Alignment(MatrixFeature):
    """The mean best match of the shorter text's words, and of the longer text's.

    Words count by their weight in the table. When lengths tie, both values are the mean of the two.
    """

    def __init__(self, table: str, measure: str = "similarity") -> None:
        names = ["alignment_short", "alignment_long"]
        super().__init__(names, table, measure)

    def forward(self, batch: PairBatch) -> Tensor:
        weights = batch.entries[self.table].weights
        left_best, right_best = best_matches(batch, self.matrix)
        left = _weighted_mean(left_best, batch.left, weights)
        right = _weighted_mean(right_best, batch.right, weights)
        right_is_shorter = (
            (batch.left.lengths - batch.right.lengths).sign().to(left) + 1
        ) / 2  # ½ on a tie
        return torch.stack(
            [torch.lerp(left, right, right_is_shorter), torch.lerp(right, left, right_is_shorter)],
            1,
        )


def _weighted_mean(values: Tensor, side: Side, weight_by_id: Tensor) -> Tensor:
    weights = by_id(weight_by_id, side.ids)
    return (values * weights).sum(0) / weights.sum(0).clamp(min=1e-12)
