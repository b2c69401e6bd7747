"""Contrasts of polarity: negation and antonyms."""

import torch
from torch import Tensor

from stsnn.features import ngrams
from stsnn.features.base import Evidence, Feature, PairBatch, Side
from stsnn.features.contrast import flags_of
from stsnn.spelling.tokens import has
from stsnn.tables import cue_flags
from stsnn.tables.cues import opposition


class Negation(Feature):
    """1 if one text has more negators than the other has negators and words that imply one.

    So "did not pass" contrasts with "passed", but not with "failed". With `affixes`, a word
    such as "unsafe" is itself a negator.
    """

    def __init__(self, table: str, affixes: bool = False) -> None:
        super().__init__(["negation"], table=table, reads="cues")
        self.negator_flags = cue_flags.NEGATOR | (cue_flags.AFFIXED if affixes else 0)
        self.affixed_flag = cue_flags.AFFIXED if affixes else 0

    def forward(self, batch: PairBatch) -> Tensor:
        left, right = self._excess(batch)
        return (left | right).float().unsqueeze(1)

    def evidence(self, batch: PairBatch) -> Evidence:
        left, right = self._excess(batch)
        entries = batch.entries[self.table]
        return Evidence(
            "negation",
            has(flags_of(batch.left, entries), self.negator_flags) & left,
            has(flags_of(batch.right, entries), self.negator_flags) & right,
        )

    def _excess(self, batch: PairBatch) -> tuple[Tensor, Tensor]:
        """(pairs,) for each side: it has a negator that the other does not answer."""
        left = flags_of(batch.left, batch.entries[self.table])
        right = flags_of(batch.right, batch.entries[self.table])
        lead = ngrams.count(has(left, self.negator_flags), 0) - ngrams.count(
            has(right, self.negator_flags), 0
        )
        return lead > self._implied(right, batch.right), -lead > self._implied(left, batch.left)

    def _implied(self, flags: Tensor, side: Side) -> Tensor:
        implies = has(flags, cue_flags.NEGATIVE) & ~has(flags, self.affixed_flag)
        return ngrams.count(implies & side.is_own, 0)


class Antonyms(Feature):
    """The strongest opposition between a word only on the left and a word only on the right."""

    def __init__(self, table: str) -> None:
        super().__init__(["antonyms"], table=table, reads="cues")

    def forward(self, batch: PairBatch) -> Tensor:
        cells, levels = self._oppositions(batch)
        strongest = levels.new_zeros([batch.same.size(2)])
        return strongest.scatter_reduce_(0, cells[:, 2], levels, "amax").unsqueeze(1)

    def evidence(self, batch: PairBatch) -> Evidence:
        cells, levels = self._oppositions(batch)
        left, right, pair = cells[levels > 0].unbind(1)
        found = Evidence(
            "antonym", torch.zeros_like(batch.left.mask), torch.zeros_like(batch.right.mask)
        )
        found.left[left, pair] = found.right[right, pair] = True
        return found

    def _oppositions(self, batch: PairBatch) -> tuple[Tensor, Tensor]:
        """(candidates, 3): left word, right word and pair; and how opposed each candidate is."""
        entries = batch.entries[self.table]
        left = has(flags_of(batch.left, entries), cue_flags.HAS_ANTONYM) & batch.left.is_own
        right = has(flags_of(batch.right, entries), cue_flags.HAS_ANTONYM) & batch.right.is_own
        # Left words first, as few of them are candidates.
        word, pair = left.nonzero().unbind(1)
        candidate, other = right.t().index_select(0, pair).nonzero().unbind(1)
        cells = torch.stack([word[candidate], other, pair[candidate]], 1)
        first = batch.left.ids[cells[:, 0], cells[:, 2]]
        second = batch.right.ids[other, cells[:, 2]]
        return cells, opposition(entries, first, second)
