"""Exact n-gram matches, from the matrices that say which words are the same."""

import torch
from torch import Tensor


def same_words(left_ids: Tensor, right_ids: Tensor) -> Tensor:
    """(left words, right words, pairs): the two words are the same. Padding equals nothing."""
    return left_ids.unsqueeze(1) == right_ids.masked_fill(right_ids == 0, -1)


def repeats(ids: Tensor) -> Tensor:
    """(words, words, pairs): the two positions hold the same word."""
    return same_words(ids, ids)


def extend(matches: Tensor) -> Tensor:
    """From which n-grams are equal to which (n + 1)-grams are: one row and one column fewer."""
    return matches[:-1, :-1] & matches[1:, 1:]


def count(matches: Tensor, axis: int) -> Tensor:
    # int16 holds any count under the text limit, and is far quicker to sum than the default int64.
    return matches.sum(axis, dtype=torch.int16)


def any_of(matches: Tensor, axis: int) -> Tensor:
    # Several times quicker than `any`, which is not vectorised across the other axes.
    return matches.to(torch.uint8).amax(axis).to(torch.bool)


def occurrence(same: Tensor) -> Tensor:
    """1 for an n-gram's first occurrence, 2 for its second, 0 for padding: (n-grams, pairs)."""
    if same.size(2) >= 64 and not same.is_cuda:  # a mask that is broadcast over pairs is slow
        counts = same.new_zeros(same.shape[1:], dtype=torch.int16)
        for earlier in range(same.size(0)):
            counts[earlier:].add_(same[earlier, earlier:])
        return counts
    positions = torch.arange(same.size(0), device=same.device)
    is_not_later = positions.unsqueeze(1) <= positions
    return count(same & is_not_later.unsqueeze(2), 0)
