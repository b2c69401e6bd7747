"""How each word of a number is written, beyond its value."""

from typing import NamedTuple

import torch
from torch import Tensor

from stsnn.text import kinds, ragged
from stsnn.text.ragged import take
from stsnn.text.splitting import SplitText


class Numerals(NamedTuple):
    """(number words,) each. Only a word's first 15 characters are read."""

    places: Tensor  # among all words
    texts: Tensor  # from 1
    starts: Tensor  # where its first character is in the folded text
    ends: Tensor  # and where the one after its last is
    is_alone: Tensor  # it is all of its number
    digits: Tensor  # how many
    whole: Tensor  # its digits as one number
    decimals: Tensor  # the digits after its points and colons, summed
    points: Tensor
    colons: Tensor
    is_negative: Tensor
    has_zero: Tensor  # it opens with a zero or a point, after any minus, and is not `0`
    is_ordinal: Tensor  # as `3rd`
    is_odd: Tensor  # it has characters that are not counted above, and is no number word


def read_numerals(text: SplitText, places: Tensor, is_first: Tensor) -> Numerals:
    words = text.words
    starts, lengths = words.starts[places], words.lengths[places]
    characters = ragged.pad(words.characters, starts, lengths.clamp(max=15), 15)
    is_digit = (characters >= ord("0")) & (characters <= ord("9"))
    is_point, is_colon = characters == ord("."), characters == ord(":")
    digits = is_digit.sum(0)
    digits_after = digits - is_digit.cumsum(0)
    others = ((characters > ord(":")) | (characters == ord("'"))).sum(0)
    is_negative = characters[0] == ord("-")
    opening = take(words.characters, starts + (is_negative & (lengths > 1)))
    ending = take(words.characters, torch.stack([(lengths - 2).clamp(min=0), lengths - 1]) + starts)
    is_ordinal = (digits > 0) & (others == 2) & ((ending >= ord("a")) & (ending <= ord("z"))).all(0)
    return Numerals(
        places=places,
        texts=torch.searchsorted(words.word_offsets, places, right=True),
        starts=text.places[starts],
        ends=text.places[starts + lengths - 1] + 1,
        is_alone=is_first & is_first.roll(-1),
        digits=digits,
        whole=((characters - ord("0")) * is_digit * power_of_ten(digits_after)).sum(0),
        decimals=(digits_after * (is_point | is_colon)).sum(0),
        points=is_point.sum(0),
        colons=is_colon.sum(0),
        is_negative=is_negative,
        has_zero=((opening == ord("0")) | (opening == ord("."))) & (lengths > 1),
        is_ordinal=is_ordinal,
        is_odd=(lengths > 15) | ((others > 0) & (others < lengths) & ~is_ordinal),
    )


def power_of_ten(exponents: Tensor) -> Tensor:
    """int64, so exact; an exponent counts as at least 0 and at most 18."""
    return take(10 ** torch.arange(19, device=exponents.device), exponents.clamp(0, 18))


def is_unsigned(numerals: Numerals) -> Tensor:
    """A whole number's only word, of digits and perhaps points or colons."""
    is_other = numerals.is_odd | numerals.is_negative | numerals.is_ordinal
    return numerals.is_alone & (numerals.digits > 0) & ~is_other


def characters_at(text: SplitText, numerals: Numerals, places: Tensor) -> Tensor:
    """The folded characters at (..., number words) places; spaces beyond each word's text."""
    first, end = text.code_offsets[numerals.texts - 1], text.code_offsets[numerals.texts]
    found = take(text.codes, places.clamp(0, text.codes.size(0) - 1)) & kinds.CODE_POINT
    return found.masked_fill((places < first) | (places >= end), ord(" "))
