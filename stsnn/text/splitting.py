"""Splitting folded text into words."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.text import kinds, ragged
from stsnn.text.hashing import position_keys
from stsnn.text.joiners import find_joiners, find_rare
from stsnn.text.selection import fill_where, find, read
from stsnn.text.signs import break_at_digits, recode_signs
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
    leads: Tensor  # see `find_leads`


def split_text(
    data: Tensor,
    leads: Tensor,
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
    marks = joiners.places
    # In a run of joinable characters, only the first starts a word.
    joinable = fill_where(codes >= kinds.DIGIT, marks, joiners.is_kept | joiners.is_dropped, 1)
    if "signs" in joiner_rules:
        recode_signs(codes, offsets, rare, joinable)
    # n't becomes "not", so that a contraction and its long form share their negation.
    fill_where(codes, marks, joiners.is_negation, kinds.LETTER | ord("o"))
    continues = functional.pad(joinable[:-1] & joinable[1:], [1, 1]).index_fill_(0, offsets, 0)
    fill_where(continues, marks, joiners.is_clitic, 0)
    fill_where(continues, (marks - 1).clamp_(min=0), joiners.is_negation, 0)
    if "digit_breaks" in joiner_rules:
        break_at_digits(continues, codes, offsets, rare)

    in_word = fill_where(codes >= kinds.SYMBOL, marks, joiners.is_kept, 1)
    located: list[Tensor] = []
    if codes.is_cuda:  # which rather takes the next step than waits to learn if that is needed
        is_blank = ragged.sums(in_word & ~continues[:-1], offsets) == 0
    else:
        located = _locate_words(in_word, continues, offsets)
        is_blank = located[2].diff() == 0
    if codes.is_cuda or bool(is_blank.any()):
        # A text without words, such as "???", is compared by its punctuation.
        is_wordless = is_blank.repeat_interleave(offsets.diff(), output_size=codes.size(0))
        in_word |= is_wordless & (codes >= kinds.PUNCTUATION)
        located = _locate_words(in_word, continues, offsets)
        is_blank = ragged.sums(byte_codes != (kinds.SPACE | ord(" ")), byte_offsets) == 0

    places, character_offsets, word_offsets = located
    characters = codes.index_select(0, places).bitwise_and_(kinds.CODE_POINT)
    words = packed_words(characters, character_offsets, word_offsets)
    return SplitText(
        words, is_blank, places, codes, offsets, byte_positions, data, byte_offsets, leads
    )


def _locate_words(in_word: Tensor, continues: Tensor, offsets: Tensor) -> list[Tensor]:
    """`SplitText.places`, the words' offsets among those, and the texts' among the words."""
    opens = in_word & ~continues[:-1]
    characters, words = read([in_word.count_nonzero(), opens.count_nonzero()])
    places = find(in_word, characters).squeeze(1)
    starts_word = functional.pad(opens.index_select(0, places), [0, 1], value=1.0)
    character_offsets = find(starts_word, words + 1).squeeze(1)
    word_places = places.index_select(0, character_offsets[:-1])
    return [places, character_offsets, torch.searchsorted(word_places, offsets)]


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
    words = torch.searchsorted(text.words.starts, characters, right=True) - 1
    within = (characters - text.words.starts[words]) & 63
    return marks.index_add_(0, words, keys * in_word * position_keys(64, keys.device)[within])


def word_ends(text: SplitText) -> tuple[Tensor, Tensor]:
    """Where each word's first and last characters are in `text.codes`."""
    starts = text.words.starts
    return ragged.take(text.places, starts), ragged.take(
        text.places, starts + text.words.lengths - 1
    )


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
