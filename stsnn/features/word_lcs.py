"""The longest common subsequence of words, with each match counted by its similarity."""

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.features import smooth
from stsnn.features.base import MatrixFeature, PairBatch, mean_of_both


class WordLcs(MatrixFeature):
    """The best order-keeping alignment's total similarity, as a share of each text, averaged."""

    def __init__(self, table: str, measure: str = "similarity") -> None:
        super().__init__(["word_lcs"], table, measure)

    def forward(self, batch: PairBatch) -> Tensor:
        mask = batch.left.mask.unsqueeze(1) & batch.right.mask
        total = best_alignment(batch.similarities[self.matrix], mask, batch.temperature)
        return mean_of_both(total, batch.left.lengths, total, batch.right.lengths).unsqueeze(1)


def best_alignment(similarity: Tensor, mask: Tensor, temperature: float) -> Tensor:
    """(left words, right words, pairs) to (pairs,).

    Above temperature 0 it is the log-sum-exp over every alignment, the empty one included, and so
    somewhat more than the best.
    """
    impossible = -1e4
    # (right words, pairs): over the alignments so far whose last match is at or before this word
    ended = torch.full_like(similarity[0], impossible)
    empty = torch.zeros_like(ended)
    for row in similarity.masked_fill(~mask, impossible).unbind(0):
        before = functional.pad(smooth.larger(ended, empty, temperature), [0, 0, 1, 0])[:-1]
        ended = smooth.larger(ended, smooth.running_maximum(before + row, temperature), temperature)
    return smooth.larger(ended[-1], empty[-1], temperature)
