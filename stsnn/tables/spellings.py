"""Which spellings are one word, what kind of word each is, and which words may stand for others."""

import functools
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.tables import spelling_flags
from stsnn.tables.base import Entries, Table, plain_entries
from stsnn.tables.word_pairs import WordPairs, listed_levels
from stsnn.text import ragged
from stsnn.text.lexicon import Lexicon

MAX_LONG_FORM_WORDS = 8


class SpellingDetails(NamedTuple):
    flags: Tensor  # (ids,) int32: see `spelling_flags`
    keys: Tensor  # (ids,): the hash of the word's standard spelling
    initials: Tensor  # (ids,) int32: the first character, of its first long form if it has one
    initial_bits: Tensor  # (ids,) int32: a bit for its first character, and for its long forms'
    openings: Tensor  # (ids,) int32: short codes of its first character and, 16 bits up, second
    listings: Tensor  # (ids,): its row of `long_forms`, or 0
    classes: Tensor  # (ids,): see `WordCosts`
    lemmas: Tensor  # (ids,): the row of its dictionary form, or -1
    row_keys: Tensor  # (ids,): that row times the number of rows; see `WordPairs`
    synonym_keys: Tensor
    synonym_levels: Tensor
    long_forms: Tensor  # see `Spellings.listed_forms`


def spelling_details(entries: Entries) -> SpellingDetails:
    flags, keys, initials, bits, openings, listings, classes, lemmas, row_keys = entries.details[:9]
    pairs, levels, long_forms = entries.details[9:]
    return SpellingDetails(
        flags,
        keys,
        initials,
        bits,
        openings,
        listings,
        classes,
        lemmas,
        row_keys,
        pairs,
        levels,
        long_forms,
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
    # (long forms, 1 + most words) int32: the short word's row, then its words' rows, padded
    # with -1. A short word may have several.
    long_forms: Tensor
    keys: Tensor  # (words + 1,): the last is 0
    listed_rows: Tensor  # (listed words + 1,): ascending, from -1
    # (listed words + 1, most forms, 1 + most words): a long form's first character and its keys,
    # padded with 0
    listed_forms: Tensor
    listed_bits: Tensor  # (listed words + 1,) int32: of those characters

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
        if not 1 <= long_forms.size(1) - 1 <= MAX_LONG_FORM_WORDS:
            raise ValueError(f"a long form has 1 to {MAX_LONG_FORM_WORDS} words")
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
        derived = {"keys": keys} | _by_short_word(long_forms, keys, vocabulary.words())
        for name, tensor in derived.items():
            self.register_buffer(name, tensor, persistent=False)

    def stored_tensors(self) -> dict[str, Tensor]:
        own = ("flags", "classes", "standards", "lemmas", "long_forms")
        return self.synonyms.stored_tensors() | {name: getattr(self, name) for name in own}

    def lemmas_by_word(self) -> dict[str, str]:
        words = self.synonyms.vocabulary.words()
        return {word: words[row] for word, row in zip(words, self.lemmas.tolist(), strict=True)}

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
        listings = place * is_listed
        initials = torch.where(is_listed, self.listed_forms[:, 0, 0][listings].int(), first)
        bits = _initial_bit(first) | self.listed_bits[listings]

        lemmas = self.lemmas[rows].long().masked_fill(~is_known, -1)
        classes = self.classes[rows].long() * is_known
        row_keys = lemmas * self.synonyms.vocabulary.size
        details = [flags, keys, initials, bits, openings, listings, classes, lemmas, row_keys]
        details += [self.synonyms.keys, self.synonyms.levels, self.listed_forms]
        return plain_entries(rows, lexicon, details)


def _by_short_word(long_forms: Tensor, keys: Tensor, words: list[str]) -> dict[str, Tensor]:
    """The `listed_` buffers of `Spellings`."""
    forms = long_forms[long_forms[:, 0].argsort(stable=True)].long()
    rows, owners, counts = forms[:, 0].unique_consecutive(return_inverse=True, return_counts=True)
    ranks = ragged.positions_within(ragged.offsets_of(counts), len(forms))
    initials = torch.tensor([ord(words[row][0]) for row in forms[:, 1].tolist()], dtype=torch.int64)
    listed = keys.new_zeros([len(rows) + 1, max(counts.tolist(), default=1), forms.size(1)])
    listed[owners + 1, ranks] = torch.cat([initials.unsqueeze(1), keys[forms[:, 1:]]], 1)
    bits = functools.reduce(torch.bitwise_or, _initial_bit(listed[:, :, 0].int()).unbind(1))
    return {
        "listed_rows": functional.pad(rows, [1, 0], value=-1),
        "listed_forms": listed,
        "listed_bits": bits.contiguous(),
    }


def _initial_bit(characters: Tensor) -> Tensor:
    """A different bit for each of the letters a to z, and no bit for 0."""
    return (characters > 0).int() << (characters % 31)


def _first_two(lexicon: Lexicon) -> tuple[Tensor, Tensor]:
    """(ids,) each: a word's first and its second character, or 0."""
    both = ragged.pad(lexicon.characters, lexicon.starts, lexicon.lengths.clamp(max=2), 2)
    both = functional.pad(both, [0, 0, 0, 1])
    return both[0], both[1]


def _short_code(characters: Tensor) -> Tensor:
    """15 bits, which are 0 only for 0."""
    return (characters % 0x7FFF + 1) * (characters > 0)
