"""The settings of a model that recognises respellings, and the batches that it makes."""

from torch import Tensor, nn

from stsnn.features import ngrams
from stsnn.model.analysis import ViewAnalysis
from stsnn.model.batching import Layout, Padded
from stsnn.spelling.candidates import Texts, find_candidates, in_reach
from stsnn.spelling.notations import Notations
from stsnn.spelling.numbers import Numbers, case_marks
from stsnn.spelling.respelling import ReadWords, Respellings, find_respellings, respelled
from stsnn.spelling.tokens import Tokens, read_tokens
from stsnn.tables.base import Entries
from stsnn.tables.quantities import Quantities
from stsnn.tables.spellings import spelling_details
from stsnn.text.splitting import SplitText


class Spelling(nn.Module):
    """A word matches only within `reach` words of its own position in the other text.

    Positions are fractions of a text's length, and the distance is in words of the shorter text.
    That bounds the cost of long texts, in which any word would otherwise find some match.
    """

    def __init__(
        self,
        version: int,  # of the rules: the number in the config's type, "respelling-2"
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
        self.version, self.notations = version, Notations()
        self.table, self.cues, self.question_words = table, cues, int(question_words)
        self.reach, self.respelling_reach = int(reach), int(respelling_reach)
        self.respelled_score, self.highest_score = float(respelled_score), float(highest_score)

    def needs(self) -> list[tuple[str, str]]:
        return [(self.table, "spellings"), (self.cues, "cues")]

    def with_cases(self, marks: Tensor, text: SplitText, quantities: Quantities) -> Tensor:
        """The case of a unit such as `Mb` counts as an accent does."""
        if self.version == 1:
            return marks
        return marks + case_marks(text, quantities, self.notations.cased_units)

    def read(
        self,
        text: SplitText,
        marks: Tensor,
        accents: Tensor,
        ids: Tensor,
        spellings: Entries,
        quantities: Quantities,
    ) -> Tokens:
        details = spelling_details(spellings)
        numbers = Numbers(text, quantities, self.notations(), self.version)
        return read_tokens(text, marks, accents, ids, details, numbers, self.question_words)

    def forward(self, view: ViewAnalysis, batches: list[tuple[Padded, Padded]]) -> list[Layout]:
        """Each batch, given its two sides, with the words that are respelled made the same."""
        layouts = [self._by_keys(left, right) for left, right in batches]
        every, details = view.tokens, spelling_details(view.entries[self.table])
        assert every is not None
        texts = [(_texts(one.left, one.same, 1), _texts(one.right, one.same, 0)) for one in layouts]
        search = find_candidates(texts, details, self.respelling_reach)
        runs = find_respellings(ReadWords(view.words, view.ids, every.flags, details), search)
        for index, layout in enumerate(layouts):
            _respell(layout, runs[index], runs[len(layouts) + index])
        return layouts

    def _by_keys(self, left: Padded, right: Padded) -> Layout:
        same = ngrams.same_words(left.tokens[0].keys, right.tokens[0].keys)
        is_near = in_reach(self.reach, list(same.shape), left.lengths, right.lengths)
        return Layout(left, right, same if is_near is None else same & is_near, is_near)


def _texts(side: Padded, same: Tensor, other_axis: int) -> Texts:
    is_own = (side.ids > 0) & ~ngrams.any_of(same, other_axis)
    return Texts(side.ids, is_own, side.starts, side.lengths)


def _respell(layout: Layout, forward: Respellings, backward: Respellings) -> None:
    """In place. The short words of `forward` are on the left."""
    yes = layout.same.new_ones([1])
    layout.same.index_put_([forward.shorts, forward.longs, forward.pairs], yes)
    layout.same.index_put_([backward.longs, backward.shorts, backward.pairs], yes)
    left, right = layout.left.tokens[0], layout.right.tokens[0]
    layout.left.tokens[0] = respelled(left, right, backward)
    layout.right.tokens[0] = respelled(right, left, forward)
