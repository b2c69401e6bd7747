"""Contrasts of polarity: negation and antonyms."""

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
        """(pairs,) for each side: it has a negator that nothing in the other text balances."""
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
        left, right = self._candidates(batch)
        if left.is_cuda:  # which rather looks every pair of words up than waits for a list
            return self._levels(batch, left, right).flatten(0, 1).amax(0).unsqueeze(1)
        # Left words first, as few of them are candidates.
        word, pair = left.nonzero().unbind(1)
        candidate, other = right.t().index_select(0, pair).nonzero().unbind(1)
        word, pair = word[candidate], pair[candidate]
        first, second = batch.left.ids[word, pair], batch.right.ids[other, pair]
        levels = opposition(batch.entries[self.table], first, second)
        return (
            levels.new_zeros([left.size(1)]).scatter_reduce_(0, pair, levels, "amax").unsqueeze(1)
        )

    def evidence(self, batch: PairBatch) -> Evidence:
        is_opposed = self._levels(batch, *self._candidates(batch)) > 0
        return Evidence("antonym", is_opposed.any(1), is_opposed.any(0))

    def _candidates(self, batch: PairBatch) -> tuple[Tensor, Tensor]:
        """For each side, (words, pairs)."""
        entries = batch.entries[self.table]
        return (
            has(flags_of(batch.left, entries), cue_flags.HAS_ANTONYM) & batch.left.is_own,
            has(flags_of(batch.right, entries), cue_flags.HAS_ANTONYM) & batch.right.is_own,
        )

    def _levels(self, batch: PairBatch, left: Tensor, right: Tensor) -> Tensor:
        """(left words, right words, pairs): how opposed two candidates are. Id 0 opposes none."""
        first, second = (batch.left.ids * left).unsqueeze(1), batch.right.ids * right
        return opposition(batch.entries[self.table], first, second)
