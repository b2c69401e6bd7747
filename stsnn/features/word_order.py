"""Contrasts of word order: swapped roles and crossed alignment."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.features import ngrams
from stsnn.features.base import Evidence, MatrixFeature, PairBatch, best_matches
from stsnn.features.contrast import flags_of
from stsnn.spelling.tokens import has
from stsnn.tables import cue_flags


class Order(NamedTuple):
    """(left words, pairs) each."""

    partners: Tensor  # the right word that it is linked to, if its link is above 0
    roles: Tensor  # its link, if that is between content words
    crossing: Tensor  # the earlier content links that cross its own
    swaps: Tensor  # roles trade places around it


class WordOrder(MatrixFeature):
    """How the links between the two texts' words cross.

    `swapped_roles` is near 1 when two content words trade places around a third word, as in "dog
    bites man" and "man bites dog". Around "and", or where one text is passive, that is no swap;
    there, keeping their places around the passive verb is. `crossed_alignment` is the share of
    pairs of content links that cross.
    """

    def __init__(
        self,
        table: str,
        cues: str = "cues",
        measure: str = "similarity",
        link_floor: float = 0.7,
        link_margin: float = 0.15,
    ) -> None:
        super().__init__(["swapped_roles", "crossed_alignment"], table, measure)
        if not 0 < link_margin < link_floor <= 1:
            raise ValueError("link_margin must be above 0 and below link_floor, which is up to 1")
        self.cues = cues
        self.link_floor, self.link_margin = float(link_floor), float(link_margin)

    def needs(self) -> list[tuple[str, str]]:
        return [*super().needs(), (self.cues, "cues")]

    def forward(self, batch: PairBatch) -> Tensor:
        order = self._order(batch)
        total = order.roles.sum(0)
        crossed = 2 * (order.roles * order.crossing).sum(0) / (total * (total - 1)).clamp(min=2.0)
        return torch.stack([order.swaps.amax(0), crossed.clamp(0.0, 1.0)], 1)

    def evidence(self, batch: PairBatch) -> Evidence:
        """The nearest content link on each side of the strongest swap's pivot."""
        order = self._order(batch)
        strength, pivot = order.swaps.max(0, keepdim=True)
        down = torch.arange(len(order.swaps), device=pivot.device).unsqueeze(1) - pivot
        across = order.partners - order.partners.gather(0, pivot)
        is_link = (order.roles > 0.25) & (strength > 0.25)
        crosses = is_link & (down * across < 0)
        is_link = torch.where(crosses.any(0), crosses, is_link)
        left = torch.zeros_like(is_link)
        for is_beside in (is_link & (down < 0), is_link & (down > 0)):
            distance = down.abs().masked_fill(~is_beside, len(down))
            left |= is_beside & (distance == distance.amin(0))
        right = torch.zeros_like(batch.right.ids).scatter_add_(0, order.partners, left.int())
        return Evidence("order", left, right > 0)

    def _order(self, batch: PairBatch) -> Order:
        left = flags_of(batch.left, batch.entries[self.cues])
        right = flags_of(batch.right, batch.entries[self.cues])
        links, partners = _sure_links(batch, self.matrix, self.link_floor, self.link_margin)
        return order_of(links, partners, left, right)


def order_of(links: Tensor, partners: Tensor, left: Tensor, right: Tensor) -> Order:
    """From each left word's link and partner, and both sides' cue flags."""
    both = left | right.gather(0, partners)
    roles = links * ~has(both, cue_flags.FUNCTION)

    up_left, up_right, down_left, down_right = _quadrants(roles, partners)
    around = torch.minimum(up_right, down_left).clamp(0.0, 1.0)
    swaps = links * ~has(both, cue_flags.SYMMETRIC) * around

    left_agent, right_agent = _has_agent(left), _has_agent(right)
    one_is_passive = ngrams.any_of(left_agent, 0) != ngrams.any_of(right_agent, 0)
    left_passive, right_passive = _follows_be(left), _follows_be(right).gather(0, partners)
    turned = (left_passive != right_passive) & (
        (left_agent & left_passive) | (right_agent.gather(0, partners) & right_passive)
    )
    kept = (torch.minimum(up_left, down_right).clamp(0.0, 1.0) - around).clamp(min=0.0)
    swaps = torch.where(one_is_passive, links * turned * kept, swaps)
    return Order(partners, roles, up_right, swaps)


def _quadrants(roles: Tensor, partners: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """The content links around each word's own: up left, up right, down left and down right.

    Each is a plain sum. Differences of running sums would lose precision as the text grows, and
    on a GPU a scatter adds in no fixed order. No two links share a partner.
    """
    words = torch.arange(roles.size(0), dtype=roles.dtype, device=roles.device).unsqueeze(1)
    places, others = partners.to(roles), roles.unsqueeze(1)
    # (other words, words, pairs or 1). These are floats, as operations that give bool are slow.
    is_up = (words - words.unsqueeze(1)).clamp_(0.0, 1.0)
    is_down = is_up.transpose(0, 1)
    right = (places.unsqueeze(1) - places).clamp_(0.0, 1.0).mul_(others)
    up_right, down_right = (right * is_up).sum(0), (right * is_down).sum(0)
    left = right.neg_().add_(others)
    return (left * is_up).sum(0), up_right, (left * is_down).sum(0), down_right


def _sure_links(
    batch: PairBatch, matrix: str, least: float, margin: float
) -> tuple[Tensor, Tensor]:
    """The weight of each left word's link, and its partner on the right: (left words, pairs).

    The weight is near 1 if two words match each other well and no other word does. Near-tied
    matches get less weight, down to 0, so it does not matter which of two tied partners a device
    picks.
    """
    left_best, right_best = best_matches(batch, matrix)
    strengths = torch.minimum(margin - left_best.unsqueeze(1), margin - right_best.clamp(min=least))
    strengths = strengths.add_(batch.similarities[matrix]).relu_()
    own, partners = strengths.max(1)
    with_rivals = strengths.sum(1) + strengths.sum(0).gather(0, partners)
    return ((3 * own - with_rivals) / margin).clamp(0.0, 1.0), partners


def _has_agent(flags: Tensor) -> Tensor:
    """(words, pairs): a participle with "by" one or two words later."""
    by = functional.pad(has(flags, cue_flags.BY), [0, 0, 0, 2])
    return has(flags, cue_flags.PARTICIPLE) & (by[1:-1] | by[2:])


def _follows_be(flags: Tensor) -> Tensor:
    """(words, pairs): a participle with a form of "be" one or two words earlier."""
    be = functional.pad(has(flags, cue_flags.BE), [0, 0, 2, 0])
    return has(flags, cue_flags.PARTICIPLE) & (be[1:-1] | be[:-2])
