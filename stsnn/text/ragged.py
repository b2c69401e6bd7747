"""Sequences of unequal length, stored end to end with offsets as Arrow stores them."""

import torch
from torch import Tensor
from torch.nn import functional


def offsets_of(lengths: Tensor) -> Tensor:
    """Where each sequence starts, then where the last one ends.

    >>> offsets_of(torch.tensor([2, 0, 3]))
    tensor([0, 2, 2, 5])
    """
    return functional.pad(lengths.cumsum(0), [1, 0])


def sums(values: Tensor, offsets: Tensor) -> Tensor:
    """The sum of each sequence of integers, modulo 2^64."""
    return differences(values.cumsum(0), offsets)


def differences(totals: Tensor, offsets: Tensor) -> Tensor:
    """`sums`, from the running totals."""
    if totals.size(0) == 0:
        return torch.zeros_like(offsets[1:], dtype=torch.int64)
    return (totals.index_select(0, (offsets - 1).clamp_(min=0)) * (offsets > 0)).diff()


def find_few(values: Tensor, least: int) -> Tensor:
    """The positions of the uint8 `values` that reach `least`, where most blocks of them have none.

    >>> find_few(torch.tensor([7, 200, 0], dtype=torch.uint8), 128).tolist()
    [1]
    """
    if values.is_cuda or values.size(0) < 1 << 14:
        return (values >= least).nonzero().squeeze(1)
    blocks = functional.pad(values, [0, -values.size(0) % 256]).view(-1, 256)
    chosen = (blocks.amax(1) >= least).nonzero().squeeze(1)
    block, place = (blocks.index_select(0, chosen) >= least).nonzero().unbind(1)
    return take(chosen, block) * 256 + place


def positions_but(skipped: Tensor, total: int) -> Tensor:
    """The positions below `total`, less a few ascending ones. Quicker than a dense `nonzero`.

    >>> positions_but(torch.tensor([0, 2, 3]), 6)
    tensor([1, 4, 5], dtype=torch.int32)
    """
    count = total - skipped.size(0)
    steps = torch.ones(count + 1, dtype=torch.int32, device=skipped.device)
    steps[:1].zero_()
    places = skipped - torch.arange(skipped.size(0), device=skipped.device)
    steps.scatter_add_(0, places, torch.ones_like(places, dtype=torch.int32))
    return steps[:count].cumsum_(0)


def positions_within(offsets: Tensor, total: int) -> Tensor:
    """Each item's position in its own sequence.

    >>> positions_within(torch.tensor([0, 2, 2, 5]), 5)
    tensor([0, 1, 0, 1, 2], dtype=torch.int32)
    """
    # Count up by one, and step back by a sequence's length where it ends.
    steps = torch.ones(total + 1, dtype=torch.int32, device=offsets.device)
    steps[:1].zero_()
    steps.scatter_add_(0, offsets[1:], (offsets[:-1] - offsets[1:]).int())
    return steps[:total].cumsum_(0)


def take(values: Tensor, places: Tensor) -> Tensor:
    """`values.flatten()[places]`, by a quicker kernel."""
    return values.flatten().index_select(0, places.flatten()).view_as(places)


def gather(values: Tensor, starts: Tensor, lengths: Tensor) -> Tensor:
    """Chosen sequences, end to end.

    >>> gather(torch.tensor([7, 8, 9]), torch.tensor([1, 0]), torch.tensor([2, 1])).tolist()
    [8, 9, 7]
    """
    shifts = (starts - offsets_of(lengths)[:-1]).repeat_interleave(lengths)
    return values.index_select(0, shifts + torch.arange(shifts.size(0), device=shifts.device))


def pad(values: Tensor, starts: Tensor, lengths: Tensor, most: int = -1) -> Tensor:
    """Chosen sequences side by side, filled with 0: (longest length or 1, sequences).

    Given `most`, which no length exceeds, a GPU pads to that and so needs no wait.

    >>> pad(torch.tensor([7, 8, 9]), torch.tensor([1, 0]), torch.tensor([2, 1])).tolist()
    [[8, 7], [9, 0]]
    """
    return pad_each([values], starts, lengths, most)[0]


def pad_each(each: list[Tensor], starts: Tensor, lengths: Tensor, most: int = -1) -> list[Tensor]:
    """`pad`, for several tensors of one size."""
    longest = most if most >= 0 and lengths.is_cuda else int(lengths.max())
    if longest == 0 or each[0].size(0) == 0:
        return [values.new_zeros([1, starts.size(0)]) for values in each]
    steps = torch.arange(longest, dtype=starts.dtype, device=starts.device).unsqueeze(1)
    places, is_item = (starts + steps).clamp_(max=each[0].size(0) - 1), steps < lengths
    return [take(values, places) * is_item for values in each]
