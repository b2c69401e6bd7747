"""64-bit hashes of words and of their pieces.

These are the rule set "splitmix64-1", which saved buckets depend on, so they never change.
"""

import torch
from torch import Tensor

from stsnn.text import ragged


def scramble(values: Tensor) -> Tensor:
    """SplitMix64's output function on int64: each input bit reaches each output bit."""
    # The multipliers are written as signed numbers; the masks make the shifts logical.
    values = _fold(values, 30, 0x3FFFFFFFF).mul_(-0x40A7B892E31B1A47)
    values = _fold(values, 27, 0x1FFFFFFFFF).mul_(-0x6B2FB644ECCEEE15)
    return _fold(values, 31, 0x1FFFFFFFF)


def _fold(values: Tensor, shift: int, mask: int) -> Tensor:
    return (values >> shift).bitwise_and_(mask).bitwise_xor_(values)


def position_keys(count: int, device: torch.device) -> Tensor:
    """A fixed pseudo-random odd number for each of the first `count` positions of a word."""
    return _keys_at(torch.arange(count, device=device))


def _keys_at(positions: Tensor) -> Tensor:
    return scramble((positions + 1).mul_(-0x61C8864680B583EB)).bitwise_or_(1)


def hash_words(characters: Tensor, offsets: Tensor) -> Tensor:
    """Each word's sum of code point times position key, modulo 2^64.

    The keys are independent of each other. Powers of one base would collide on long words.
    """
    block = 1 << 15  # words, so that their characters' keys stay in cache
    if characters.is_cuda or offsets.size(0) <= block:
        return _hash_block(characters, offsets)
    hashes: list[Tensor] = []
    for first in range(0, offsets.size(0) - 1, block):
        own = offsets[first : first + block + 1]
        hashes.append(_hash_block(characters[int(own[0]) : int(own[-1])], own - own[0]))
    return torch.cat(hashes)


def _hash_block(characters: Tensor, offsets: Tensor) -> Tensor:
    positions = ragged.positions_within(offsets, characters.size(0))
    if characters.is_cuda or characters.size(0) == 0:  # the size of a table would cost a wait
        keys = _keys_at(positions.long())
    else:
        keys = position_keys(int(positions.max()) + 1, characters.device).index_select(0, positions)
    return ragged.differences(keys.mul_(characters).cumsum_(0), offsets)
