"""The settings of a model that sees through spelling, and the batches that it makes."""

import torch
from torch import Tensor, nn

from stsnn.features import ngrams
from stsnn.model.analysis import ViewAnalysis
from stsnn.spelling.candidates import Texts, find_candidates, is_within
from stsnn.spelling.respelling import find_respellings, respelled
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
        tokens: list[Tokens] = []
        for side in range(2):
            keys, flags = ragged.pad_each([every.keys, every.flags], starts[side], lengths[side])
            tokens.append(Tokens(keys, flags))
        same = ngrams.same_words(tokens[0].keys, tokens[1].keys)
        in_reach: Tensor | None = None
        if min(same.size(0), same.size(1)) > self.reach:
            rows = torch.arange(same.size(0), dtype=torch.int32, device=same.device).view(-1, 1, 1)
            columns = torch.arange(same.size(1), dtype=torch.int32, device=same.device).view(-1, 1)
            in_reach = is_within(self.reach, rows, columns, lengths[0], lengths[1])
            same = same & in_reach

        is_own = [(ids[side] > 0) & ~ngrams.any_of(same, 1 - side) for side in range(2)]
        both = Texts(
            _side_by_side(ids),
            _side_by_side([side.flags for side in tokens]),
            _side_by_side(is_own),
            torch.cat(starts),
            torch.cat(lengths),
        )
        details = spelling_details(view.entries[self.table])
        candidates = find_candidates(both, details, self.respelling_reach)
        forward, backward = find_respellings(view.words, details, both, candidates)
        yes = same.new_ones([1])
        same.index_put_([forward.shorts, forward.longs, forward.pairs], yes)
        same.index_put_([backward.longs, backward.shorts, backward.pairs], yes)
        return (
            [respelled(tokens[0], tokens[1], backward), respelled(tokens[1], tokens[0], forward)],
            same,
            in_reach,
        )


def _side_by_side(sides: list[Tensor]) -> Tensor:
    """Two (words, pairs) tensors, laid out as in `Texts`."""
    left, right = sides
    both = left.new_zeros([max(left.size(0), right.size(0)) + 1, 2 * left.size(1)])
    both[: left.size(0), : left.size(1)] = left
    both[: right.size(0), left.size(1) :] = right
    return both
