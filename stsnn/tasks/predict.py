"""Running a model over any number of pairs, in bounded memory."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from stsnn.errors import InputError
from stsnn.io.pairs import Pairs
from stsnn.model.similarity import SimilarityModel

# Larger chunks sort into tighter batches and repeat fewer look-ups; smaller ones stay in cache.
CPU_CHUNK_BYTES = 2**21
GPU_CHUNK_BYTES = 2**24


def predict_scores(
    model: SimilarityModel, pairs: Pairs, batch_size: int | None = None, skip_errors: bool = False
) -> NDArray[np.float32]:
    """(pairs,), with NaN for a skipped row."""
    return _run(model, model, (), pairs, batch_size, skip_errors)


def predict_features(
    model: SimilarityModel, pairs: Pairs, batch_size: int | None = None, skip_errors: bool = False
) -> NDArray[np.float32]:
    """(pairs, features), with NaN for a skipped row."""
    row_shape = (len(model.feature_names),)
    return _run(
        model,
        lambda *inputs: model.compare(*inputs).features,
        row_shape,
        pairs,
        batch_size,
        skip_errors,
    )


def device_of(model: SimilarityModel) -> torch.device:
    return model.folding.byte_codes.device


def _run(
    model: SimilarityModel,
    compute: Callable[..., Tensor],
    row_shape: tuple[int, ...],
    pairs: Pairs,
    batch_size: int | None,
    skip_errors: bool,
) -> NDArray[np.float32]:
    if batch_size is not None and (not isinstance(batch_size, int | np.integer) or batch_size < 1):
        raise InputError(f"batch_size must be a positive integer or None, not {batch_size!r}")
    if not skip_errors:
        pairs.check()
    results = np.full((len(pairs), *row_shape), np.nan, dtype=np.float32)
    rows = np.flatnonzero(~pairs.unusable())
    if len(rows) < len(pairs):
        pairs = pairs.take(rows)

    device = device_of(model)
    done = 0
    # A caller's autocast would lower the precision, and make scores depend on where they are asked.
    with torch.inference_mode(), torch.autocast(device.type, enabled=False):
        for chunk in pairs.chunks(CPU_CHUNK_BYTES if device.type == "cpu" else GPU_CHUNK_BYTES):
            values = compute(*chunk.tensors(device), int(batch_size or 0))
            results[rows[done : done + len(chunk)]] = values.cpu().numpy()
            done += len(chunk)
    return results
