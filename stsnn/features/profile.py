"""How well, and how evenly, each text's words are matched in the other."""

import torch
from torch import Tensor

from stsnn.features.base import Feature, MatrixFeature, PairBatch, best_matches, by_id


class MatchProfile(MatrixFeature):
    """A soft histogram of the words' best matches, and the weight that is left unmatched.

    `matched_above_N` is the share of the word weight whose best match is above N percent, rising
    from 0 to 1 over the 20 points up to N. `unmatched_less` and `unmatched_more` are the two texts'
    sums of weight times (1 - best match), each as u / (u + 2), the smaller first.
    """

    def __init__(self, table: str, measure: str = "similarity") -> None:
        levels = [f"matched_above_{level}" for level in (20, 40, 60, 80, 100)]
        super().__init__([*levels, "unmatched_less", "unmatched_more"], table, measure)

    def forward(self, batch: PairBatch) -> Tensor:
        weights = batch.entries[self.table].weights
        left_best, right_best = best_matches(batch, self.matrix)
        left_shares, left = _profile(left_best, by_id(weights, batch.left.ids))
        right_shares, right = _profile(right_best, by_id(weights, batch.right.ids))
        unmatched = torch.stack([torch.minimum(left, right), torch.maximum(left, right)])
        return torch.cat([(left_shares + right_shares) / 2, unmatched / (unmatched + 2)]).t()


class Lengths(Feature):
    """The shorter and the longer text's number of words n, each as n / (n + 10)."""

    def __init__(self) -> None:
        super().__init__(["length_short", "length_long"])

    def forward(self, batch: PairBatch) -> Tensor:
        left, right = batch.left.lengths, batch.right.lengths
        lengths = torch.stack([torch.minimum(left, right), torch.maximum(left, right)], 1)
        return lengths / (lengths + 10)


def _profile(best: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
    """(words, pairs) each, to the shares, (levels, pairs), and the unmatched weight, (pairs,)."""
    steps = torch.arange(5, device=best.device).view(5, 1, 1)
    above = ((5 * best - steps).clamp(0.0, 1.0) * weights).sum(1)
    total = weights.sum(0)
    return (above / total.clamp(min=1e-12)).clamp(max=1.0), (weights * (1 - best)).sum(0)
