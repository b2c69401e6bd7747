"""Copies between NumPy and the model's device. To and from a GPU they go through pinned memory."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor


def upload(parts: Sequence[NDArray[Any]], dtype: torch.dtype, device: torch.device) -> Tensor:
    """The parts end to end. The host does not wait, and nor does another chunk's scoring."""
    is_gpu = device.type == "cuda"
    staged = torch.empty(sum(map(len, parts)), dtype=dtype, pin_memory=is_gpu)
    np.concatenate(parts, out=staged.numpy())
    if not is_gpu:
        return staged
    scoring, copying = torch.cuda.current_stream(device), _copy_stream(device)
    with torch.cuda.stream(copying):
        values = staged.to(device, non_blocking=True)
    scoring.wait_stream(copying)
    values.record_stream(scoring)  # or its memory could be reused while scoring still reads it
    return values


def download(values: Tensor) -> NDArray[Any]:
    """Waits for the work queued so far, and not for what another thread queues meanwhile."""
    if values.device.type != "cuda":
        return values.numpy()
    staged = torch.empty(values.shape, dtype=values.dtype, pin_memory=True)
    staged.copy_(values, non_blocking=True)
    torch.cuda.current_stream(values.device).record_event().synchronize()
    return staged.numpy().copy()  # pinned memory is scarce, and results may live long


@functools.cache
def _copy_stream(device: torch.device) -> torch.cuda.Stream:
    """One for all threads, as each stream keeps a pool of memory."""
    return torch.cuda.Stream(device)
