"""Valence and arousal of words."""

from torch import Tensor, nn

from stsnn.stored import Trainable
from stsnn.tables.base import Entries, Table
from stsnn.tables.vocabulary import Vocabulary
from stsnn.text.lexicon import Lexicon


class Affect(Table):
    """`ratings` is (words, 2): valence and arousal, in [-1, 1]. An unknown word has weight 0."""

    def __init__(self, spellings: Tensor, ratings: Tensor) -> None:
        super().__init__(["affect"])
        self.vocabulary = Vocabulary(spellings)
        self.ratings = nn.Parameter(ratings, requires_grad=False)

    def trainable(self) -> Trainable:
        return {"affect": [self.ratings]}

    def forward(self, lexicon: Lexicon) -> Entries:
        rows = self.vocabulary(lexicon.hashes)
        weights = (rows >= 0).float()
        return Entries(rows, self.ratings[rows] * weights.unsqueeze(1), weights, [], [])
