"""Matrix products that keep float32's precision on a GPU, even if the caller has turned TF32 on.

TF32 rounds each factor to 11 bits. So a factor is split into a part that has only 11 bits and a
small rest, whose rounding does not matter. That needs neither float64, which most cards run
slowly, nor a change to a setting that all threads share. Whole numbers up to 2,048 need no split.
"""

import torch
from torch import Tensor


def product(first: Tensor, second: Tensor) -> Tensor:
    """`first @ second`, for values below 65,000."""
    if not first.is_cuda:
        return first @ second
    if second.dim() == 1:  # plain multiplication is never rounded
        return (first * second).sum(-1)
    first_high, second_high = _high(first), _high(second)
    rest = (first - first_high) @ second + first_high @ (second - second_high)
    return rest.add_(first_high @ second_high)


def dense(first: Tensor, second: Tensor, bias: Tensor) -> Tensor:
    """`first @ second + bias`."""
    if not first.is_cuda:
        return torch.addmm(bias, first, second)
    return add_product(bias.expand(first.size(0), second.size(1)).clone(), first, second)


def add_product(total: Tensor, first: Tensor, second: Tensor) -> Tensor:
    """`total + first @ second`, in place."""
    if not first.is_cuda:
        return total.addmm_(first, second)
    first_high, second_high = _high(first), _high(second)
    total.addmm_(first - first_high, second).addmm_(first_high, second - second_high)
    return total.addmm_(first_high, second_high)


def _high(values: Tensor) -> Tensor:
    """Half precision has 11 bits too. The whole gradient passes through the rest."""
    return values.detach().half().to(values.dtype)
