"""The values of words that are written in digits: part of the rule set "english-1"."""

import torch
from torch import Tensor

from stsnn.text import ragged
from stsnn.text.lexicon import Lexicon


def is_numeral(lexicon: Lexicon) -> Tensor:
    """(ids,): the word starts with a digit, a minus or a point, or ends in a digit."""
    if lexicon.characters.size(0) == 0:
        return lexicon.lengths > 0
    first = lexicon.characters[lexicon.starts]
    last = lexicon.characters[lexicon.starts + lexicon.lengths - 1]
    is_mark = ((first == ord("-")) | (first == ord("."))) & (lexicon.lengths > 1)
    return (_is_digit(first) | _is_digit(last) | is_mark) & (lexicon.lengths > 0)


def values_of(lexicon: Lexicon, ids: Tensor) -> Tensor:
    """float64: `-4`, `3.50`, `10:30` as 10.3, and `3rd` or `5km` without their letters.

    Anything else, such as `1.2.3`, `a380` or a 20-digit code, gets a value made from its hash.
    """
    opaque = (lexicon.hashes[ids] & 0xFFFFFFFFFFF).double() + 1e15
    if ids.size(0) == 0:
        return opaque
    lengths = lexicon.lengths[ids]
    # (characters, numerals). float64 holds 15 digits exactly.
    characters = ragged.pad(lexicon.characters, lexicon.starts[ids], lengths.clamp(max=15), 15)
    is_digit = _is_digit(characters)
    is_point = (characters == ord(".")) | (characters == ord(":"))
    is_letter = (characters > ord(":")) | (characters == ord("'"))
    digits_after = is_digit.sum(0) - is_digit.cumsum(0)
    powers = ragged.take(10 ** torch.arange(16, device=ids.device), digits_after)
    whole = ((characters - ord("0")) * is_digit * powers).sum(0)
    values = whole.double() / (powers * is_point).sum(0).clamp(min=1)
    values = torch.where(characters[0] == ord("-"), -values, values)
    is_plain = (lengths <= 15) & (is_point.sum(0) <= 1) & ((digits_after * is_letter).sum(0) == 0)
    return torch.where(is_plain, values, opaque)


def _is_digit(characters: Tensor) -> Tensor:
    return (characters >= ord("0")) & (characters <= ord("9"))
