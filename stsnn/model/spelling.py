"""The settings of a model that sees through spelling, and the batches that it makes."""

import torch
from torch import Tensor, nn

from stsnn.features import ngrams
from stsnn.features.base import by_id
from stsnn.model.analysis import ViewAnalysis
from stsnn.spelling.respelling import SpelledSide, find_respellings, respelled
from stsnn.spelling.tokens import Tokens, read_tokens
from stsnn.tables.base import Entries
from stsnn.tables.cues import cue_details
from stsnn.tables.spellings import spelling_details
from stsnn.text import ragged
from stsnn.text.words import Words


class Spelling(nn.Module):
    """A word matches only within `reach` words of its own place in the other text.

    Places are shares of a text, and the distance is in words of the shorter one. That bounds the
    cost of long texts, and keeps a word from finding a match in any long enough text.
    """

    def __init__(
        self,
        table: str = "spellings",
        cues: str = "cues",
        reach: int = 96,
        respelling_reach: int = 24,
        question_words: int = 24,  # up to so many, a text that opens as a question needs no `?`
        respelled_score: float = 4.94,
        highest_score: float = 4.9,  # of texts that are neither identical nor only respelled
    ) -> None:
        super().__init__()
        if not 1 <= respelling_reach <= reach:
            raise ValueError("respelling_reach must be from 1 to reach")
        if not 0 <= highest_score <= respelled_score <= 5:
            raise ValueError("highest_score must be up to respelled_score, and that up to 5")
        self.table, self.cues, self.question_words = table, cues, int(question_words)
        self.reach, self.respelling_reach = int(reach), int(respelling_reach)
        self.respelled_score, self.highest_score = float(respelled_score), float(highest_score)

    def needs(self) -> list[tuple[str, str]]:
        return [(self.table, "spellings"), (self.cues, "cues")]

    def read(self, words: Words, marks: Tensor, ids: Tensor, entries: dict[str, Entries]) -> Tokens:
        details, cues = spelling_details(entries[self.table]), cue_details(entries[self.cues])
        return read_tokens(words, marks, ids, details, cues, self.question_words)

    def forward(
        self, view: ViewAnalysis, texts: list[Tensor], ids: list[Tensor]
    ) -> tuple[list[Tokens], Tensor, Tensor | None]:
        """The left and the right texts' tokens, and `PairBatch`'s `same` and `in_reach`."""
        every = view.tokens
        assert every is not None
        starts = [view.extents.word_starts[side] for side in texts]
        lengths = [view.extents.word_lengths[side] for side in texts]
        tokens = [
            Tokens(
                ragged.pad(every.keys, starts[side], lengths[side]),
                ragged.pad(every.flags, starts[side], lengths[side]),
            )
            for side in range(2)
        ]
        same = ngrams.same_words(tokens[0].keys, tokens[1].keys)
        in_reach: Tensor | None = None
        if min(same.size(0), same.size(1)) > self.reach:
            rows = torch.arange(same.size(0), dtype=torch.int32, device=same.device).view(-1, 1, 1)
            columns = torch.arange(same.size(1), dtype=torch.int32, device=same.device).view(-1, 1)
            in_reach = _is_within(self.reach, rows, columns, lengths[0], lengths[1])
            same = same & in_reach
        left, right = [
            SpelledSide(
                ids[side],
                tokens[side],
                (ids[side] > 0) & ~ngrams.any_of(same, 1 - side),
                starts[side],
            )
            for side in range(2)
        ]

        details = spelling_details(view.entries[self.table])
        forward = find_respellings(
            view.words,
            details,
            left,
            right,
            self._candidates(details.initials, left, right, lengths),
        )
        backward = find_respellings(
            view.words,
            details,
            right,
            left,
            self._candidates(details.initials, right, left, lengths[::-1]),
        )
        yes = same.new_ones([1])
        same.index_put_([forward.shorts, forward.longs, forward.pairs], yes)
        same.index_put_([backward.longs, backward.shorts, backward.pairs], yes)
        return (
            [respelled(tokens[0], tokens[1], backward), respelled(tokens[1], tokens[0], forward)],
            same,
            in_reach,
        )

    def _candidates(
        self, initials: Tensor, short: SpelledSide, long: SpelledSide, lengths: list[Tensor]
    ) -> Tensor:
        """(candidates, 3): an own word of `short`, one of `long` that begins alike, their pair."""
        word, pair = short.is_own.nonzero().unbind(1)
        theirs = by_id(initials, long.ids.t().contiguous()).index_select(0, pair)
        row, other = (theirs == initials[short.ids[word, pair]].unsqueeze(1)).nonzero().unbind(1)
        cells = torch.stack([word[row], other, pair[row]], 1)
        if min(short.ids.size(0), long.ids.size(0)) > self.respelling_reach:
            sizes = [side[cells[:, 2]] for side in lengths]
            return cells[_is_within(self.respelling_reach, cells[:, 0], other, sizes[0], sizes[1])]
        return cells


def _is_within(
    reach: int, left: Tensor, right: Tensor, left_size: Tensor, right_size: Tensor
) -> Tensor:
    apart = ((2 * left + 1) * right_size - (2 * right + 1) * left_size).abs_()
    return apart <= 2 * reach * torch.maximum(left_size, right_size)
