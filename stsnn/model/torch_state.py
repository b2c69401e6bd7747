"""Keeping the caller's global torch settings from changing our results."""

import contextlib
from collections.abc import Iterator

import torch


@contextlib.contextmanager
def plain_torch() -> Iterator[None]:
    """Gradients on, autocast off and the CPU as the default device, for this thread alone.

    The default dtype is shared by all threads, so it is left alone: float tensors name their own.
    """
    with contextlib.ExitStack() as stack:
        stack.enter_context(torch.inference_mode(False))
        stack.enter_context(torch.enable_grad())
        for kind in filter(torch.is_autocast_enabled, ("cpu", "cuda")):
            stack.enter_context(torch.autocast(kind, enabled=False))
        if torch.get_default_device().type != "cpu":  # a device context slows every operation
            stack.enter_context(torch.device("cpu"))
        yield
