"""Dates, times and exponents, as patterns of words. They never change: saved models use them."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from stsnn.spelling.numerals import Numerals, characters_at, is_unsigned, power_of_ten
from stsnn.text import ragged, selection
from stsnn.text.hashing import hash_words
from stsnn.text.ragged import take
from stsnn.text.splitting import SplitText

_ORDINALS = """first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth
    thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth
    thirtieth"""
_MONTHS = """january jan, february feb, march mar, april apr, may, june jun, july jul, august aug,
    september sep sept, october oct, november nov, december dec"""
# Each word's class and amount. O is an ordinal, T a frequency, and P half of the day.
_WORDS = {
    **{
        name: ("M", month)
        for month, names in enumerate(_MONTHS.split(","), 1)
        for name in names.split()
    },
    **dict.fromkeys(_ORDINALS.split(), ("O", 0)),
    **{word: (word, 0) for word in "-/+e"},
    **{"am": ("P", 0), "pm": ("P", 720), "of": ("o", 0), "the": ("t", 0)},
    **{"twice": ("T", 0), "thrice": ("T", 0), "between": ("B", 0)},
}
# Where two overlap, the earlier here holds. `15/03/2021` is left out with `03/04/2021`.
_PATTERNS = "Y-m-d Y/m/d DoMY MtDY DMY MDY DoM MtD DM MD HP C Xe-n Xe+n Xen"
_WEIGHTS = {"Y": 10000, "M": 100, "m": 100, "D": 1, "d": 1, "P": 1, "n": 1}

# The units that only their case tells from another, which takes the spelling in one case:
# bits from bytes, milli from mega, molar from metres.
CASED_UNITS = """Kb Mb Gb Tb Pb Kib Mib Gib Tib kBps KBps MBps GBps TBps Bps mW mWh mV mA mJ mN mHz
    mPa meV m\u03a9 mS mM Mm nM Nm pA"""


class Lists(NamedTuple):
    hashes: Tensor  # (listed words,): ascending
    classes: Tensor  # (listed words,): a bit
    amounts: Tensor  # (listed words,)
    patterns: Tensor  # (8, patterns, 1): the class from 3 words before the key's word on, or 0
    weights: Tensor  # (8, patterns)


class Notations(nn.Module):
    hashes: Tensor
    classes: Tensor
    amounts: Tensor
    patterns: Tensor
    weights: Tensor
    cased_units: Tensor  # (units,): a word's hash plus a bit for each capital; ascending

    def __init__(self) -> None:
        super().__init__()
        hashes, order = _hashes(list(_WORDS)).sort()
        rows = [_centred(pattern) for pattern in _PATTERNS.split()]
        weights = torch.tensor([[_WEIGHTS.get(name, 0) for name in row] for row in rows])
        signs = torch.tensor([-1 if "e-" in row else 1 for row in rows])
        units = CASED_UNITS.split()
        cases = [sum(letter.isupper() << at for at, letter in enumerate(unit)) for unit in units]
        tensors = {
            "hashes": hashes,
            "classes": torch.tensor([class_bits(name) for name, _ in _WORDS.values()])[order],
            "amounts": torch.tensor([amount for _, amount in _WORDS.values()])[order],
            "patterns": torch.tensor([[*map(class_bits, row)] for row in rows]).t().unsqueeze(2),
            "weights": weights.t() * signs,
            "cased_units": (_hashes(units) + torch.tensor(cases)).sort()[0],
        }
        for name, tensor in tensors.items():
            self.register_buffer(name, tensor.contiguous(), persistent=False)

    def forward(self) -> Lists:
        return Lists(self.hashes, self.classes, self.amounts, self.patterns, self.weights)


def class_bits(names: str) -> int:
    """A letter names each class of word, and a space none.

    Of numbers: a year, a month and a day of two digits, any day, an hour, a time on the 24-hour
    clock, a mantissa and an exponent. `_WORDS` lists the others.
    """
    bits = 0
    for name in names.strip():
        bits |= 1 << "YmdDHCXnMP-/+eotOTB".index(name)
    return bits


def _centred(pattern: str) -> str:
    """Eight classes, of which the fourth is of the word that takes the key."""
    own = next(pattern.index(name) for name in "YDHCX" if name in pattern)
    return (" " * (3 - own) + pattern).ljust(8)


def _hashes(words: list[str]) -> Tensor:
    characters = torch.tensor([*map(ord, "".join(words).lower())])
    return hash_words(characters, ragged.offsets_of(torch.tensor([*map(len, words)])))


class Around(NamedTuple):
    """(8, number words): the words from 3 before each to 4 after it."""

    places: Tensor  # beyond its text, its own
    is_inside: Tensor
    classes: Tensor  # of the listed words alone
    amounts: Tensor


def look_around(text: SplitText, numerals: Numerals, lists: Lists) -> Around:
    offsets = text.words.word_offsets
    places = numerals.places + torch.arange(-3, 5, device=offsets.device).unsqueeze(1)
    is_inside = (places >= offsets[numerals.texts - 1]) & (places < offsets[numerals.texts])
    places = torch.where(is_inside, places, numerals.places)
    hashes = take(text.words.hashes, places)
    rows = torch.searchsorted(lists.hashes, hashes).clamp_(max=lists.hashes.size(0) - 1)
    is_listed = is_inside & (take(lists.hashes, rows) == hashes)
    classes, amounts = take(lists.classes, rows) * is_listed, take(lists.amounts, rows) * is_listed
    return Around(places, is_inside, classes, amounts)


class Matches(NamedTuple):
    """(number words,) each, for the patterns whose key they take."""

    is_date: Tensor
    is_time: Tensor
    is_power: Tensor
    amounts: Tensor  # a date as 20210315, or a time in minutes
    values: Tensor  # float64: of a number with an exponent
    covers: Tensor  # (8, number words): which words around it are of its pattern


def match_patterns(
    text: SplitText,
    numerals: Numerals,
    around: Around,
    lists: Lists,
    values: Tensor,
    is_loose: Tensor,
    is_free: Tensor,
) -> Matches:
    """`values` are those of the words' numbers. Only the words that are `is_free` may match."""
    is_no_day = is_loose | (around.classes[3] == class_bits("T"))
    own, amounts, minutes = _classes(text, numerals, values, is_no_day)
    # Each pattern but the 24-hour clock has a listed word other than "of" and "the". Few have one.
    is_near = (around.classes & class_bits("MP-/e")).amax(0) != 0
    rows = selection.narrow((own != 0) & (is_near | ((own & class_bits("C")) != 0)))
    places = around.places.index_select(1, rows)
    spread = torch.zeros_like(text.words.hashes)
    spread.index_copy_(0, numerals.places, (own | (amounts << 8)) * is_free)
    near = take(spread, places) * around.is_inside.index_select(1, rows)
    classes = around.classes.index_select(1, rows) | (near & 0xFF)
    amounts = around.amounts.index_select(1, rows) + (near >> 8)

    lacking = (~classes.unsqueeze(1) & lists.patterns).sum(0)  # (patterns, rows)
    least, chosen = (lacking != 0).long().min(0)
    pattern = lists.patterns.squeeze(2).index_select(1, chosen) * (least == 0)
    # A word goes to the first pattern that wants it, and then to the first in the text.
    ranks = (chosen * spread.size(0) + places[3]).expand_as(pattern)
    claims = ranks.masked_fill(pattern == 0, 1 << 62).flatten()
    spread.scatter_reduce_(0, places.flatten(), claims, "amin", include_self=False)
    pattern = pattern * ((take(spread, places) == ranks) | (pattern == 0)).all(0)

    sums = (lists.weights.index_select(1, chosen) * amounts).sum(0)
    sums = torch.zeros_like(own).index_copy_(0, rows, sums)
    kind = torch.zeros_like(own).index_copy_(0, rows, pattern[3])
    covers = torch.zeros_like(around.is_inside).index_copy_(1, rows, pattern != 0)
    shifts = sums - numerals.decimals
    is_power = (kind == class_bits("X")) & (shifts.abs() <= 18)
    powers = numerals.whole.double() * power_of_ten(shifts) / power_of_ten(-shifts)
    is_date, is_time = (kind & class_bits("YD")) != 0, (kind & class_bits("HC")) != 0
    minutes = torch.where(kind == class_bits("H"), minutes % 720, minutes)
    return Matches(
        is_date,
        is_time,
        is_power,
        sums + minutes * is_time,
        torch.where(numerals.is_negative, -powers, powers),
        covers & (is_date | is_time | is_power),
    )


