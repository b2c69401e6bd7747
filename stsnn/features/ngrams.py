"""Exact n-gram matches, from the matrices that say which words are the same."""

import torch
from torch import Tensor


def extend(matches: Tensor) -> Tensor:
    """From which n-grams are equal to which (n + 1)-grams are: one row and one column fewer."""
    return matches[:-1, :-1] & matches[1:, 1:]


def count(matches: Tensor, axis: int) -> Tensor:
    # int16 holds any count under the text limit, and is far quicker to sum than the default int64.
    return matches.sum(axis, dtype=torch.int16)


def occurrence(repeats: Tensor) -> Tensor:
    """1 for an n-gram's first occurrence, 2 for its second, 0 for padding: (n-grams, pairs)."""
    positions = torch.arange(repeats.size(0), device=repeats.device)
    is_not_later = positions.unsqueeze(1) <= positions
    return count(repeats & is_not_later.unsqueeze(2), 0)
