"""Splitting folded text into words."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.text import kinds, ragged
from stsnn.text.hashing import position_keys
from stsnn.text.joiners import find_joiners, find_rare
from stsnn.text.signs import find_digit_breaks, find_signs
from stsnn.text.words import Words, packed_words


class SplitText(NamedTuple):
    """Words, with the way back from them to the folded text and to the original bytes."""

    words: Words
    is_blank: Tensor  # (texts,): the text is empty or only white space
    places: Tensor  # (words' characters,): where each is in `codes`
    codes: Tensor  # (folded characters,): all but the silent ones
    code_offsets: Tensor  # (texts + 1,)
    byte_positions: Tensor  # (folded characters,) int32: a byte of `data` that each came from
    data: Tensor  # (bytes,)
    byte_offsets: Tensor  # (texts + 1,): from 0 to the length of `data`


def split_text(
    data: Tensor,
    byte_codes: Tensor,
    byte_offsets: Tensor,
    joiner_rules: list[str],
    clitics: list[str],
) -> SplitText:
    """`byte_codes` is what `Folding` makes of `data`."""
    silent = ragged.find_few((~byte_codes.to(torch.bool)).to(torch.uint8), 1)
    byte_positions = ragged.positions_but(silent, byte_codes.size(0))
    codes = byte_codes.index_select(0, byte_positions)
    offsets = byte_offsets - torch.searchsorted(silent, byte_offsets)

    rare = find_rare(codes)
    joiners = find_joiners(codes, offsets, rare, joiner_rules, clitics)
    # In a run of joinable characters, only the first starts a word.
    joinable = (codes >= kinds.DIGIT).index_fill_(0, torch.cat([joiners.kept, joiners.dropped]), 1)
    if "signs" in joiner_rules:
        signs, sign_codes = find_signs(codes, offsets, rare, joinable)
        codes.index_copy_(0, signs, sign_codes)
    # n't becomes "not", so that a contraction and its long form share their negation.
    codes.index_fill_(0, joiners.negations, kinds.LETTER | ord("o"))
    continues = functional.pad(joinable[:-1] & joinable[1:], [1, 1])
    continues.index_fill_(0, torch.cat([offsets, joiners.clitics]), 0)
    if "digit_breaks" in joiner_rules:
        continues.index_fill_(0, find_digit_breaks(codes, offsets, rare), 0)

    in_word = (codes >= kinds.SYMBOL).index_fill_(0, joiners.kept, 1)
    places, character_offsets, word_offsets = _locate_words(in_word, continues, offsets)
    is_blank = word_offsets.diff() == 0
    if bool(is_blank.any()):
        # A text without words, such as "???", is compared by its punctuation.
        in_word |= is_blank.repeat_interleave(offsets.diff()) & (codes >= kinds.PUNCTUATION)
        places, character_offsets, word_offsets = _locate_words(in_word, continues, offsets)
        is_blank = ragged.sums(byte_codes != (kinds.SPACE | ord(" ")), byte_offsets) == 0

    characters = codes.index_select(0, places).bitwise_and_(kinds.CODE_POINT)
    words = packed_words(characters, character_offsets, word_offsets)
    return SplitText(words, is_blank, places, codes, offsets, byte_positions, data, byte_offsets)


def _locate_words(
    in_word: Tensor, continues: Tensor, offsets: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """`SplitText.places`, the words' offsets among those, and the texts' among the words."""
    places = in_word.nonzero().squeeze(1)
    starts_word = functional.pad(~continues.index_select(0, places), [0, 1], value=1.0)
    character_offsets = starts_word.nonzero().squeeze(1)
    word_places = places.index_select(0, character_offsets[:-1])
    return places, character_offsets, torch.searchsorted(word_places, offsets)


def word_marks(text: SplitText, positions: Tensor, keys: Tensor) -> Tensor:
    """(words,) int64: a hash of each word's accents and their places, or 0 if it has none.

    `positions` and `keys` are as from `Folding.marks`. A mark belongs to the character before it.
    """
    marks = torch.zeros_like(text.words.hashes)
    if positions.size(0) == 0 or text.places.size(0) == 0:
        return marks
    own = torch.searchsorted(text.byte_positions, positions.int(), right=True) - 1
    characters = torch.searchsorted(text.places, own).clamp(max=text.places.size(0) - 1)
    first = text.code_offsets[torch.searchsorted(text.byte_offsets, positions, right=True) - 1]
    in_word = (text.places[characters] == own) & (own >= first)
    characters, keys = characters[in_word], keys[in_word]
    words = torch.searchsorted(text.words.starts, characters, right=True) - 1
    within = (characters - text.words.starts[words]) & 63
    return marks.index_add_(0, words, keys * position_keys(64, keys.device)[within])


def word_ends(text: SplitText) -> tuple[Tensor, Tensor]:
    """Where each word's first and last characters are in `text.codes`."""
    return text.places[text.words.starts], text.places[text.words.starts + text.words.lengths - 1]


def word_spans(text: SplitText) -> Tensor:
    """Each word's start and end in its own text, in code points as Python slices: (words, 2).

    A span takes in the combining accents that follow its last letter.
    """
    is_lead = (text.data & 0xC0) != 0x80
    is_kept = torch.zeros_like(is_lead).index_fill_(0, text.byte_positions.long(), 1)
    is_edge = functional.pad(is_lead & is_kept, [0, 1]).index_fill_(0, text.byte_offsets, 1)
    edges = is_edge.nonzero().squeeze(1)
    first, last = word_ends(text)
    starts = edges[torch.searchsorted(edges, text.byte_positions[first], right=True) - 1]
    ends = edges[torch.searchsorted(edges, text.byte_positions[last], right=True)]

    code_points_before = ragged.offsets_of(is_lead)
    text_starts = text.byte_offsets[:-1].repeat_interleave(text.words.word_offsets.diff())
    return (
        code_points_before[torch.stack([starts, ends], 1)] - code_points_before[text_starts, None]
    )
