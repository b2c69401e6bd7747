"""Choosing where a model runs."""

import re

import torch

from stsnn.errors import DeviceError


def choose_device(device: str | torch.device) -> torch.device:
    """`auto` is CUDA where there is a GPU, and the CPU elsewhere."""
    name = str(device)
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    if not re.fullmatch(r"cpu|cuda(:(0|[1-9][0-9]?))?", name):
        raise DeviceError(f"unknown device {name!r}; use auto, cpu, cuda or cuda:N")
    chosen = torch.device(name)
    if chosen.type == "cuda" and (chosen.index or 0) >= (count := torch.cuda.device_count()):
        raise DeviceError(f"device {name!r} is not available: PyTorch sees {count} CUDA devices")
    return chosen
