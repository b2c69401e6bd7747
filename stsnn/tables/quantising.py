"""Vectors as int8 on disk and float32 in memory."""

import torch
from torch import Tensor

STEPS = 128  # a power of two, so that the round trip is exact


def quantise(vectors: Tensor) -> tuple[Tensor, Tensor]:
    """int8 rows, and the factor that brings each unpacked row back to its size."""
    factors = vectors.abs().amax(1).clamp(min=1e-12) * STEPS / 127
    return (vectors / factors.unsqueeze(1) * STEPS).round().to(torch.int8), factors


def unpack(stored: Tensor) -> Tensor:
    return stored.float().div_(STEPS) if stored.dtype == torch.int8 else stored.float()


def pack(vectors: Tensor) -> Tensor:
    """int8 where that loses nothing. Vectors that training has moved stay float32."""
    packed = (vectors * STEPS).to(torch.int8)
    return packed if torch.equal(unpack(packed), vectors) else vectors
