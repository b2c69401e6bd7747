"""A small network over each word and its partner in the other text, summed over the words."""

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.features.base import MatrixFeature, PairBatch, Side, best_matches, by_id
from stsnn.tables.networks import dense

INPUTS = 12  # beside the two words' narrow vectors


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
        similarity = batch.similarities[self.matrix]
        left_partners, right_partners = partners(similarity.detach(), batch)
        left_best, right_best = best_matches(batch, self.matrix)
        left, left_weights = self._outputs(
            batch, batch.left, batch.right, similarity, left_best, left_partners, right_partners
        )
        right, right_weights = self._outputs(
            batch,
            batch.right,
            batch.left,
            similarity.transpose(0, 1),
            right_best,
            right_partners,
            left_partners,
        )
        sums = (left[:3] * left_weights).sum(1) + (right[:3] * right_weights).sum(1)
        means = sums / (left_weights.sum(0) + right_weights.sum(0)).clamp(min=1e-12)
        total = (functional.softplus(left[3]) * batch.left.mask).sum(0)
        total = total + (functional.softplus(right[3]) * batch.right.mask).sum(0)
        values = torch.cat([means.tanh(), (total / (total + 4)).unsqueeze(0)])
        return (values * ((batch.left.lengths > 0) & (batch.right.lengths > 0))).t()

    def _outputs(
        self,
        batch: PairBatch,
        own: Side,
        other: Side,
        similarity: Tensor,
        best: Tensor,
        ours: Tensor,
        theirs: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """(4, words, pairs), and the words' weights. `ours` and `theirs` are the partners."""
        weights = batch.entries[self.table].weights
        vectors, hidden_weights, hidden_biases, output_weights, output_biases = batch.entries[
            self.network
        ].details
        words = torch.arange(ours.size(0), device=ours.device).unsqueeze(1)
        is_last, ends = words == own.lengths - 1, ours == other.lengths - 1
        # The matches of the two words before, and after. Beyond both texts' ends they count 1.
        before = similarity[:-1].gather(1, (ours[1:] - 1).clamp(min=0).unsqueeze(1))[:, 0] * (
            ours[1:] > 0
        )
        before = torch.cat([(ours[:1] == 0).to(best), before])
        later = (ours[:-1] + 1).clamp(max=similarity.size(1) - 1).unsqueeze(1)
        after = functional.pad(similarity[1:].gather(1, later)[:, 0] * ~ends[:-1], [0, 0, 0, 1])
        jump = (ours - functional.pad(ours[:-1] + 1, [0, 0, 1, 0])).to(best)
        own_size, other_size = (
            own.lengths.clamp(min=1).to(best),
            other.lengths.clamp(min=1).to(best),
        )
        apart = (words.to(best) + 0.5) / own_size - (ours.to(best) + 0.5) / other_size
        partner_ids, own_weights = other.ids.gather(0, ours), by_id(weights, own.ids)
        partner_weights = by_id(weights, partner_ids)
        scalars = [
            similarity.gather(1, ours.unsqueeze(1))[:, 0],
            best,
            before,
            after + (is_last & ends),
            functional.pad(best[:-1], [0, 0, 1, 0], value=1.0),
            functional.pad(best[1:], [0, 0, 0, 1]) + is_last,
            jump / (jump.abs() + 2),
            apart.abs(),
            (theirs.gather(0, ours) == words).to(best),
            own_weights / (own_weights + 1),
            partner_weights / (partner_weights + 1),
            (other_size / (other_size + 50)).expand_as(best),
        ]
        narrow = [vectors.index_select(1, ids.flatten()) for ids in [own.ids, partner_ids]]
        inputs = torch.cat([torch.stack(scalars).flatten(1), narrow[0], narrow[1]])
        hidden = dense(hidden_weights, inputs, hidden_biases.unsqueeze(1)).relu_()
        outputs = dense(output_weights, hidden, output_biases.unsqueeze(1))
        return outputs.view(4, ours.size(0), ours.size(1)), own_weights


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
    left = (ranks + _tie_breaks(batch.right.mask, ranks)).amax(1)
    right = ranks.add_(_tie_breaks(batch.left.mask, ranks).unsqueeze(1)).amax(0)
    return _position(left), _position(right)


def _tie_breaks(mask: Tensor, like: Tensor) -> Tensor:
    places = torch.arange(mask.size(0), device=mask.device).unsqueeze(1)
    return (8191 - places).to(like).masked_fill(~mask, -1e9)


def _position(ranks: Tensor) -> Tensor:
    return (8191 - (ranks.long() & 8191)) * (ranks >= 0)
