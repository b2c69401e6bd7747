"""Checks of texts that come as tensors, and so have not been through Arrow's."""

import torch
from torch import Tensor


def check_layout(data: Tensor, offsets: Tensor, side: str, max_bytes: int) -> None:
    if data.dtype != torch.uint8 or data.dim() != 1:
        raise ValueError(f"the {side} data must be a one-dimensional uint8 tensor")
    if offsets.dtype not in (torch.int32, torch.int64) or offsets.dim() != 1:
        raise ValueError(f"the {side} offsets must be a one-dimensional int32 or int64 tensor")
    if offsets.size(0) == 0:
        raise ValueError(f"the {side} offsets must have one more item than there are texts")
    if int(offsets.min()) < 0 or int(offsets.max()) > data.size(0):
        raise ValueError(f"the {side} offsets must lie within the data's {data.size(0)} bytes")
    sizes = offsets.diff()
    wrong = ((sizes < 0) | (sizes > max_bytes)).nonzero()
    if wrong.size(0) > 0:
        row = int(wrong[0])
        if int(sizes[row]) < 0:
            raise ValueError(f"row {row}: the {side} offsets must not decrease")
        raise ValueError(too_long(row, side, int(sizes[row]), max_bytes))


def too_long(row: int, side: str, size: int, max_bytes: int) -> str:
    return f"row {row}: the {side} text has {size} bytes, over the limit of {max_bytes}"


def first_invalid_text(data: Tensor, offsets: Tensor) -> int:
    """The first text that is not UTF-8, or -1. `offsets` run from 0 to the end of `data`."""
    if data.size(0) == 0 or int(data.max()) < 0x80:
        return -1
    places = (data >= 0x80).nonzero().squeeze(1)
    texts = torch.searchsorted(offsets, places, right=True) - 1
    # (4, non-ASCII bytes): each byte and the next three, with 0 beyond its text
    ahead = places + torch.arange(4, device=data.device).unsqueeze(1)
    window = data[ahead.clamp(max=data.size(0) - 1)].int() * (ahead < offsets[texts + 1])
    lead, second = window[0], window[1]
    tails = (lead >= 0xC0).int() + (lead >= 0xE0).int() + (lead >= 0xF0).int()
    is_tail = (window & 0xC0) == 0x80
    wanted = torch.arange(1, 4, device=data.device).unsqueeze(1) <= tails
    is_cut_short = (wanted & ~is_tail[1:]).any(0)

    # Overlong forms, surrogates, and code points beyond Unicode
    start = (lead << 8) | second
    is_barred = (start >= 0xC000) & (start < 0xC280)
    for low, high in [(0xE000, 0xE0A0), (0xEDA0, 0xEE00), (0xF000, 0xF090), (0xF490, 0x10000)]:
        is_barred = is_barred | ((start >= low) & (start < high))

    is_claimed = torch.zeros_like(data, dtype=torch.bool)
    is_claimed.index_fill_(0, ahead[1:][wanted & is_tail[1:]], 1)
    wrong = texts[is_cut_short | is_barred | (is_tail[0] & ~is_claimed[places])]
    return int(wrong[0]) if wrong.size(0) > 0 else -1
