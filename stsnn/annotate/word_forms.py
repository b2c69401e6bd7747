"""Lemmas, stems and the stop list."""

import torch
from torch import Tensor

from stsnn.annotate import tags
from stsnn.stored import StoredModule, unpack_spellings
from stsnn.tables.vocabulary import Vocabulary
from stsnn.text import ragged
from stsnn.text.strings import as_words
from stsnn.text.words import Words, change_endings

STEM_COLUMN = len(tags.NAMES)


class WordForms(StoredModule):
    """A lemma or a stem is a rule: cut so many characters off the word, and add an ending.

    Rule 0 changes nothing, and is the rule of every word that the table lacks.
    """

    cells: Tensor  # (changed forms,) int32: word * (tags + 1) + its tag, or + tags for its stem
    cell_rules: Tensor  # (changed forms,) int16
    cuts: Tensor  # (rules,)
    endings: Tensor  # (bytes,): a line for each rule
    stop_rows: Tensor  # (stop words,)
    rules: Tensor  # (words + 1, tags + 1): the last row is for unknown words
    is_stop: Tensor  # (words + 1,)
    ending_characters: Tensor
    ending_offsets: Tensor  # (rules + 1,)

    def __init__(
        self,
        spellings: Tensor,
        cells: Tensor,
        cell_rules: Tensor,
        cuts: Tensor,
        endings: Tensor,
        stop_rows: Tensor,
    ) -> None:
        super().__init__()
        self.vocabulary = Vocabulary(spellings)
        stored = {"cells": cells, "cell_rules": cell_rules, "cuts": cuts, "endings": endings}
        for name, tensor in (stored | {"stop_rows": stop_rows}).items():
            self.register_buffer(name, tensor)

        rules = cell_rules.new_zeros(self.vocabulary.size + 1, STEM_COLUMN + 1)
        rules.view(-1)[cells] = cell_rules
        spelled = as_words(unpack_spellings(endings))
        derived = {
            "rules": rules,
            "is_stop": torch.isin(torch.arange(len(rules)), stop_rows),
            "ending_characters": spelled.characters,
            "ending_offsets": ragged.offsets_of(spelled.lengths),
        }
        for name, tensor in derived.items():
            self.register_buffer(name, tensor, persistent=False)

    def forward(self, words: Words, rows: Tensor, columns: Tensor) -> Words:
        """The lemmas, where `columns` are the words' tags; their stems, where they are -1."""
        rules = self.rules[rows, columns]
        chosen = rules.nonzero().squeeze(1)
        rules = rules[chosen].long()
        starts = self.ending_offsets[rules]
        lengths = self.ending_offsets[rules + 1] - starts
        return change_endings(
            words, chosen, self.cuts[rules], self.ending_characters, starts, lengths
        )