def _classes(
    text: SplitText, numerals: Numerals, values: Tensor, is_no_day: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """(number words,) each: its classes as bits, its amount, and its minutes if it is a time."""
    digits, marks = numerals.digits, numerals.points + numerals.colons
    is_word = numerals.is_alone & (digits == 0) & ~numerals.is_odd & (values == values.round())
    amounts = torch.where(is_word, values.clamp(0, 9999).long(), numerals.whole.clamp(max=9999))
    is_whole = is_unsigned(numerals) & (marks == 0)
    is_short = is_whole & (digits <= 2)
    is_ordinal = numerals.is_ordinal & numerals.is_alone & ~numerals.is_negative & (marks == 0)
    is_ordinal = is_ordinal & ~numerals.is_odd
    is_day = (amounts >= 1) & (amounts <= 31)
    is_clock = is_unsigned(numerals) & (marks == 1) & (numerals.decimals == 2)
    is_clock = is_clock & (digits >= 3) & (digits <= 4) & (amounts % 100 < 60)
    hours = torch.where(is_clock, amounts // 100, amounts)
    is_24 = (digits == 4) & (numerals.colons == 1) & (hours < 24) & ((hours < 10) | (hours > 12))
    is_mantissa = numerals.is_alone & (digits - numerals.decimals == 1) & (numerals.points == marks)
    is_mantissa = is_mantissa & (marks <= 1) & ~(numerals.is_odd | numerals.is_ordinal)
    before, after = characters_at(
        text, numerals, torch.stack([numerals.starts - 1, numerals.ends])
    ).unbind(0)
    classes = torch.stack(
        [
            is_whole & (digits == 4) & (amounts >= 1000) & (amounts < 3000),
            is_whole & (digits == 2) & is_day & (amounts <= 12),
            is_whole & (digits == 2) & is_day,
            (is_short | is_ordinal | (is_word & ~is_no_day)) & is_day,
            (is_short | is_clock | is_word) & (hours >= 1) & (hours <= 12),
            is_clock & is_24,
            is_mantissa & ~numerals.has_zero & (numerals.whole > 0) & (after == ord("e")),
            is_short & ((before == ord("e")) | (before == ord("-")) | (before == ord("+"))),
        ]
    )
    bits = (classes.long() << torch.arange(8, device=digits.device).unsqueeze(1)).sum(0)
    return bits, amounts, hours * 60 + amounts % 100 * is_clock
