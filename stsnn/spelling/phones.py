"""Phone numbers, whose digits may be grouped in any way. Lists and ranges are told apart."""

from typing import NamedTuple

import torch
from torch import Tensor

from stsnn.spelling.numerals import Numerals, characters_at, is_unsigned, power_of_ten
from stsnn.text import ragged
from stsnn.text.splitting import SplitText


class Phones(NamedTuple):
    """(number words,) each. A phone number's words are a *run*."""

    is_part: Tensor
    is_last: Tensor  # of its run
    whole: Tensor  # the run's digits as one number
    zeros: Tensor  # their count if the first is a zero, and otherwise 0
    marks_before: Tensor  # the brackets and hyphens just before it that belong to the run


def find_phones(text: SplitText, numerals: Numerals) -> Phones:
    """Groups of 3, 3 and 4 digits, perhaps after a 1; or any after a `+` or a leading zero."""
    digits, starts = numerals.digits, numerals.starts
    is_dotted = (numerals.points == 2) & (digits == 10) & (numerals.decimals == 7 + 4)
    is_dotted = is_dotted & (characters_at(text, numerals, starts + 3) == ord("."))
    is_group = is_unsigned(numerals) & (numerals.colons == 0) & ((numerals.points == 0) | is_dotted)
    earlier, before = characters_at(text, numerals, torch.stack([starts - 2, starts - 1])).unbind(0)
    is_open, is_spaced = before == ord("("), (before == ord(" ")) | (before == ord("-"))
    is_closed = earlier == ord(")")
    gap = starts - numerals.ends.roll(1)
    is_apart = (earlier == ord(" ")) | (earlier == ord("-")) | (earlier == 0x2212)  # see `signs`
    joins = ((gap == 1) & (is_spaced | is_open | (before == ord(")")))) | (
        (gap == 2) & ((is_closed & is_spaced) | (is_open & is_apart))
    )
    joins = joins & is_group & is_group.roll(1) & (numerals.texts == numerals.texts.roll(1))

    runs = (~joins).cumsum(0)
    firsts, ends = torch.searchsorted(runs, runs), torch.searchsorted(runs, runs, right=True)
    digit_offsets = ragged.offsets_of(digits)
    total = digit_offsets[ends] - digit_offsets[firsts]
    after = digit_offsets[ends] - digit_offsets[1:]
    parts = [
        numerals.whole * power_of_ten(after),
        torch.ones_like(after) << after.clamp(max=15),
        (numerals.whole % 10 != 0).long(),
    ]
    whole, breaks, unround = [_summed(part, runs) for part in parts]

    has_zero, is_single = numerals.has_zero[firsts], ends - firsts == 1
    is_american = breaks == (1 << 7) + (1 << 4) + 1
    has_one = (breaks == (1 << 10) + (1 << 7) + (1 << 4) + 1) & (numerals.whole[firsts] == 1)
    has_plus = (before == ord("+")) & (
        (earlier == ord(" ")) | (earlier == ord("(")) | (earlier == ord(":"))
    )
    is_phone = (
        (is_american & (total == 10))
        | (has_one & (total == 11))
        | ((has_plus & (digits <= 3))[firsts] & (total >= 10) & (total <= 15))
        | (has_zero & (total >= 10) & (total <= 11))
    ) & (unround > 0)
    is_phone = is_group & torch.where(is_single, (total >= 10) & (total <= 15), is_phone)

    closes = joins & (is_closed | (before == ord(")")))
    between = numerals.places - numerals.places.roll(1) - 1
    marks = torch.where(joins, between, (is_open & closes.roll(-1)).long())
    zeros = total * (has_zero | (numerals.whole[firsts] == 0))
    return Phones(is_phone, is_phone & ~joins.roll(-1), whole, zeros, marks * is_phone)


def _summed(values: Tensor, runs: Tensor) -> Tensor:
    """For each word, the sum over its run."""
    return values.new_zeros([runs.size(0) + 1]).index_add_(0, runs, values)[runs]
