"""Training equivalence's network on pairs that are labelled from 0 (differ) to 1 (the same)."""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from stsnn.equivalence import costs
from stsnn.model.similarity import SimilarityModel
from stsnn.tables.networks import WordCosts
from stsnn.training.differences import PairDifferences, surprise
from stsnn.training.labelled import Labelled


@dataclasses.dataclass(frozen=True)
class CostTraining:
    pairs: dict[str, int]  # in a step, from each pool
    max_differences: dict[str, int]  # a pool's pairs with more are left out
    steps: int
    rate: float
    class_decay: float  # keeps a class near 0 unless it has evidence


class _Pool(NamedTuple):
    differences: PairDifferences
    labels: Tensor

    def take(self, rows: Tensor) -> "_Pool":
        return _Pool(self.differences.take(rows), self.labels[rows])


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
    """On the pairs that no hard rule settles."""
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
            pool.take(
                torch.from_numpy(generator.integers(len(pool.labels), size=settings.pairs[name]))
            )
            for name, pool in pools.items()
            if len(pool.labels)
        ]
        found = PairDifferences.join([pool.differences for pool in drawn])
        each = model.equivalence.costs_of(found.inputs, found.classes, found.is_decisive, weights)
        surprise(found.sums(each), torch.cat([pool.labels for pool in drawn])).mean().backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    for part in weights:
        part.requires_grad_(False)


def _pool(model: SimilarityModel, labelled: Labelled, most: int) -> _Pool:
    found = PairDifferences.of(model, labelled.pairs)
    is_open = (found.sizes > 0) & (found.sizes <= most) & (found.sums(found.is_decisive.int()) == 0)
    return _Pool(found, torch.from_numpy(labelled.labels)).take(is_open.nonzero()[:, 0])
