"""Running a model over any number of pairs, in bounded memory."""

from collections.abc import Callable, Iterable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from stsnn.errors import DeviceError, InputError
from stsnn.model.similarity import SimilarityModel
from stsnn.runtime.domains import Domain, domain_positions
from stsnn.runtime.pairs import LONG_TEXT_BYTES, Pairs
from stsnn.runtime.workers import run_each, worker_count
from stsnn.training.ridge import Examples

Inputs = tuple[Tensor, Tensor, Tensor, Tensor, int]


def predict_scores(
    model: SimilarityModel,
    pairs: Pairs,
    batch_size: int | None = None,
    domain: Domain = None,
    skip_errors: bool = False,
) -> NDArray[np.float32]:
    """(pairs,), with NaN for a skipped row."""
    domains = domain_positions(model.domains, domain, len(pairs))

    def compute(inputs: Inputs, rows: NDArray[np.intp]) -> Tensor:
        scores: Tensor = model(*inputs, torch.tensor(domains[rows], device=inputs[0].device))
        return scores

    return _run(model, compute, (), pairs, batch_size, skip_errors)


def predict_features(
    model: SimilarityModel, pairs: Pairs, batch_size: int | None = None, skip_errors: bool = False
) -> NDArray[np.float32]:
    """(pairs, features), with NaN for a skipped row."""
    return _features_and_lengths(model, pairs, batch_size, skip_errors)[:, :-1].copy()


def examples_of(model: SimilarityModel, pairs: Pairs, labels: Iterable[float]) -> Examples:
    """What a head needs to be fitted on `pairs`, on the CPU."""
    columns = torch.from_numpy(_features_and_lengths(model, pairs, None, False))
    return Examples(
        columns[:, :-1], columns[:, -1].contiguous(), torch.tensor(list(labels)).float()
    )


def _features_and_lengths(
    model: SimilarityModel, pairs: Pairs, batch_size: int | None, skip_errors: bool
) -> NDArray[np.float32]:
    def compute(inputs: Inputs, _: NDArray[np.intp]) -> Tensor:
        compared = model.compare(*inputs)
        return torch.column_stack([compared.features, compared.lengths])

    return _run(model, compute, (len(model.feature_names) + 1,), pairs, batch_size, skip_errors)


def _run(
    model: SimilarityModel,
    compute: Callable[[Inputs, NDArray[np.intp]], Tensor],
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
    device, usable, most_pairs = model.device(), ~pairs.unusable(), int(batch_size or 0)

    def fill(job: tuple[Pairs, NDArray[np.intp]]) -> None:
        chunk, rows = job
        try:
            results[rows] = compute((*chunk.tensors(device), most_pairs), rows).cpu().numpy()
            return
        except torch.OutOfMemoryError as error:
            if len(chunk) == 1:
                raise DeviceError(f"row {rows[0]}: {device} has too little free memory") from error
        # Outside the handler, whose traceback holds on to the tensors.
        for half in np.array_split(np.arange(len(chunk)), 2):
            fill((chunk.take(half), rows[half]))

    is_long = pairs.sizes().max(axis=0, initial=0) > LONG_TEXT_BYTES
    for chosen, workers in ((usable & ~is_long, worker_count(device)), (usable & is_long, 1)):
        if len(rows := np.flatnonzero(chosen)):
            chunks = list((pairs if chosen.all() else pairs.take(rows)).chunks(device, workers))
            places = np.split(rows, np.cumsum([len(chunk) for chunk in chunks])[:-1])
            run_each(fill, list(zip(chunks, places, strict=True)), device, workers)
    return results
