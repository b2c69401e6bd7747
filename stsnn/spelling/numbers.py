"""The keys of numbers: equal for two ways to write one value."""

from typing import NamedTuple

import torch
from torch import Tensor

from stsnn.spelling import notations
from stsnn.spelling.numerals import Numerals, read_numerals
from stsnn.spelling.phones import find_phones
from stsnn.tables import spelling_flags
from stsnn.tables.quantities import Quantities
from stsnn.text import kinds, ragged
from stsnn.text.hashing import scramble
from stsnn.text.ragged import take
from stsnn.text.splitting import SplitText


class Numbers(NamedTuple):
    """All that the keys of numbers are made from."""

    text: SplitText
    quantities: Quantities
    lists: notations.Lists
    version: int  # of the rules


def read_numbers(numbers: Numbers, keys: Tensor, flags: Tensor) -> None:
    """Gives all words of a number the key of its value, in place.

    The words keep their keys if the value would hide a difference: `3.10` and `3.1`, `007` and `7`,
    `2:0` and `2`, or the two ends of `between five hundred and one thousand`.
    """
    quantities = numbers.quantities
    places, is_first = quantities.places, quantities.is_first
    if places.size(0) == 0:
        return
    numerals = read_numerals(numbers.text, places, is_first)
    around = notations.look_around(numbers.text, numerals, numbers.lists)
    owners = is_first.cumsum(0) - 1
    values, is_alone = quantities.values[owners], numerals.is_alone

    has_colon = numerals.colons > 0
    if numbers.version == 1:  # which has no other way to read `10:00 am`
        has_colon = has_colon & ~(is_alone & (numerals.decimals == 2))
    has_and = _in_number(quantities.follows_and & ~is_first, owners)
    has_ends = has_and & (around.classes[2] == notations.class_bits("B"))
    is_hidden = numerals.is_odd | has_colon | has_ends
    if numbers.version > 1:
        is_hidden = is_hidden | (around.classes[3] == notations.class_bits("T"))
    thousandths = values * 1000
    is_exact = torch.where(
        is_alone,
        (values == values.round()) & ~numerals.has_zero,
        (thousandths - thousandths.round()).abs() <= 1e-15 * thousandths.abs(),
    )
    is_plain = (values.abs() < 1e15) & is_exact & ~_in_number(is_hidden, owners)
    by_value = number_keys(values * is_plain)
    if numbers.version > 1:
        is_ordinal = numerals.is_ordinal | (around.classes[3] == notations.class_bits("O"))
        by_value = by_value + 2 * _in_number(is_ordinal, owners)
    keys[places] = torch.where(is_plain, by_value, keys[places])

    skipped = (is_plain & ~is_first).int() * spelling_flags.SKIPPED
    combined = (is_plain & ~is_alone & (numerals.digits > 0)).int() * spelling_flags.COMBINED
    cleared = ((~is_alone).int() * spelling_flags.LOOSE_NUMBER) | spelling_flags.UNKNOWN
    flags[places] = (flags[places] & ~cleared) | spelling_flags.NUMBER | skipped | combined
    flags[places - 1] = flags[places - 1] | (skipped * quantities.follows_and)
    if numbers.version > 1:
        _read_notations(numbers, numerals, around, values, keys, flags)


def _in_number(is_true: Tensor, owners: Tensor) -> Tensor:
    """(number words,): whether `is_true` holds for any word of the same number."""
    return torch.zeros_like(owners).index_add_(0, owners, is_true.long())[owners] > 0


def _read_notations(
    numbers: Numbers,
    numerals: Numerals,
    around: notations.Around,
    values: Tensor,
    keys: Tensor,
    flags: Tensor,
) -> None:
    """One word of a phone number, a date, a time or a power takes its key. The rest are skipped."""
    places = numerals.places
    phones = find_phones(numbers.text, numerals)
    is_loose = (flags[places] & spelling_flags.LOOSE_NUMBER) != 0
    found = notations.match_patterns(
        numbers.text, numerals, around, numbers.lists, values, is_loose, ~phones.is_part
    )
    units = numerals.digits - numerals.decimals
    is_decimal = (
        (numerals.is_alone & (numerals.points == 1) & (numerals.colons == 0))
        & ~(numerals.is_odd | numerals.is_ordinal)
        & (numerals.whole % 10 != 0)
        & ((units == 1) | ~numerals.has_zero)
    )
    values = torch.where(found.is_power, found.values, values)
    values = torch.where(phones.is_last, phones.whole.double(), values)
    own = _exact_keys(values) + 4 * phones.zeros * phones.is_last
    is_moment = found.is_date | found.is_time
    own = torch.where(is_moment, scramble(2 * found.amounts + found.is_time) + 100, own)
    is_combined = is_moment | found.is_power | phones.is_last
    keys[places] = torch.where(is_combined | is_decimal, own, keys[places])
    is_loose = (is_loose & is_combined).int() * spelling_flags.LOOSE_NUMBER
    flags[places] = (flags[places] & ~is_loose) | (is_combined.int() * spelling_flags.COMBINED)

    steps = torch.arange(-3, 5, device=places.device).unsqueeze(1)
    is_skipped = found.covers | ((steps < 0) & (steps >= -phones.marks_before))
    is_skipped[3] = phones.is_part & ~phones.is_last
    cells = around.places.flatten()
    marked = take(flags, cells) | (is_skipped.flatten().int() * spelling_flags.SKIPPED)
    flags.scatter_reduce_(0, cells, marked, "amax")


def case_marks(text: SplitText, quantities: Quantities, cased_units: Tensor) -> Tensor:
    """(words,): a bit for each capital of a listed unit after a number, such as `Mb`; else 0."""
    words, marks = text.words, torch.zeros_like(text.words.hashes)
    if quantities.places.size(0) == 0:
        return marks
    ends = words.word_offsets[torch.searchsorted(words.word_offsets, quantities.places, right=True)]
    places = torch.minimum(quantities.places + 1, ends - 1)
    letters = ragged.pad(text.places, words.starts[places], words.lengths[places].clamp(max=4), 4)
    steps = torch.arange(letters.size(0), device=marks.device).unsqueeze(1)
    is_capital = (take(text.codes, letters) >= kinds.CAPITAL) & (steps < words.lengths[places])
    cases = (is_capital.long() << steps).sum(0)
    is_listed = (words.hashes[places] + cases == cased_units.unsqueeze(1)).any(0)
    return marks.index_add_(0, places, 2 * cases * (is_listed & (places > quantities.places)))


def number_keys(values: Tensor) -> Tensor:
    return scramble((values * 1000).round().long() + 1)


def _exact_keys(values: Tensor) -> Tensor:
    """Like `number_keys`, but they keep every digit of a fraction."""
    is_whole = (values == values.round()) & (values.abs() < 1e15)
    mantissas, exponents = torch.frexp(values)  # TorchScript cannot view a float's bits
    bits = (mantissas * 2.0**53).long() + exponents.long() * (1 << 54)
    return torch.where(is_whole, number_keys(values * is_whole), scramble(bits))


def number_hashes(keys: Tensor, flags: Tensor, word_offsets: Tensor) -> Tensor:
    """(texts,): equal for texts with the same numbers, less those that a letter can stand for."""
    counts = flags & (spelling_flags.NUMBER | spelling_flags.SKIPPED) == spelling_flags.NUMBER
    letters = number_keys(keys.new_tensor([1, 5, 10]).double()) | 1
    counts &= ~torch.isin(keys, letters)
    return ragged.sums(scramble(keys) * counts, word_offsets)
