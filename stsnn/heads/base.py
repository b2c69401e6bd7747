"""What every head is given."""

from typing import NamedTuple

from torch import Tensor


class HeadInput(NamedTuple):
    features: Tensor  # (pairs, features)
    lengths: Tensor  # (pairs,): the mean of the two texts' numbers of words
    domains: Tensor  # (pairs,): a position in the head's `domains`, or -1 for its fallback
