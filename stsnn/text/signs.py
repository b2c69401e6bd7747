"""The splitting rules "signs" and "digit_breaks". Checkpoints select them, so they never change."""

import torch
from torch import Tensor

from stsnn.text import kinds
from stsnn.text.joiners import Rare, spells, window_at
from stsnn.text.ragged import take


def find_signs(
    codes: Tensor, offsets: Tensor, rare: Rare, is_joined: Tensor
) -> tuple[Tensor, Tensor]:
    """The positions of punctuation that is a word by itself, and its codes as such.

    That is all of it but commas, quotes, hyphens inside words, and closing periods and `!`. A
    hyphen that ends a word, as in `AB-`, becomes a minus sign, which tables can tell from a dash.
    """
    is_mark = (rare.codes > kinds.CONTROL) & (rare.codes < kinds.SYMBOL)
    may_open = (rare.following >= kinds.DIGIT) | (rare.following == kinds.SLASH)
    closes = (rare.codes == kinds.PERIOD) & ~may_open & (rare.following != kinds.PERIOD)
    places = rare.places[is_mark & (rare.codes != kinds.COMMA) & ~closes]  # most marks, so early
    places = places[~take(is_joined, places)]
    window = window_at(codes, offsets, places, -2, 5)
    earlier, before, mark, after, later = window[:5].unbind(0)
    follows_word, opens_word = before >= kinds.DIGIT, after >= kinds.DIGIT
    follows_digit = follows_word & (before < kinds.LETTER)
    subtracts = (follows_digit & (after < kinds.LETTER)) | (
        (torch.minimum(before, after) >= kinds.LETTER)
        & (torch.maximum(earlier, later) < kinds.DIGIT)
    )
    in_path = (after == kinds.SLASH) | ((after == kinds.PERIOD) & (later == kinds.SLASH))
    in_formula = follows_digit | (after == kinds.OPEN_BRACKET)
    is_plain = (
        ((mark == kinds.HYPHEN) & follows_word & opens_word & ~subtracts)
        | ((mark == kinds.PERIOD) & ~in_path & (~opens_word | (before == kinds.PERIOD)))
        | ((mark == kinds.EXCLAMATION) & ~(in_formula | opens_word | (after == kinds.EQUALS)))
        | ((mark == kinds.APOSTROPHE) & ~in_formula)
        # Inches, unless the quote may be one that closes a file's cell
        | ((mark == kinds.QUOTE) & ~(follows_digit & (window[3:].amax(0) >= kinds.PUNCTUATION)))
    )
    signs = mark + (kinds.SYMBOL - kinds.PUNCTUATION)
    signs.masked_fill_((mark == kinds.HYPHEN) & follows_word & ~opens_word, kinds.MINUS)
    return places[~is_plain], signs[~is_plain]


def find_digit_breaks(codes: Tensor, offsets: Tensor, rare: Rare) -> Tensor:
    """Where letters follow digits or digits letters, as in `80x30`, but not in `3rd`."""
    before = take(codes, (rare.places - 1).clamp_(min=0))
    meets_letter = torch.maximum(before, rare.following) >= kinds.LETTER
    places = rare.places[(rare.codes >= kinds.DIGIT) & (rare.codes < kinds.LETTER) & meets_letter]
    window = window_at(codes, offsets, places, -1, 4)
    is_break = window[2] >= kinds.LETTER
    for ending in ["st", "nd", "rd", "th"]:
        is_break = is_break & ~spells(window[2:], ending)
    return torch.cat([places[window[0] >= kinds.LETTER], places[is_break] + 1])
