"""The words that can reverse a meaning: negators, numbers, antonyms and marks of the passive."""

from typing import NamedTuple

import torch
from torch import Tensor

from stsnn.tables import cue_flags, digits
from stsnn.tables.base import Entries, Table, plain_entries
from stsnn.tables.word_pairs import WordPairs, listed_levels
from stsnn.text import selection
from stsnn.text.lexicon import Lexicon


class CueDetails(NamedTuple):
    flags: Tensor  # (ids,) int16: see `cue_flags`
    values: Tensor  # (ids,) float64: of a word that has one of the `NUMBER` flags
    row_keys: Tensor  # (ids,): the word's row times the number of rows; see `WordPairs`
    antonym_keys: Tensor
    antonym_levels: Tensor


def cue_details(entries: Entries) -> CueDetails:
    flags, values, row_keys, antonym_keys, antonym_levels = entries.details
    return CueDetails(flags, values, row_keys, antonym_keys, antonym_levels)


def opposition(entries: Entries, first: Tensor, second: Tensor) -> Tensor:
    """From 0 to 1, for two tensors of ids: how surely the words are antonyms."""
    cues = cue_details(entries)
    keys = torch.minimum(cues.row_keys[first], cues.row_keys[second])
    keys = keys + torch.maximum(entries.rows[first], entries.rows[second])
    return listed_levels(cues.antonym_keys, cues.antonym_levels, keys.clamp(min=-1))


class Cues(Table):
    flags: Tensor  # (words,) int16
    values: Tensor  # (words,) float64

    def __init__(
        self,
        spellings: Tensor,
        flags: Tensor,
        values: Tensor,  # of the number words alone, in their order
        row_sizes: Tensor,  # these three list the antonyms, as in `WordPairs`
        columns: Tensor,
        levels: Tensor,
    ) -> None:
        super().__init__(["cues"])
        self.antonyms = WordPairs(spellings, row_sizes, columns, levels)
        self.register_buffer("flags", flags)
        is_number = (flags & cue_flags.NUMBER) != 0
        self.register_buffer("values", values.new_zeros(len(flags)).index_put((is_number,), values))

    def stored_tensors(self) -> dict[str, Tensor]:
        values = self.values[(self.flags & cue_flags.NUMBER) != 0]
        return self.antonyms.stored_tensors() | {"flags": self.flags, "values": values}

    def forward(self, lexicon: Lexicon) -> Entries:
        rows = self.antonyms.vocabulary(lexicon.hashes)
        is_numeral = digits.is_numeral(lexicon)
        flags = (self.flags[rows] * (rows >= 0)).masked_fill_(is_numeral, cue_flags.DIGITS)
        values, ids = self.values[rows], selection.narrow(is_numeral)
        values[ids] = torch.where(is_numeral[ids], digits.values_of(lexicon, ids), values[ids])
        row_keys = rows * self.antonyms.vocabulary.size
        details = [flags, values, row_keys, self.antonyms.keys, self.antonyms.levels]
        return plain_entries(rows, lexicon, details)
