"""Which spellings are one word, what kind of word each is, and which words may stand for others."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.tables import spelling_flags
from stsnn.tables.base import Entries, Table, plain_entries
from stsnn.tables.word_pairs import WordPairs, listed_levels
from stsnn.text import ragged
from stsnn.text.lexicon import Lexicon


class SpellingDetails(NamedTuple):
    flags: Tensor  # (ids,) int32: see `spelling_flags`
    keys: Tensor  # (ids,): the hash of the word's standard spelling
    initials: Tensor  # (ids,) int32: the first character, of its long form if it has one
    openings: Tensor  # (ids,) int32: short codes of its first character and, 16 bits up, second
    long_forms: Tensor  # (ids, 2): the keys of the one or two words that it stands for, or 0
    classes: Tensor  # (ids,): see `WordCosts`
    lemmas: Tensor  # (ids,): the row of its dictionary form, or -1
    row_keys: Tensor  # (ids,): that row times the number of rows; see `WordPairs`
    synonym_keys: Tensor
    synonym_levels: Tensor


def spelling_details(entries: Entries) -> SpellingDetails:
    flags, keys, initials, openings, long_forms, classes, lemmas, row_keys = entries.details[:8]
    pairs, levels = entries.details[8:]
    return SpellingDetails(
        flags, keys, initials, openings, long_forms, classes, lemmas, row_keys, pairs, levels
    )


def synonymy(details: SpellingDetails, first: Tensor, second: Tensor) -> Tensor:
    """From 0 to 1, for two tensors of ids: how surely their lemmas are synonyms."""
    keys = torch.minimum(details.row_keys[first], details.row_keys[second])
    keys = keys + torch.maximum(details.lemmas[first], details.lemmas[second])
    return listed_levels(details.synonym_keys, details.synonym_levels, keys.clamp(min=-1))


class Spellings(Table):
    """An unknown word is its own standard spelling, may be short for another, and has class 0."""

    flags: Tensor  # (words,) int32
    classes: Tensor  # (words,) int16
    standards: Tensor  # (words,) int32: the row of the standard spelling, as color for colour
    lemmas: Tensor  # (words,) int32
    long_forms: Tensor  # (listed words, 3) int32: its row, and those of its words, or -1
    keys: Tensor  # (words + 1,): the last is 0
    listed_rows: Tensor  # (listed words + 1,): ascending, from -1
    long_form_keys: Tensor  # (listed words + 1, 2)
    long_form_initials: Tensor  # (listed words + 1,)

    def __init__(
        self,
        spellings: Tensor,
        flags: Tensor,
        classes: Tensor,
        standards: Tensor,
        lemmas: Tensor,
        long_forms: Tensor,
        row_sizes: Tensor,  # these three list the synonyms among lemmas, as in `WordPairs`
        columns: Tensor,
        levels: Tensor,
    ) -> None:
        super().__init__(["spellings"])
        self.synonyms = WordPairs(spellings, row_sizes, columns, levels)
        self.register_buffer("flags", flags)
        self.register_buffer("classes", classes)
        self.register_buffer("standards", standards)
        self.register_buffer("lemmas", lemmas)
        self.register_buffer("long_forms", long_forms)

        vocabulary = self.synonyms.vocabulary
        hashes = torch.empty_like(vocabulary.rows).scatter_(
            0, vocabulary.rows, vocabulary.sorted_hashes
        )
        keys = functional.pad(hashes[standards], [0, 1])
        listed = functional.pad(
            long_forms[long_forms[:, 0].argsort()], [0, 0, 1, 0], value=-1
        ).long()
        words = vocabulary.words()
        initials = [ord(words[row][0]) for row in listed[:, 1].tolist()]
        derived = {
            "keys": keys,
            "listed_rows": listed[:, 0].contiguous(),
            "long_form_keys": keys[listed[:, 1:]],
            "long_form_initials": torch.tensor(initials, dtype=torch.int32),
        }
        for name, tensor in derived.items():
            self.register_buffer(name, tensor, persistent=False)

    def stored_tensors(self) -> dict[str, Tensor]:
        own = ("flags", "classes", "standards", "lemmas", "long_forms")
        return self.synonyms.stored_tensors() | {name: getattr(self, name) for name in own}

    def compact(self) -> None:
        super().compact()
        self.standards = self.standards[:0].clone()  # `keys` has all that they say

    def forward(self, lexicon: Lexicon) -> Entries:
        rows = self.synonyms.vocabulary(lexicon.hashes)
        is_known, is_word = rows >= 0, lexicon.lengths > 0
        unknown = spelling_flags.UNKNOWN | spelling_flags.SHORT | spelling_flags.INITIALS
        flags = self.flags[rows].masked_fill(~is_known, unknown) * is_word
        keys = torch.where(is_known, self.keys[rows], lexicon.hashes)
        first, second = _first_two(lexicon)
        openings = _short_code(first) | (_short_code(second) << 16)

        place = torch.searchsorted(self.listed_rows, rows, right=True) - 1
        is_listed = is_known & (self.listed_rows[place] == rows)
        flags = flags | (is_listed.int() * spelling_flags.LONG_FORM)
        initials = torch.where(is_listed, self.long_form_initials[place], first)
        long_forms = self.long_form_keys[place] * is_listed.unsqueeze(1)

        lemmas = self.lemmas[rows].long().masked_fill(~is_known, -1)
        classes = self.classes[rows].long() * is_known
        row_keys = lemmas * self.synonyms.vocabulary.size
        details = [flags, keys, initials, openings, long_forms, classes, lemmas, row_keys]
        return plain_entries(rows, lexicon, details + [self.synonyms.keys, self.synonyms.levels])  # noqa: RUF005


def _first_two(lexicon: Lexicon) -> tuple[Tensor, Tensor]:
    """(ids,) each: a word's first and its second character, or 0."""
    both = ragged.pad(lexicon.characters, lexicon.starts, lexicon.lengths.clamp(max=2), 2)
    both = functional.pad(both, [0, 0, 0, 1])
    return both[0], both[1]


def _short_code(characters: Tensor) -> Tensor:
    """15 bits, which are 0 only for 0."""
    return (characters % 0x7FFF + 1) * (characters > 0)
