"""The splitting rules "signs" and "digit_breaks". Checkpoints select them, so they never change."""

import torch
from torch import Tensor

from stsnn.text import kinds, selection
from stsnn.text.joiners import Rare, spells, window_at
from stsnn.text.ragged import take


def recode_signs(codes: Tensor, offsets: Tensor, rare: Rare, is_joined: Tensor) -> None:
    """Gives the punctuation that is a word by itself a symbol's code, in place.

    That is all of it but commas, quotes, hyphens inside words, and closing periods and `!`. A
    hyphen that ends a word, as in `AB-`, becomes a minus sign, which tables can tell from a dash.
    """
    is_mark = (rare.codes > kinds.CONTROL) & (rare.codes < kinds.SYMBOL)
    may_open = (rare.following >= kinds.DIGIT) | (rare.following == kinds.SLASH)
    closes = (rare.codes == kinds.PERIOD) & ~may_open & (rare.following != kinds.PERIOD)
    is_open = is_mark & (rare.codes != kinds.COMMA) & ~closes & ~take(is_joined, rare.places)
    rows = selection.narrow(is_open)
    places = take(rare.places, rows)
    window = window_at(codes, offsets, places, -4, 5)
    is_minus, window = _is_minus(window), window[2:]
    earlier, before, mark, after, later = window[:5].unbind(0)
    follows_word, opens_word = before >= kinds.DIGIT, after >= kinds.DIGIT
    follows_digit = follows_word & (before < kinds.LETTER)
    subtracts = (follows_digit & (after < kinds.LETTER)) | (
        (torch.minimum(before, after) >= kinds.LETTER)
        & (torch.maximum(earlier, later) < kinds.DIGIT)
    )
    in_path = (after == kinds.SLASH) | ((after == kinds.PERIOD) & (later == kinds.SLASH))
    # As in `1..5`
    spans = (torch.minimum(earlier, after) >= kinds.DIGIT) & (
        torch.maximum(earlier, after) < kinds.LETTER
    )
    in_formula = follows_digit | (after == kinds.OPEN_BRACKET)
    is_plain = (
        ((mark == kinds.HYPHEN) & follows_word & opens_word & ~subtracts & ~is_minus)
        | ((mark == kinds.PERIOD) & ~in_path & (~opens_word | ((before == kinds.PERIOD) & ~spans)))
        | ((mark == kinds.EXCLAMATION) & ~(in_formula | opens_word | (after == kinds.EQUALS)))
        | ((mark == kinds.APOSTROPHE) & ~in_formula)
        # Inches, unless the quote may be one that closes a file's cell
        | ((mark == kinds.QUOTE) & ~(follows_digit & (window[3:].amax(0) >= kinds.PUNCTUATION)))
    )
    signs = mark + (kinds.SYMBOL - kinds.PUNCTUATION)
    signs.masked_fill_((mark == kinds.HYPHEN) & follows_word & ~opens_word, kinds.MINUS)
    is_sign = take(is_open, rows) & ~is_plain
    codes.index_copy_(0, places, torch.where(is_sign, signs, take(codes, places)))


def _is_minus(window: Tensor) -> Tensor:
    """For a hyphen between a letter and a digit: `1e-5`, `UTC-5`, `x-10`, `k-1`; not `F-16`.

    `window` is (9, marks), with the mark in the middle.
    """
    is_digit = (window >= kinds.DIGIT) & (window < kinds.LETTER)
    is_edge, letters = window < kinds.DIGIT, window - kinds.LETTER
    is_variable = (letters == ord("n")) | (letters == ord("x")) | (letters == ord("y"))
    earlier = letters[1:4].long().clamp(min=0)
    last_three = (earlier[0] << 42) + (earlier[1] << 21) + earlier[2]
    is_zone = torch.zeros_like(is_edge[0])
    for zone in ["utc", "gmt", "est", "edt", "cst", "cdt", "mst", "mdt", "pst", "pdt", "cet"]:
        is_zone |= last_three == (ord(zone[0]) << 42) + (ord(zone[1]) << 21) + ord(zone[2])
    is_term = (letters[2] < 0) & (is_variable[3] | (is_edge[2] & (letters[3] >= 0) & is_edge[6]))
    is_signed = (is_zone & (letters[0] < 0)) | (is_digit[2] & (letters[3] == ord("e"))) | is_term
    return (is_signed & is_digit[5]) | (is_digit[3] & is_variable[5] & is_edge[6])


def break_at_digits(continues: Tensor, codes: Tensor, offsets: Tensor, rare: Rare) -> None:
    """Clears `continues` where letters and digits meet, as in `80x30`, but not in `3rd`."""
    before = take(codes, (rare.places - 1).clamp_(min=0))
    meets_letter = torch.maximum(before, rare.following) >= kinds.LETTER
    is_open = (rare.codes >= kinds.DIGIT) & (rare.codes < kinds.LETTER) & meets_letter
    rows = selection.narrow(is_open)
    places, is_open = take(rare.places, rows), take(is_open, rows)
    window = window_at(codes, offsets, places, -1, 4)
    is_break = is_open & (window[2] >= kinds.LETTER)
    for ending in ["st", "nd", "rd", "th"]:
        is_break = is_break & ~spells(window[2:], ending)
    selection.fill_where(continues, places, is_open & (window[0] >= kinds.LETTER), 0)
    selection.fill_where(continues, places + 1, is_break, 0)
