"""The longest common subsequence of characters, by the bit-parallel recurrence."""

import torch
from torch import Tensor
from torch.nn import functional

from stsnn.features.characters import CharacterFeature


class CharacterLcs(CharacterFeature):
    """The most characters that both texts have in the same order, with any gaps."""

    def __init__(self) -> None:
        super().__init__("character_lcs")

    def common_length(self, left: Tensor, right: Tensor) -> Tensor:
        return lcs_lengths(left, right)


def lcs_lengths(pattern: Tensor, text: Tensor) -> Tensor:
    """(characters, pairs) code points, padded with 0, to LCS lengths: (pairs,).

    The state has a bit for each pattern position, cleared where the LCS grows. It is cut into limbs
    of 62 bits, most significant first, so that a sum and its carry fit an int64. Each limb runs one
    character behind the limb that carries into it, which lets one step advance them all.

    >>> lcs_lengths(torch.tensor([[1], [2], [3], [4]]), torch.tensor([[2], [1], [4]]))
    tensor([2])
    """
    bits = 62
    ones = (1 << bits) - 1
    pairs = pattern.size(1)
    limbs = (pattern.size(0) + bits - 1) // bits
    pattern, text, alphabet = _small_alphabet(pattern, text)

    # (limbs, alphabet, pairs): the pattern positions that hold the character
    position = torch.arange(pattern.size(0), device=pattern.device).unsqueeze(1)
    bit = torch.ones_like(position) << (position % bits)
    rows = pattern + (limbs - 1 - position // bits) * alphabet
    occurrences = bit.new_zeros([limbs * alphabet, pairs]).scatter_add_(
        0, rows, bit.expand_as(rows)
    )
    occurrences = occurrences.view(limbs, alphabet, pairs)
    occurrences[:, 0].zero_()  # padding matches nothing

    steps = text.size(0) + limbs - 1
    staggered = functional.pad(text.long(), [0, 0, limbs - 1, limbs - 1]).unfold(0, steps, 1)
    matches = occurrences.gather(1, staggered.transpose(1, 2))  # (limbs, steps, pairs)

    state = bit.new_full([limbs, pairs], ones)
    carries = bit.new_zeros([limbs + 1, pairs])
    carry_out, carry_in = carries[:-1], carries[1:]
    # Tensors, because a Python number is converted anew at every step.
    limb_bits, limb_ones = bit.new_full([1], bits), bit.new_full([1], ones)
    for match in matches.unbind(1):
        hit = state & match
        total = state + hit
        if limbs > 1:
            total.add_(carry_in)
            carry_out.copy_(total >> limb_bits)
            total.bitwise_and_(limb_ones)
        state.bitwise_xor_(hit).bitwise_or_(total)
    return _count_bits(~state & ones).sum(0)


def _small_alphabet(left: Tensor, right: Tensor) -> tuple[Tensor, Tensor, int]:
    """Renumber the non-ASCII characters of each pair from 128, and give the alphabet's size."""
    if int(torch.maximum(left.max(), right.max())) < 128:
        return left, right, 128
    both = torch.cat([left, right])
    places = (both >= 128).nonzero()
    position, pair = places[:, 0], places[:, 1]
    distinct, rank = torch.unique((pair << 21) | both[position, pair], return_inverse=True)
    renumbered = 128 + rank - torch.searchsorted(distinct, pair << 21)
    both[position, pair] = renumbered.to(both.dtype)
    return both[: left.size(0)], both[left.size(0) :], int(renumbered.max()) + 1


def _count_bits(values: Tensor) -> Tensor:
    """The set bits of each non-negative int64."""
    values = values - ((values >> 1) & 0x5555555555555555)
    values = (values & 0x3333333333333333) + ((values >> 2) & 0x3333333333333333)
    values = (values + (values >> 4)) & 0x0F0F0F0F0F0F0F0F
    return (values * 0x0101010101010101) >> 56
