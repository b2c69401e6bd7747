"""What every table returns, and what it declares."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.stored import StoredModule, Trainable
from stsnn.tables.products import product
from stsnn.tables.vocabulary import Vocabulary
from stsnn.text.lexicon import Lexicon


class Entries(NamedTuple):
    """What a table holds for each id of a lexicon."""

    rows: Tensor  # (ids,): the word's row in the table; -1 for an unknown word and for padding
    vectors: Tensor  # (ids, dimensions): zeros for padding; no dimensions if the table has none
    weights: Tensor  # (ids,): how much the word counts in a sentence; 0 for padding
    details: list[Tensor]  # anything else that the table's own `similarities` needs
    window: list[Tensor]  # the fields of a `pooling.Window`, or none


class Table(StoredModule):
    """Maps a `Lexicon` to `Entries`.

    `provides` names what features may read of it: "vectors" (of unit length), "affect" (vectors of
    valence and arousal), or measures of similarity, of which the main one is "similarity".
    """

    def __init__(self, provides: list[str], same_word_scores_1: bool = True) -> None:
        super().__init__()
        self.provides = provides
        self.same_word_scores_1 = same_word_scores_1

    def sets_same_word_to_1(self, measure: str) -> bool:
        """Whether a word scores 1 against itself, whatever `similarities` gives."""
        return self.same_word_scores_1

    def similarities(
        self, entries: Entries, left_ids: Tensor, right_ids: Tensor
    ) -> dict[str, Tensor]:
        """By measure, (left words, right words, pairs): in [0, 1], symmetric, 0 for padding."""
        none: dict[str, Tensor] = {}
        return none

    def trainable(self) -> Trainable:
        return {}

    def compact(self) -> None:
        """Take less room for an export, after which it cannot be trained or saved."""
        for module in self.modules():
            if isinstance(module, Vocabulary):
                module.spellings = module.spellings[:0].clone()  # words are found by hash


def plain_entries(rows: Tensor, lexicon: Lexicon, details: list[Tensor]) -> Entries:
    """For a table without vectors, in which all words count alike."""
    weights = (lexicon.lengths > 0).float()
    return Entries(rows, weights.new_zeros([rows.size(0), 0]), weights, details, [])


def cosine_matrix(
    vectors: Tensor, left_ids: Tensor, right_ids: Tensor, are_whole: bool = False
) -> Tensor:
    """(left words, right words, pairs), from unit vectors by id.

    From small whole numbers it gives the dot products, which are exact on any device.
    """
    left_blocks, right_blocks = split_pairs(left_ids, right_ids, vectors.size(1))
    cosines: list[Tensor] = []
    for index in range(len(left_blocks)):
        left = functional.embedding(left_blocks[index], vectors)
        right = functional.embedding(right_blocks[index], vectors)
        right = right.transpose(1, 2)
        cosines.append(torch.bmm(left, right) if are_whole else product(left, right))
    return join_pairs(cosines)


def split_pairs(left: Tensor, right: Tensor, dimensions: int) -> tuple[list[Tensor], list[Tensor]]:
    """Two (words, pairs) tensors as (pairs, words) blocks whose gathered vectors stay in cache."""
    floats_per_pair = (left.size(0) + right.size(0)) * dimensions
    block = max(1, (1 << 26 if left.is_cuda else 1 << 19) // floats_per_pair)
    return list(left.t().contiguous().split(block)), list(right.t().contiguous().split(block))


def join_pairs(blocks: list[Tensor]) -> Tensor:
    """(pairs, left words, right words) blocks as one (left words, right words, pairs) tensor."""
    whole = torch.cat(blocks) if len(blocks) > 1 else blocks[0]
    return whole.flatten(1).t().contiguous().view(whole.size(1), whole.size(2), whole.size(0))
