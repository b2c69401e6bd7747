"""DeepPurple's word-level string similarities: containment and skip-bigrams."""

import torch
from torch import Tensor

from stsnn.features import ngrams, smooth
from stsnn.features.base import Feature, MatrixFeature, PairBatch, Side, mean_of_both, orders, rate


class Containment(Feature):
    """The distinct n-grams that both texts have, s, against each text's own, a and b.

    `normalise` is "mean", (s / a + s / b) / 2; "sum", 2 s / (a + b); or "product", s / (a b).
    The n-grams of all orders up to `max_order` form one set.
    """

    def __init__(self, max_order: int = 2, normalise: str = "mean") -> None:
        if normalise not in ("mean", "sum", "product"):
            raise ValueError(f"normalise must be mean, sum or product, not {normalise!r}")
        super().__init__(["containment" if normalise == "mean" else f"containment_by_{normalise}"])
        self.order_count = len(orders(max_order))
        self.normalise = normalise

    def forward(self, batch: PairBatch) -> Tensor:
        same = batch.same
        left, right = ngrams.repeats(batch.left.ids), ngrams.repeats(batch.right.ids)
        shared = left_size = right_size = torch.zeros_like(batch.left.lengths)
        for order in range(self.order_count):
            if order > 0:
                same, left, right = ngrams.extend(same), ngrams.extend(left), ngrams.extend(right)
            is_first = ngrams.occurrence(left) == 1
            shared = shared + ngrams.count(is_first & (ngrams.count(same, 1) > 0), 0)
            left_size = left_size + ngrams.count(is_first, 0)
            right_size = right_size + ngrams.count(ngrams.occurrence(right) == 1, 0)
        if self.normalise == "sum":
            return rate(2 * shared, left_size + right_size).unsqueeze(1)
        if self.normalise == "product":
            return rate(shared, left_size * right_size).unsqueeze(1)
        return mean_of_both(shared, left_size, shared, right_size).unsqueeze(1)


class SoftContainment(MatrixFeature):
    """`Containment` with a gradient: above temperature 0, a similar word matches in part.

    It matches by exp((similarity - 1) / temperature), and an n-gram by the product over its words.
    """

    def __init__(self, table: str, max_order: int = 2, measure: str = "similarity") -> None:
        super().__init__(["soft_containment"], table, measure)
        self.order_count = len(orders(max_order))

    def forward(self, batch: PairBatch) -> Tensor:
        similarity = batch.similarities[self.matrix]
        matches = batch.same.to(similarity.dtype)
        if batch.temperature > 0:
            # Short of 1, so that even a perfect synonym fades with the temperature.
            partly = ((0.99 * similarity - 1) / batch.temperature).exp()
            matches = torch.where(batch.same, matches, partly)
        left, left_size = self._contained(matches, batch.left, batch.right, batch.temperature)
        right, right_size = self._contained(
            matches.transpose(0, 1), batch.right, batch.left, batch.temperature
        )
        return mean_of_both(left, left_size, right, right_size).unsqueeze(1)

    def _contained(
        self, words: Tensor, own: Side, other: Side, temperature: float
    ) -> tuple[Tensor, Tensor]:
        """How many of `own`'s distinct n-grams `other` has, and how many there are."""
        matches, repeats = words, ngrams.repeats(own.ids)
        found = size = torch.zeros_like(words[0, 0])
        for order in range(self.order_count):
            if order > 0:
                matches, repeats = matches[:-1, :-1] * words[order:, order:], ngrams.extend(repeats)
            is_first = ngrams.occurrence(repeats) == 1
            size = size + is_first.sum(0)
            if matches.numel() > 0:
                best = smooth.maximum(matches, other.mask[order:], 1, temperature)
                found = found + (best * is_first).sum(0)
        return found, size


class SkipBigrams(Feature):
    """ROUGE-S: the F-measure of ordered word pairs at any distance, with clipped counts.

    Where either text has only one word, and so no pairs, it is the F-measure of the words.
    """

    def __init__(self) -> None:
        super().__init__(["skip_bigrams"])

    def forward(self, batch: PairBatch) -> Tensor:
        # Only words that both texts have can match. Number those from 1, and the others 0.
        repeats = ngrams.repeats(batch.left.ids)
        is_new = (ngrams.occurrence(repeats) == 1) & (ngrams.count(batch.same, 1) > 0)
        numbers = (is_new.cumsum(0, dtype=torch.int16) * is_new).unsqueeze(1)
        shared_words = numbers.amax([0, 1])
        most = int(shared_words.max())
        left_counts = _ordered_pair_counts((repeats * numbers).amax(0), most)
        right_counts = _ordered_pair_counts((batch.same * numbers).amax(0), most)
        shared = torch.minimum(left_counts, right_counts).sum([0, 1], dtype=torch.int32)

        left, right = batch.left.lengths, batch.right.lengths
        of_pairs = rate(4 * shared, left * (left - 1) + right * (right - 1))
        of_words = rate(2 * shared_words, left + right)
        return torch.where(torch.minimum(left, right) > 1, of_pairs, of_words).unsqueeze(1)


def _ordered_pair_counts(numbers: Tensor, most: int) -> Tensor:
    """(later word, earlier word, pairs): how often two numbered words come in that order."""
    every_number = torch.arange(1, most + 1, dtype=numbers.dtype, device=numbers.device)
    is_number = numbers.unsqueeze(1) == every_number.unsqueeze(1)  # (words, numbers, pairs)
    earlier = is_number[:-1].cumsum(0, dtype=torch.int32)
    later = numbers[1:].long().unsqueeze(1).expand_as(earlier)
    return earlier.new_zeros([most + 1, most, numbers.size(1)]).scatter_add_(0, later, earlier)[1:]
