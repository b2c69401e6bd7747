"""Contrasts of quantity. Numbers are compared by value, in digits or in words."""

from typing import NamedTuple

import torch
from torch import Tensor

from stsnn.features.base import Evidence, Feature, PairBatch, Side
from stsnn.features.contrast import flags_of
from stsnn.spelling.tokens import has
from stsnn.tables import cue_flags
from stsnn.tables.base import Entries
from stsnn.tables.cues import cue_details
from stsnn.tables.quantities import read_quantities
from stsnn.text import ragged
from stsnn.text.hashing import scramble


class Quantities(NamedTuple):
    """The numbers of one side, pair by pair. A number may take several words."""

    values: Tensor  # (numbers,) float64
    pairs: Tensor  # (numbers,)
    first_ids: Tensor  # (numbers,): the lexicon id of its first word
    places: Tensor  # (their words, 2): pair and position
    owners: Tensor  # (their words,): which number


class Numbers(Feature):
    """Three facts, each 0 or 1.

    `number_conflict`: each text has a number that the other lacks. `number_added`: only one has.
    `number_respelled`: they have the same number in different words.
    """

    def __init__(self, table: str) -> None:
        names = ["number_conflict", "number_added", "number_respelled"]
        super().__init__(names, table=table, reads="cues")

    def forward(self, batch: PairBatch) -> Tensor:
        left = quantities(batch.left, batch.entries[self.table])
        right = quantities(batch.right, batch.entries[self.table])
        count = batch.same.size(2)
        ours, theirs = _equal_numbers(left, right, count)
        on_left = _any(left.pairs[_is_alone(left, ours)], count)
        on_right = _any(right.pairs[_is_alone(right, theirs)], count)
        respelled = _any(left.pairs[ours[left.first_ids[ours] != right.first_ids[theirs]]], count)
        return torch.stack([on_left & on_right, on_left ^ on_right, respelled], 1).float()

    def evidence(self, batch: PairBatch) -> Evidence:
        left = quantities(batch.left, batch.entries[self.table])
        right = quantities(batch.right, batch.entries[self.table])
        ours, theirs = _equal_numbers(left, right, batch.same.size(2))
        return Evidence(
            "number",
            _words_of(left, _is_alone(left, ours), batch.left),
            _words_of(right, _is_alone(right, theirs), batch.right),
        )

    def search_keys(self, side: Side, batch: PairBatch) -> Tensor:
        """A hash of the set of values, rounded far more coarsely than `forward` compares them."""
        numbers = quantities(side, batch.entries[self.table])
        keys = scramble(((numbers.values.abs().view(torch.int64) + 2048) >> 12) + 1)
        pairs, keys = torch.stack([numbers.pairs, keys]).unique(dim=1)
        return torch.zeros_like(side.lengths, dtype=torch.int64).index_add_(0, pairs, keys)


def quantities(side: Side, entries: Entries) -> Quantities:
    flags = flags_of(side, entries)
    places = has(flags, cue_flags.NUMBER).t().nonzero()
    pair, position = places[:, 0], places[:, 1]
    ids, kinds = side.ids[position, pair], flags[position, pair]
    values = cue_details(entries).values[ids]
    follows_and = has(flags[position - 1, pair], cue_flags.AND)
    totals, is_first = read_quantities(
        kinds, values, position + pair * (flags.size(0) + 2), follows_and
    )
    found = Quantities(totals, pair[is_first], ids[is_first], places, is_first.cumsum(0) - 1)
    return _without_repeats(found) if flags.size(0) > 256 and totals.size(0) > 0 else found


def _without_repeats(numbers: Quantities) -> Quantities:
    """Every number meets every number of the other text, and a long text can hold thousands."""
    rows = torch.stack([numbers.pairs.double(), numbers.values, numbers.first_ids.double()], 1)
    rows, inverse = torch.unique(rows, return_inverse=True, dim=0)
    return Quantities(
        rows[:, 1].contiguous(),
        rows[:, 0].long(),
        rows[:, 2].to(numbers.first_ids),
        numbers.places,
        inverse[numbers.owners],
    )


def _equal_numbers(left: Quantities, right: Quantities, count: int) -> tuple[Tensor, Tensor]:
    """Each left and right number that are of one pair and of one value."""
    sizes = torch.bincount(right.pairs, minlength=count)
    starts, lengths = ragged.offsets_of(sizes)[left.pairs], sizes[left.pairs]
    every_right = torch.arange(right.pairs.size(0), device=sizes.device)
    ours, theirs = torch.repeat_interleave(lengths), ragged.gather(every_right, starts, lengths)
    # Not exactly equal: 1.1 times a million is not 1,100,000 in floating point.
    first, second = left.values[ours], right.values[theirs]
    is_equal = (first - second).abs() <= 2e-16 * (first.abs() + second.abs())
    return ours[is_equal], theirs[is_equal]


def _is_alone(numbers: Quantities, matched: Tensor) -> Tensor:
    return torch.ones_like(numbers.pairs, dtype=torch.bool).index_fill_(0, matched, 0)


def _any(pairs: Tensor, count: int) -> Tensor:
    return torch.zeros([count], dtype=torch.bool, device=pairs.device).index_fill_(0, pairs, 1)


def _words_of(numbers: Quantities, chosen: Tensor, side: Side) -> Tensor:
    marks = torch.zeros_like(side.mask)
    marks[numbers.places[:, 1], numbers.places[:, 0]] = chosen[numbers.owners]
    return marks
