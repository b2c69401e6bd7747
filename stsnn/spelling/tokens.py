"""Each word's key and kind in its own text. Words with equal keys are the same word."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.spelling.numbers import Numbers, read_numbers
from stsnn.tables import spelling_flags
from stsnn.tables.spellings import SpellingDetails
from stsnn.text.words import Words


class Tokens(NamedTuple):
    """(words,) in an analysis; (words, pairs), with 0 for padding, in a batch."""

    keys: Tensor  # int64, odd
    flags: Tensor  # int32: see `spelling_flags`


def has(flags: Tensor, flag: int) -> Tensor:
    return (flags & flag).to(torch.bool)


def counted_marks(marks: Tensor, ids: Tensor, spellings: SpellingDetails) -> Tensor:
    """Accents count, except on a word that English writes both ways."""
    return marks * ~has(spellings.flags.index_select(0, ids), spelling_flags.ACCENTED)


def read_tokens(
    words: Words,
    marks: Tensor,
    ids: Tensor,
    spellings: SpellingDetails,
    numbers: Numbers,
    question_words: int,
) -> Tokens:
    """`marks` are from `counted_marks`."""
    keys = spellings.keys.index_select(0, ids) + marks
    flags = spellings.flags.index_select(0, ids) | ((marks != 0).int() * spelling_flags.MARKED)
    if ids.size(0) == 0:
        return Tokens(keys, flags)
    read_numbers(numbers, keys, flags)

    sizes = words.word_offsets.diff()
    opens = has(flags[words.word_offsets[:-1].clamp(max=ids.size(0) - 1)], spelling_flags.OPENER)
    asks = (opens & (sizes <= question_words)).int() * spelling_flags.ASKS
    flags = flags | asks.repeat_interleave(sizes, output_size=ids.size(0))
    return Tokens(keys | 1, flags | _by_context(flags, words.word_offsets))


def _by_context(flags: Tensor, word_offsets: Tensor) -> Tensor:
    """(words,): the flags `EXACT` and `SKIPPED`, which depend on the two neighbours."""
    is_edge = functional.pad(torch.zeros_like(flags, dtype=torch.bool), [0, 1])
    is_inside = ~is_edge.index_fill_(0, word_offsets, 1)
    before, after = flags.roll(1) * is_inside[:-1], flags.roll(-1) * is_inside[1:]
    code = spelling_flags.SIGN | spelling_flags.NUMBER | spelling_flags.LETTER
    is_soft = has(flags, spelling_flags.SOFT_SIGN)
    is_plain = is_soft & ~has(before | after, code | spelling_flags.SOFT_SIGN)
    opens_phrase = spelling_flags.FUNCTION | spelling_flags.PREPOSITION | spelling_flags.OPENER
    is_exact = (
        (has(flags, code) & ~has(flags, spelling_flags.LOOSE_NUMBER))
        | (is_soft & ~is_plain)
        | (has(before | after, spelling_flags.SIGN) & ~has(flags, spelling_flags.QUESTION_MARK))
        | (has(before, spelling_flags.NUMBER) & has(flags, spelling_flags.UNIT))
        | (has(flags, spelling_flags.ARTICLE) & ((after == 0) | has(after, opens_phrase)))  # gate A
    )
    return (is_exact.int() * spelling_flags.EXACT) | (is_plain.int() * spelling_flags.SKIPPED)
