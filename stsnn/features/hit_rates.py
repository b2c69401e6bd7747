"""DeepPurple's n-gram hit rates, each the mean of both directions.

Where either text has fewer than n words, order n repeats order n - 1, so that a short text is not
marked down for lacking 4-grams.
"""

import torch
from torch import Tensor

from stsnn.features import ngrams, smooth
from stsnn.features.base import Feature, MatrixFeature, PairBatch, mean_of_both, orders


class HardHitRates(Feature):
    """BLEU's clipped precisions: an n-gram hits at most as often as the other text has it."""

    def __init__(self, max_order: int = 4) -> None:
        super().__init__([f"hard_hit_rate_{order}" for order in orders(max_order)])
        self.max_order = max_order

    def forward(self, batch: PairBatch) -> Tensor:
        same, repeats = batch.same, ngrams.repeats(batch.left.ids)
        hits: list[Tensor] = []
        for _ in range(min(self.max_order, min(same.size(0), same.size(1)))):
            available = ngrams.count(same, 1)  # (left n-grams, pairs): copies on the right
            is_hit = (available > 0) & (ngrams.occurrence(repeats) <= available)
            hits.append(ngrams.count(is_hit, 0))
            same, repeats = ngrams.extend(same), ngrams.extend(repeats)
        return _rates(hits, hits, batch, self.max_order)


class SoftHitRates(MatrixFeature):
    """Each n-gram hits by its similarity to the closest n-gram of the other text.

    Two n-grams are compared by the same method on their words: the mean, over the words of one, of
    the best match in the other. An exact match therefore counts 1.
    """

    def __init__(self, table: str, max_order: int = 4, measure: str = "similarity") -> None:
        names = [f"soft_hit_rate_{order}" for order in orders(max_order)]
        super().__init__(names, table, measure)
        self.max_order = max_order

    def forward(self, batch: PairBatch) -> Tensor:
        similarity = batch.similarities[self.matrix]
        if not self.same_word_scores_1:
            similarity = torch.maximum(similarity, batch.same.float())
        left_mask, right_mask = batch.left.mask, batch.right.mask
        left = _soft_hits(similarity, left_mask, right_mask, self.max_order, batch.temperature)
        right = _soft_hits(
            similarity.transpose(0, 1), right_mask, left_mask, self.max_order, batch.temperature
        )
        return _rates(left, right, batch, self.max_order)


def _soft_hits(
    similarity: Tensor,
    hypothesis_mask: Tensor,
    reference_mask: Tensor,
    max_order: int,
    temperature: float,
) -> list[Tensor]:
    """For each order, the summed hits of the first axis' n-grams: (pairs,)."""
    # (hypothesis words, reference n-grams, pairs): the word's best match in the n-gram. An n-gram
    # that runs into padding needs no mask, as the last whole n-gram holds all of its words.
    best = similarity
    hits: list[Tensor] = []
    for order in range(1, min(max_order, min(similarity.size(0), similarity.size(1))) + 1):
        if temperature > 0:
            windows = similarity.unfold(1, order, 1)
            best = smooth.maximum(windows, reference_mask.unfold(0, order, 1), 3, temperature)
        elif order > 1:
            best = torch.maximum(best[:, :-1], best[:, 1:])
        starts = best.size(0) - order + 1
        total = best[:starts]  # (hypothesis n-grams, reference n-grams, pairs)
        for word in range(1, order):
            total = total + best[word : word + starts]
        closest = smooth.maximum(total, reference_mask[order - 1 :], 1, temperature * order)
        hits.append((closest * hypothesis_mask[order - 1 :]).sum(0) / order)
    return hits


def _rates(left: list[Tensor], right: list[Tensor], batch: PairBatch, max_order: int) -> Tensor:
    """Hits by order as rates: (pairs, orders)."""
    left_lengths, right_lengths = batch.left.lengths, batch.right.lengths
    lost = torch.arange(len(left), device=left_lengths.device).unsqueeze(1)  # words less n-grams
    rates = mean_of_both(
        torch.stack(left), left_lengths - lost, torch.stack(right), right_lengths - lost
    )
    highest = (torch.minimum(left_lengths, right_lengths) - 1).clamp(min=0).unsqueeze(1)
    return rates.t().gather(1, torch.minimum(torch.arange(max_order, device=lost.device), highest))
