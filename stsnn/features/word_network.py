"""A small network over each word and its partner in the other text, summed over the words."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.features.base import MatrixFeature, PairBatch, Side, best_matches, by_id
from stsnn.tables.products import add_product, dense
from stsnn.text.ragged import take

INPUTS = 12  # beside the two words' narrow vectors


class _Matches(NamedTuple):
    """(words, pairs) each, for one side."""

    best: Tensor
    partners: Tensor  # int32
    diagonal: list[Tensor]  # the match with its partner, of the words before both, and after both


class WordNetwork(MatrixFeature):
    """`word_network_1` to `_3` are tanh of its outputs' weighted means over both texts' words.

    `word_network_4` is the sum u of its last output's softplus, as u / (u + 4). A word's partner is
    its best match, where the matches of the two neighbours count a quarter each. `table` should be
    `integer_vectors`, or rounding may pick another partner in another batch.
    """

    def __init__(self, table: str, network: str = "network") -> None:
        super().__init__([f"word_network_{number}" for number in range(1, 5)], table, "similarity")
        self.network, self.bounds = network, (-1.0, 1.0)

    def needs(self) -> list[tuple[str, str]]:
        return [*super().needs(), (self.network, "word_network")]

    def forward(self, batch: PairBatch) -> Tensor:
        left, right = _matches(batch, self.matrix)
        sums = self._sums(batch, batch.left, batch.right, left, right.partners)
        sums = sums + self._sums(batch, batch.right, batch.left, right, left.partners)
        means, total = sums[:3] / sums[4].clamp(min=1e-12), sums[3:4]
        values = torch.cat([means.tanh(), total / (total + 4)])
        return (values * ((batch.left.lengths > 0) & (batch.right.lengths > 0))).t()

    def _sums(
        self, batch: PairBatch, own: Side, other: Side, matches: _Matches, their_partners: Tensor
    ) -> Tensor:
        """(5, pairs), over one side's words: the four outputs as they count, and the weights."""
        weights = batch.entries[self.table].weights
        count = own.ids.size(1)
        pairs = torch.arange(count, dtype=torch.int32, device=weights.device)
        cells = pairs.add(matches.partners, alpha=count)
        partner_ids, own_weights = take(other.ids, cells), by_id(weights, own.ids)
        inputs = _inputs(
            own,
            other,
            matches,
            take(their_partners, cells),
            own_weights,
            by_id(weights, partner_ids),
        )
        outputs = _layers(inputs, own.ids, partner_ids, batch.entries[self.network].details)
        weighted = (outputs[:3] * own_weights).sum(1)
        total = (functional.softplus(outputs[3]) * own.mask).sum(0)
        return torch.cat([weighted, torch.stack([total, own_weights.sum(0)])])


def _inputs(
    own: Side,
    other: Side,
    matches: _Matches,
    returns: Tensor,
    weights: Tensor,
    partner_weights: Tensor,
) -> Tensor:
    """(INPUTS, words, pairs). `returns` is the partner of each word's partner."""
    # Positions are floats, and are compared by arithmetic: operations that give bool are slow.
    best, ours = matches.best, matches.partners.to(matches.best)
    words = torch.arange(ours.size(0), dtype=ours.dtype, device=ours.device).unsqueeze(1)
    own_size, other_size = own.lengths.clamp(min=1).to(best), other.lengths.clamp(min=1).to(best)
    is_last = (words + (2 - own_size)).clamp_(0.0, 1.0)  # or padding, which counts for nothing
    jump = ours - functional.pad(ours[:-1] + 1, [0, 0, 1, 0])
    return torch.stack(
        [
            matches.diagonal[0],
            best,
            matches.diagonal[1],
            matches.diagonal[2],
            functional.pad(best[:-1], [0, 0, 1, 0], value=1.0),
            functional.pad(best[1:], [0, 0, 0, 1]) + is_last,
            jump / jump.abs().add_(2),
            ((words + 0.5) / own_size - (ours + 0.5) / other_size).abs_(),
            returns.to(best).eq_(words),
            weights / (weights + 1),
            partner_weights / (partner_weights + 1),
            (other_size / (other_size + 50)).expand_as(best),
        ]
    )


def _layers(inputs: Tensor, ids: Tensor, partner_ids: Tensor, details: list[Tensor]) -> Tensor:
    """(4, words, pairs). `details` are those of a `WordNetworkWeights`."""
    shares, input_weights, output_weights, output_biases = details
    rows = torch.stack([ids.flatten(), partner_ids.flatten() + shares.size(0) // 2], 1)
    hidden = functional.embedding_bag(rows, shares, mode="sum")
    hidden = add_product(hidden, inputs.flatten(1).t(), input_weights)
    outputs = dense(output_weights, hidden.relu_().t(), output_biases.unsqueeze(1))
    return outputs.view(4, ids.size(0), ids.size(1))


def _matches(batch: PairBatch, matrix: str) -> tuple[_Matches, _Matches]:
    similarity = batch.similarities[matrix]
    left_partners, right_partners = partners(similarity.detach(), batch)
    left_best, right_best = best_matches(batch, matrix)

    # A frame gives every word two neighbours. Those beyond both texts' starts, or ends, match.
    framed = functional.pad(similarity, [0, 0, 1, 1, 1, 1]).flatten()
    across = similarity.size(2)
    down = (similarity.size(1) + 2) * across
    pairs = torch.arange(across, dtype=torch.int32, device=framed.device)
    ends = (batch.left.lengths + 1) * down + (batch.right.lengths + 1) * across + pairs
    framed.index_fill_(0, torch.cat([pairs, ends]).long(), 1.0)
    return (
        _Matches(left_best, left_partners, _diagonal(framed, left_partners, pairs, down, across)),
        _Matches(
            right_best, right_partners, _diagonal(framed, right_partners, pairs, across, down)
        ),
    )


def _diagonal(
    framed: Tensor, positions: Tensor, pairs: Tensor, own_stride: int, other_stride: int
) -> list[Tensor]:
    words = torch.arange(positions.size(0), dtype=torch.int32, device=pairs.device).unsqueeze(1)
    before = (words * own_stride + pairs).add_(positions, alpha=other_stride)
    return [take(framed[steps * (own_stride + other_stride) :], before) for steps in [1, 0, 2]]


def partners(similarity: Tensor, batch: PairBatch) -> tuple[Tensor, Tensor]:
    """For each side, (words, pairs): the position of each word's partner; of equals, the first."""
    # Whole numbers below 2^24 that hold the rank and then the position, as `argmax` is slow.
    levels = (similarity * 255).floor_().mul_(8192)
    ranks = levels * 4
    ranks[1:, 1:].add_(levels[:-1, :-1])
    ranks[:-1, :-1].add_(levels[1:, 1:])
    in_reach = batch.in_reach
    if in_reach is not None:
        ranks.masked_fill_(~in_reach, -1e9)
    left = torch.add(ranks, _tie_breaks(batch.right.mask, ranks), out=levels).amax(1)
    right = ranks.add_(_tie_breaks(batch.left.mask, ranks).unsqueeze(1)).amax(0)
    return _position(left), _position(right)


def _tie_breaks(mask: Tensor, like: Tensor) -> Tensor:
    places = torch.arange(mask.size(0), dtype=like.dtype, device=mask.device).unsqueeze(1)
    return mask.to(like).sub_(1).mul_(1e9).add_(8191 - places)


def _position(ranks: Tensor) -> Tensor:
    """0 for a word that has no partner."""
    return ranks.clamp_(min=-1.0).int().bitwise_not_().bitwise_and_(8191)
