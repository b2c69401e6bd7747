"""Training equivalence's network on pairs that are labelled from 0 (differ) to 1 (the same)."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from stsnn.equivalence import costs
from stsnn.model import batching
from stsnn.model.similarity import SimilarityModel
from stsnn.runtime.tensor_engine import pair_tensors
from stsnn.tables.networks import WordCosts
from stsnn.text import ragged
from stsnn.training.labelled import Labelled


@dataclasses.dataclass(frozen=True)
class CostTraining:
    pairs: dict[str, int]  # in a step, from each pool
    max_differences: dict[str, int]  # a pool's pairs with more are left out
    steps: int
    rate: float
    class_decay: float  # keeps a class near 0 unless it has evidence


class _Pool(NamedTuple):
    inputs: Tensor  # (differences, inputs): pair by pair
    classes: Tensor
    starts: Tensor  # (pairs,)
    sizes: Tensor
    labels: Tensor


def initial_costs(classes: int, dimensions: int, units: int, seed: int) -> WordCosts:
    generator = torch.Generator().manual_seed(seed)
    return WordCosts(
        class_vectors=torch.randn(classes, dimensions, generator=generator) * 0.05,
        hidden_weights=torch.randn(costs.INPUTS + 4 * dimensions, units, generator=generator) * 0.3,
        hidden_biases=torch.zeros(units),
        output_weights=torch.randn(units, generator=generator) * 0.1,
        output_biases=torch.zeros(1),
    )


def train_costs(
    model: SimilarityModel, labelled: Mapping[str, Labelled], settings: CostTraining, seed: int
) -> None:
    """On the pairs that no exact rule settles."""
    assert model.equivalence is not None
    pools = {
        name: _pool(model, rows, settings.max_differences.get(name, 99))
        for name, rows in labelled.items()
        if len(rows)
    }
    weights = [part.requires_grad_() for part in model.tables[model.equivalence.costs].buffers()]
    groups: list[dict[str, Any]] = [
        {"params": weights[:1], "weight_decay": settings.class_decay},
        {"params": weights[1:]},
    ]
    optimizer = torch.optim.AdamW(groups, weight_decay=0.01)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, settings.rate, settings.steps, pct_start=0.1
    )
    generator = np.random.default_rng(seed)
    for _ in range(settings.steps):
        drawn = [
            _drawn(pool, settings.pairs[name], generator)
            for name, pool in pools.items()
            if len(pool.labels)
        ]
        inputs, classes, sizes, labels = map(torch.cat, zip(*drawn, strict=True))
        each = model.equivalence.costs_of(inputs, classes, torch.zeros(len(inputs)), weights)
        total = torch.zeros(len(sizes)).index_add(0, torch.repeat_interleave(sizes), each) + 1e-4
        # Cross-entropy, but logarithmic in a large cost, so a loose paraphrase weighs little
        surprise = torch.where(total < 2, total, 2 + 2 * (total / 2).log())
        (labels * surprise - (1 - labels) * (-(-total).expm1()).log()).mean().backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    for part in weights:
        part.requires_grad_(False)


@torch.no_grad()
def _pool(model: SimilarityModel, labelled: Labelled, most: int) -> _Pool:
    assert model.equivalence is not None
    view = model.analyse(model.read(*pair_tensors(labelled.pairs, model.device()))).views[0]
    left, found = torch.arange(len(labelled)), []
    for rows in batching.plan_batches(view.extents, left, left + len(left), 0):
        batch = model.batch(view, rows, rows + len(left), [model.equivalence.table], 0.0)
        found += [
            (rows[side.places[:, 1]], *side[1:]) for side in model.equivalence.differences(batch)
        ]
    pairs, inputs, classes, is_decisive = map(torch.cat, zip(*found, strict=True))
    order, sizes = pairs.argsort(stable=True), pairs.bincount(minlength=len(left))
    is_open = (
        (sizes > 0) & (sizes <= most) & (pairs[is_decisive].bincount(minlength=len(left)) == 0)
    )
    starts, labels = ragged.offsets_of(sizes)[:-1], torch.from_numpy(labelled.labels)
    return _Pool(inputs[order], classes[order], starts[is_open], sizes[is_open], labels[is_open])


def _drawn(pool: _Pool, count: int, generator: np.random.Generator) -> tuple[Tensor, ...]:
    rows = torch.from_numpy(generator.integers(len(pool.labels), size=count))
    inputs, classes = (
        ragged.gather(part, pool.starts[rows], pool.sizes[rows]) for part in pool[:2]
    )
    return inputs, classes, pool.sizes[rows], pool.labels[rows]
