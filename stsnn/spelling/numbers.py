"""The keys of numbers: equal for two ways to write one value."""

import torch
from torch import Tensor

from stsnn.tables import spelling_flags
from stsnn.tables.quantities import Quantities
from stsnn.text import ragged
from stsnn.text.hashing import scramble
from stsnn.text.words import Words


def read_numbers(words: Words, quantities: Quantities, keys: Tensor, flags: Tensor) -> None:
    """Gives all words of a number the key of its value, in place.

    One word keeps its key if its value would hide a difference: `3.10` and `3.1`, `007` and `7`.
    """
    places, is_first = quantities.places, quantities.is_first
    values = quantities.values[is_first.cumsum(0) - 1]
    is_alone = is_first & is_first.roll(-1)
    has_zero = (words.characters[words.starts[places]] == ord("0")) & (words.lengths[places] > 1)
    is_plain = (values.abs() < 1e15) & (~is_alone | ((values == values.round()) & ~has_zero))
    keys[places] = torch.where(is_plain, number_keys(values * is_plain), keys[places])
    skipped = (is_plain & ~is_first).int() * spelling_flags.SKIPPED
    flags[places] = (
        (flags[places] & (-1 - spelling_flags.UNKNOWN)) | spelling_flags.NUMBER | skipped
    )
    flags[places - 1] = flags[places - 1] | (skipped * quantities.follows_and)


def number_keys(values: Tensor) -> Tensor:
    return scramble((values * 1000).round().long() + 1)


def number_hashes(keys: Tensor, flags: Tensor, word_offsets: Tensor) -> Tensor:
    """(texts,): equal for texts with the same numbers, less those that a letter can stand for."""
    counts = flags & (spelling_flags.NUMBER | spelling_flags.SKIPPED) == spelling_flags.NUMBER
    letters = number_keys(keys.new_tensor([1, 5, 10]).double()) | 1
    counts &= ~torch.isin(keys, letters)
    return ragged.sums(scramble(keys) * counts, word_offsets)
