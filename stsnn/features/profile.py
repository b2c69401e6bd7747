"""How well, and how evenly, each text's words are matched in the other."""

import torch
from torch import Tensor

from stsnn.features.base import Feature, MatrixFeature, PairBatch, best_matches, by_id


class MatchProfile(MatrixFeature):
    """A soft histogram of the words' best matches, and the weight that is left unmatched.

    `matched_above_N` is the share of the word weight whose best match is above N percent, rising
    from 0 to 1 since the level below. `unmatched_less` and `unmatched_more` are the two texts'
    sums of weight times (1 - best match), each as u / (u + unmatched_scale), the smaller first.
    """

    def __init__(
        self, table: str, measure: str = "similarity", levels: int = 5, unmatched_scale: float = 2.0
    ) -> None:
        if levels not in range(1, 101) or not unmatched_scale > 0:
            raise ValueError("levels must be from 1 to 100, and unmatched_scale positive")
        names = [f"matched_above_{100 * (level + 1) // levels}" for level in range(levels)]
        super().__init__([*names, "unmatched_less", "unmatched_more"], table, measure)
        self.levels, self.unmatched_scale = levels, float(unmatched_scale)

    def forward(self, batch: PairBatch) -> Tensor:
        weights = batch.entries[self.table].weights
        left_best, right_best = best_matches(batch, self.matrix)
        left_shares, left = _profile(left_best, by_id(weights, batch.left.ids), self.levels)
        right_shares, right = _profile(right_best, by_id(weights, batch.right.ids), self.levels)
        unmatched = torch.stack([torch.minimum(left, right), torch.maximum(left, right)])
        return torch.cat(
            [(left_shares + right_shares) / 2, unmatched / (unmatched + self.unmatched_scale)]
        ).t()


class Lengths(Feature):
    """The shorter and the longer text's number of words n, each as n / (n + scale)."""

    def __init__(self, scale: float = 10.0) -> None:
        if not scale > 0:
            raise ValueError(f"scale must be positive, not {scale}")
        super().__init__(["length_short", "length_long"])
        self.scale = float(scale)

    def forward(self, batch: PairBatch) -> Tensor:
        left, right = batch.left.lengths, batch.right.lengths
        lengths = torch.stack([torch.minimum(left, right), torch.maximum(left, right)], 1)
        return lengths / (lengths.float() + self.scale)


def _profile(best: Tensor, weights: Tensor, levels: int) -> tuple[Tensor, Tensor]:
    """(words, pairs) each, to the shares, (levels, pairs), and the unmatched weight, (pairs,)."""
    steps = torch.arange(levels, device=best.device).view(levels, 1, 1)
    above = ((levels * best - steps).clamp(0.0, 1.0) * weights).sum(1)
    total = weights.sum(0)
    return (above / total.clamp(min=1e-12)).clamp(max=1.0), (weights * (1 - best)).sum(0)
