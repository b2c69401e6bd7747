"""Maxima with a temperature. At 0 each is exact; above it, gradients reach every value."""

import torch
from torch import Tensor


def maximum(values: Tensor, mask: Tensor, axis: int, temperature: float) -> Tensor:
    """The softmax-weighted mean of the values that `mask`, which broadcasts, marks as real.

    At temperature 0 the mask is not read, so masked values must not exceed the real maximum.
    """
    if temperature == 0:
        return values.amax(axis)
    weights = (values / temperature).masked_fill(~mask, -1e9).softmax(axis)
    return (weights * values * mask).sum(axis)


def larger(first: Tensor, second: Tensor, temperature: float) -> Tensor:
    """The log-sum-exp form, which unlike `maximum` can be applied in steps."""
    if temperature == 0:
        return torch.maximum(first, second)
    return temperature * torch.logaddexp(first / temperature, second / temperature)


def running_maximum(values: Tensor, temperature: float) -> Tensor:
    """`larger`, accumulated along the first axis."""
    if temperature == 0:
        return values.cummax(0)[0]
    return temperature * (values / temperature).logcumsumexp(0)
