"""Splitting folded text into words."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.text import kinds, ragged
from stsnn.text.hashing import hash_words
from stsnn.text.joiners import find_joiners


class Words(NamedTuple):
    """The words of many texts, end to end."""

    characters: Tensor  # (characters,) int32: folded code points, with nothing between words
    byte_positions: Tensor  # (characters,): a byte of the input that each character came from
    character_offsets: Tensor  # (words + 1,): where each word starts in `characters`
    word_offsets: Tensor  # (texts + 1,): where each text starts among the words
    hashes: Tensor  # (words,) int64
    is_blank: Tensor  # (texts,): the text is empty or only white space


def split_words(byte_codes: Tensor, byte_offsets: Tensor) -> Words:
    """Split the output of `Folding`. `byte_offsets`, (texts + 1,), runs from 0 to its length."""
    audible = byte_codes.nonzero().squeeze(1)
    codes = byte_codes.index_select(0, audible)
    offsets = torch.searchsorted(audible, byte_offsets)

    joiners = find_joiners(codes, offsets)
    # n't becomes "not", so that a contraction and its long form share their negation.
    codes.index_fill_(0, joiners.negations, kinds.LETTER | ord("o"))
    # In a run of joinable characters, only the first starts a word.
    joinable = (codes >= kinds.DIGIT).index_fill_(0, torch.cat([joiners.kept, joiners.dropped]), 1)
    continues = functional.pad(joinable[:-1] & joinable[1:], [1, 1])
    continues.index_fill_(0, torch.cat([offsets, joiners.clitics]), 0)

    in_word = (codes >= kinds.SYMBOL).index_fill_(0, joiners.kept, 1)
    places = in_word.nonzero().squeeze(1)
    text_starts = torch.searchsorted(places, offsets)
    is_blank = text_starts.diff() == 0
    if bool(is_blank.any()):
        # A text without words, such as "???", is compared by its punctuation.
        is_wordless = is_blank.repeat_interleave(offsets.diff())
        places = (in_word | (is_wordless & (codes >= kinds.PUNCTUATION))).nonzero().squeeze(1)
        text_starts = torch.searchsorted(places, offsets)
        is_blank = ragged.sums(byte_codes != (kinds.SPACE | ord(" ")), byte_offsets) == 0

    characters = codes.index_select(0, places) & kinds.CODE_POINT
    starts_word = functional.pad(~continues.index_select(0, places), [0, 1], value=1.0)
    character_offsets = starts_word.nonzero().squeeze(1)
    return Words(
        characters=characters,
        byte_positions=audible.index_select(0, places),
        character_offsets=character_offsets,
        word_offsets=torch.searchsorted(character_offsets, text_starts),
        hashes=hash_words(characters, character_offsets),
        is_blank=is_blank,
    )


def word_spans(words: Words, data: Tensor, byte_codes: Tensor, byte_offsets: Tensor) -> Tensor:
    """Each word's start and end in its own text, in code points as Python slices: (words, 2).

    A span takes in the combining accents that follow its last letter.
    """
    is_lead = (data & 0xC0) != 0x80
    is_edge = functional.pad(is_lead & (byte_codes != kinds.SILENT), [0, 1])
    edges = is_edge.index_fill_(0, byte_offsets, 1).nonzero().squeeze(1)
    first = words.byte_positions[words.character_offsets[:-1]]
    last = words.byte_positions[words.character_offsets[1:] - 1]
    starts = edges[torch.searchsorted(edges, first, right=True) - 1]
    ends = edges[torch.searchsorted(edges, last, right=True)]

    code_points_before = ragged.offsets_of(is_lead)
    text_starts = byte_offsets[:-1].repeat_interleave(words.word_offsets.diff()).unsqueeze(1)
    return code_points_before[torch.stack([starts, ends], 1)] - code_points_before[text_starts]
