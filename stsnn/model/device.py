"""Choosing where a model runs, and moving it there."""

import logging
import re

import torch
from torch import nn

from stsnn.errors import DeviceError


def choose_device(device: str | torch.device) -> torch.device:
    """`auto` is CUDA where there is a GPU that PyTorch can use, and the CPU elsewhere."""
    name = str(device)
    if name == "auto":
        try:
            return choose_device("cuda" if torch.cuda.is_available() else "cpu")
        except DeviceError as error:
            # Not a warning, which `-W error` would make fatal
            logging.getLogger("stsnn").warning("%s; using the CPU", error)
            return torch.device("cpu")
    if not re.fullmatch(r"cpu|cuda(:(0|[1-9][0-9]?))?", name):
        raise DeviceError(f"unknown device {name!r}; use auto, cpu, cuda or cuda:N")
    chosen = torch.device(name)
    if chosen.type == "cuda":
        if (chosen.index or 0) >= (count := torch.cuda.device_count()):
            raise DeviceError(
                f"device {name!r} is not available: PyTorch sees {count} CUDA devices"
            )
        try:
            # PyTorch also lists a card that is full, or that its build has no kernels for.
            torch.ones(1, device=chosen).item()
        except RuntimeError as error:
            raise DeviceError(f"PyTorch cannot run on {name!r}: {_cause(error)}") from error
    return chosen


def move_to(module: nn.Module, device: str | torch.device) -> None:
    try:
        module.to(torch.device(device))
    except RuntimeError as error:  # the driver's own lack of memory is no `OutOfMemoryError`
        raise DeviceError(f"cannot load the model on {str(device)!r}: {_cause(error)}") from error


def _cause(error: RuntimeError) -> str:
    """Without the lines of advice on debugging that follow a CUDA error."""
    return str(error).strip().partition("\n")[0]
