"""Finding the items that a mask chooses, with few waits for a GPU.

`nonzero`, indexing by a mask and `int()` each stop the host until the device has caught up. So
sizes are read several at a time, and a filter that only saves work is skipped on a GPU.
"""

import torch
from torch import Tensor


def read(values: list[Tensor]) -> list[int]:
    """Whole numbers of no dimensions, in one wait."""
    numbers: list[int] = torch.stack([value.long() for value in values]).tolist()
    return numbers


def find(mask: Tensor, count: int) -> Tensor:
    """`mask.nonzero()`, which has `count` rows, with no wait."""
    if not mask.is_cuda:
        return mask.nonzero()
    if count == 0:
        return torch.zeros([0, mask.dim()], dtype=torch.int64, device=mask.device)
    return torch.nonzero_static(mask, size=count)


def find_each(masks: list[Tensor]) -> list[Tensor]:
    """The `nonzero` of each, in one wait.

    >>> find_each([torch.tensor([False, True]), torch.tensor([[True, False]])])
    [tensor([[1]]), tensor([[0, 0]])]
    """
    if not masks[0].is_cuda:
        return [mask.nonzero() for mask in masks]
    counts = read([mask.sum(dtype=torch.int32) for mask in masks])
    return [find(masks[index], counts[index]) for index in range(len(masks))]


def narrow(mask: Tensor) -> Tensor:
    """The positions worth working on: those of `mask`, but on a GPU all of them, with no wait.

    The caller's result must not depend on which it gets.
    """
    if mask.is_cuda:
        return torch.arange(mask.size(0), device=mask.device)
    return mask.nonzero().squeeze(1)


def fill_where(values: Tensor, places: Tensor, mask: Tensor, value: int) -> Tensor:
    """`values[places[mask]] = value`, with no wait. A repeated place needs one mask value."""
    return values.index_copy_(0, places, values.index_select(0, places).masked_fill_(mask, value))
