"""Contrasts of quantity. Numbers are compared by value, in digits or in words."""

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.features import ngrams
from stsnn.features.base import Evidence, Feature, PairBatch, Side
from stsnn.features.contrast import flags_of
from stsnn.spelling.tokens import has
from stsnn.tables import cue_flags
from stsnn.tables.quantities import Quantities
from stsnn.text import ragged
from stsnn.text.hashing import scramble


class Numbers(Feature):
    """Three facts, each 0 or 1.

    `number_conflict`: each text has a number that the other lacks. `number_added`: only one has.
    `number_respelled`: they have the same number in different words.
    """

    reads_quantities = True

    def __init__(self, table: str) -> None:
        names = ["number_conflict", "number_added", "number_respelled"]
        super().__init__(names, table=table, reads="cues")

    def forward(self, batch: PairBatch) -> Tensor:
        left, right, respelled = _compare(batch, batch.quantities[self.table])
        on_left, on_right = ngrams.any_of(left, 0), ngrams.any_of(right, 0)
        return torch.stack([on_left & on_right, on_left ^ on_right, respelled], 1).float()

    def evidence(self, batch: PairBatch) -> Evidence:
        left, right, _ = _compare(batch, batch.quantities[self.table])
        return Evidence(
            "number",
            self._words_of(left, batch.left, batch),
            self._words_of(right, batch.right, batch),
        )

    def search_keys(self, side: Side, batch: PairBatch) -> Tensor:
        """A hash of the set of values, rounded far more coarsely than `forward` compares them."""
        found = batch.quantities[self.table]
        values, ranks = _padded([found.values, found.ranks[0]], found, side)
        keys = scramble(((values.abs().view(torch.int64) + 2048) >> 12) + 1) * (ranks > 0)
        keys = keys.sort(0)[0]
        return (keys * (keys != functional.pad(keys[:-1], [0, 0, 1, 0]))).sum(0)

    def _words_of(self, is_chosen: Tensor, side: Side, batch: PairBatch) -> Tensor:
        """(words, pairs), from (numbers, pairs)."""
        found = batch.quantities[self.table]
        firsts, ranks = _padded([found.first_places, found.ranks[0]], found, side)
        places = side.word_starts + torch.arange(len(side.ids), device=ranks.device).view(-1, 1, 1)
        owners = ((firsts <= places) & (ranks > 0)).sum(1) - 1
        is_number = has(flags_of(side, batch.entries[self.table]), cue_flags.NUMBER)
        return is_number & is_chosen.gather(0, owners.clamp(min=0))


def _compare(batch: PairBatch, found: Quantities) -> tuple[Tensor, Tensor, Tensor]:
    """Each side's numbers that the other lacks, (numbers, pairs); and `number_respelled`."""
    lowest, highest, left_ids = _padded(
        [found.ranks[1], found.ranks[2], found.first_ids], found, batch.left
    )
    ranks, right_ids = _padded([found.ranks[0], found.first_ids], found, batch.right)
    # (left numbers, right numbers, pairs)
    is_equal = (lowest.clamp(min=1).unsqueeze(1) <= ranks) & (ranks <= highest.unsqueeze(1))
    is_respelled = is_equal & (left_ids.unsqueeze(1) != right_ids)
    return (
        (lowest > 0) & ~ngrams.any_of(is_equal, 1),
        (ranks > 0) & ~ngrams.any_of(is_equal, 0),
        ngrams.any_of(is_respelled.flatten(0, 1), 0),
    )


def _padded(each: list[Tensor], found: Quantities, side: Side) -> list[Tensor]:
    """Values by number, as (numbers, pairs)."""
    starts = found.offsets[side.texts]
    counts = found.offsets[side.texts + 1] - starts
    return ragged.pad_each(each, starts, counts, min(found.most, side.ids.size(0)))
