"""Each word's key and kind in its own text. Words with equal keys are the same word."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.spelling.numbers import Numbers, read_numbers
from stsnn.tables import spelling_flags
from stsnn.tables.spellings import SpellingDetails
from stsnn.text import kinds, ragged
from stsnn.text.ragged import take
from stsnn.text.splitting import SplitText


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
    text: SplitText,
    marks: Tensor,
    accents: Tensor,
    ids: Tensor,
    spellings: SpellingDetails,
    numbers: Numbers,
    question_words: int,
) -> Tokens:
    """`accents` are from `counted_marks`, and `marks` add the case of units to them."""
    words = text.words
    keys = spellings.keys.index_select(0, ids) + marks
    flags = spellings.flags.index_select(0, ids) | ((marks != 0).int() * spelling_flags.MARKED)
    if ids.size(0) == 0:
        return Tokens(keys, flags)
    places = take(text.places, words.starts)
    is_initials = _is_initials(flags, text.codes, places)
    keys = torch.where(is_initials, words.hashes + marks, keys)
    flags = flags | (is_initials.int() * spelling_flags.EXACT)
    if numbers.version >= 2:
        is_name = (accents != 0) & _is_latin_name(flags, take(text.codes, places))
        flags = flags | (is_name.int() * spelling_flags.ACCENTED)
    read_numbers(numbers, keys, flags)

    sizes = words.word_offsets.diff()
    opens = _opens_question(ragged.pad(flags, words.word_offsets[:-1], sizes.clamp(max=3), 3))
    asks = (opens & (sizes <= question_words)).int() * spelling_flags.ASKS
    flags = flags | asks.repeat_interleave(sizes, output_size=ids.size(0))
    return Tokens(keys | 1, _with_context(flags, words.word_offsets))


def _is_initials(flags: Tensor, codes: Tensor, places: Tensor) -> Tensor:
    """(words,): a period after its first letter shows that it is no function word: A.N., A."""
    following = take(codes, (places + 1).clamp_(max=codes.size(0) - 1)) & kinds.CODE_POINT
    return (following == ord(".")) & has(flags, spelling_flags.ARTICLE | spelling_flags.PREPOSITION)


def _is_latin_name(flags: Tensor, first_codes: Tensor) -> Tensor:
    """(words,). Only in the Latin script are names typed without their accents."""
    letters = first_codes & kinds.CODE_POINT
    is_latin = (letters >= ord("a")) & (letters <= ord("z"))
    # Unknown words may be short, as may the rare ones that WordNet lacks.
    is_new_name = has(flags, spelling_flags.SHORT) & (first_codes >= kinds.CAPITAL)
    return is_latin & (has(flags, spelling_flags.NAME) | is_new_name)


def _opens_question(flags: Tensor) -> Tensor:
    """(texts,), from the flags of their first words: How; Hi, is; Good morning, is; Hi Jo, how."""
    flags = functional.pad(flags, [0, 0, 0, 2])[:3]
    opens, leads = has(flags, spelling_flags.OPENER), has(flags, spelling_flags.LEAD_IN)
    is_decisive = has(flags, spelling_flags.DECISIVE)  # a question word, or a time of day
    follows = opens[1] | (opens[2] & (leads[1] | is_decisive[2]))
    return opens[0] | (leads[0] & ~is_decisive[0] & follows)


def _with_context(flags: Tensor, word_offsets: Tensor) -> Tensor:
    """(words,): `EXACT`, `SKIPPED` and `LONG_FORM` depend on the two neighbours."""
    is_edge = functional.pad(torch.zeros_like(flags, dtype=torch.bool), [0, 1])
    is_inside = ~is_edge.index_fill_(0, word_offsets, 1)
    before, after = flags.roll(1) * is_inside[:-1], flags.roll(-1) * is_inside[1:]
    code = spelling_flags.SIGN | spelling_flags.NUMBER | spelling_flags.LETTER
    is_soft = has(flags, spelling_flags.SOFT_SIGN)
    is_plain = is_soft & ~has(before | after, code | spelling_flags.SOFT_SIGN)
    opens_phrase = spelling_flags.FUNCTION | spelling_flags.PREPOSITION | spelling_flags.OPENER
    is_number_sign = (
        ((flags & (spelling_flags.LEAD_IN | spelling_flags.WORD)) == spelling_flags.LEAD_IN)
        & has(after, spelling_flags.NUMBER)
        & ~has(before, code | spelling_flags.ARTICLE)  # C# 8
    )
    may_be_code = has(flags, spelling_flags.AFTER_NAME)
    follows_name = has(before, spelling_flags.NAME | spelling_flags.UNKNOWN | spelling_flags.NUMBER)
    in_date = has(before, spelling_flags.PREPOSITION) | has(
        before | after, spelling_flags.NUMBER | spelling_flags.DECISIVE
    )
    is_placed = torch.where(has(flags, spelling_flags.DECISIVE), in_date, follows_name)
    is_exact = (
        (has(flags, code) & ~has(flags, spelling_flags.LOOSE_NUMBER))
        | (is_soft & ~is_plain)
        | (has(before | after, spelling_flags.SIGN) & ~has(flags, spelling_flags.QUESTION_MARK))
        | (has(before, spelling_flags.NUMBER) & has(flags, spelling_flags.UNIT))
        | (has(flags, spelling_flags.ARTICLE) & ((after == 0) | has(after, opens_phrase)))  # gate A
        | (may_be_code & is_placed & (after == 0))  # Portland, OR
    )
    flags = flags & ~((may_be_code & ~is_placed).int() * spelling_flags.LONG_FORM)
    skipped = (is_plain | is_number_sign).int() * spelling_flags.SKIPPED
    return flags | (is_exact.int() * spelling_flags.EXACT) | skipped
