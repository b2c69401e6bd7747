"""The splitting rules "signs" and "digit_breaks". Checkpoints select them, so they never change."""

import torch
from torch import Tensor

from stsnn.text import kinds
from stsnn.text.joiners import Rare, spells, window_at
from stsnn.text.ragged import take


def find_signs(codes: Tensor, offsets: Tensor, rare: Rare, is_joined: Tensor) -> Tensor:
    """The positions of punctuation that is a word by itself.

    That is all of it but commas, quotes, hyphens inside words, and closing periods and `!`.
    """
    is_mark = (rare.codes > kinds.CONTROL) & (rare.codes < kinds.SYMBOL)
    closes = (rare.codes == kinds.PERIOD) & (rare.following < kinds.DIGIT)  # most marks, so early
    places = rare.places[is_mark & (rare.codes != kinds.COMMA) & ~closes]
    places = places[~take(is_joined, places)]
    before, mark, after, later = window_at(codes, offsets, places, -1, 3).unbind(0)
    follows_digit = (before >= kinds.DIGIT) & (before < kinds.LETTER)
    opens_word = after >= kinds.DIGIT
    is_range = follows_digit & (after < kinds.LETTER)
    goes_on = (after >= kinds.PUNCTUATION) | (later >= kinds.PUNCTUATION)
    negates = opens_word | (after == kinds.EQUALS) | (after == kinds.OPEN_BRACKET)
    is_plain = (
        ((mark == kinds.HYPHEN) & (before >= kinds.DIGIT) & opens_word & ~is_range)
        | ((mark == kinds.PERIOD) & (~opens_word | (before == kinds.PERIOD)))
        | ((mark == kinds.EXCLAMATION) & ~negates)
        # Feet and inches, unless the quote may be one that closes a file's cell
        | ((mark == kinds.APOSTROPHE) & ~follows_digit)
        | ((mark == kinds.QUOTE) & ~(follows_digit & goes_on))
    )
    return places[~is_plain]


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
