"""Fitting equivalence to yes/no labels. See docs/equivalence.md."""

import copy
import dataclasses
import itertools
from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from stsnn.evaluation.binary import measure_binary
from stsnn.model.similarity import SimilarityModel
from stsnn.model.torch_state import plain_torch
from stsnn.runtime.engine import Rows
from stsnn.runtime.pairs import Pairs
from stsnn.training.differences import PairDifferences, surprise
from stsnn.training.equivalence_anchors import edited_and_unrelated
from stsnn.training.holdout import beats_chance, first_gain
from stsnn.training.splitting import Split

# How far each fixed cost may fall. The first keeps unlike words apart whatever the network learns.
# The second is above log 2, so that a pair which fails a hard rule stays under 0.5.
_LEAST_COSTS = {"unmatched_cost": 1.2, "decisive_cost": 0.75}

# These three are for each answer.
_MOST_ROWS, _MOST_BYTES = 3000, 500_000
_LEAST_ROWS = 8  # to train on, and to validate on; fewer let a worse fit through by chance

_KEPT_GAIN = 0.5  # of the best check's gain in AUC, by the check that is chosen
_STEPS, _STEPS_A_CHECK = 150, 10
_STEP_PAIRS, _STEP_DIFFERENCES = 256, 1000  # the most from each kind of pair
# A quick fall of the fixed costs would lose what the hard rules say about the order of the pairs.
_RATE, _FIXED_COST_RATE = 0.02, 0.035
_LATEST_SHARE = 0.05  # of a moving average of the weights
# Of each loss, beside the labels' cross-entropy
_RANKING_WEIGHT, _EDITED_WEIGHT, _UNRELATED_WEIGHT, _DRIFT_WEIGHT = 5.0, 0.1, 4.0, 15.0
_UNRELATED_COST = 7.0  # an unrelated pair's cost may fall this far: an equivalence of 0.001


class Costs(nn.Module):
    """A model's network and its two fixed costs, copied to the CPU as parameters."""

    def __init__(self, model: SimilarityModel) -> None:
        super().__init__()
        assert model.equivalence is not None
        self._terms_of = model.equivalence.terms_of
        self._table = model.equivalence.costs
        self.weights = nn.ParameterList(
            part.cpu().clone() for part in model.tables[self._table].buffers()
        )
        fixed = [getattr(model.equivalence, name) for name in _LEAST_COSTS]
        self.fixed = nn.Parameter(torch.tensor(fixed, dtype=torch.float32))
        self.least = self.fixed.new_tensor([*map(min, fixed, _LEAST_COSTS.values())])

    def forward(self, pairs: PairDifferences) -> Tensor:
        """(pairs,)."""
        learned, unmatched = self._terms_of(pairs.inputs, pairs.classes, list(self.weights))
        return pairs.sums(learned + unmatched * self.fixed[0] + pairs.is_decisive * self.fixed[1])

    def snapshot(self) -> "Costs":
        return copy.deepcopy(self, {id(self._terms_of): self._terms_of})

    @torch.no_grad()
    def write_to(self, model: SimilarityModel) -> None:
        for stored, tuned in zip(model.tables[self._table].buffers(), self.weights, strict=True):
            stored.copy_(tuned)
        settings = dict(zip(_LEAST_COSTS, self.fixed.tolist(), strict=True))
        for name, value in settings.items():
            setattr(model.equivalence, name, value)
        spec = (model.config.equivalence or {}) | settings
        model.config = dataclasses.replace(model.config, equivalence=spec)


@plain_torch()
def tune_equivalence(
    model: SimilarityModel, pairs: Pairs, is_yes: NDArray[np.bool_], splits: list[Split], seed: int
) -> list[Costs]:
    """In place, and only if held-out rows gain by it. If so, it returns each split's own fit.

    An engine made before this call keeps the old `decisive_cost`, so make a new one.
    """
    if model.equivalence is None or min(is_yes.sum(), (~is_yes).sum()) < 2 * _LEAST_ROWS:
        return []
    generator, sizes = np.random.default_rng(seed), pairs.sizes().sum(axis=0)
    sample = np.concatenate([_sample(chosen, sizes, generator) for chosen in (is_yes, ~is_yes)])
    found = PairDifferences.of(model, pairs.take(sample))

    def answers(rows: Rows) -> list[PairDifferences]:
        """Yes, then no. A cost changes nothing for a pair without differences."""
        is_used = np.isin(sample, rows) & (found.sizes.numpy() > 0)
        sides = (np.flatnonzero(is_used & (is_yes[sample] == says)) for says in (True, False))
        return [found.take(torch.from_numpy(side)) for side in sides]

    trains, held = ([answers(rows) for rows in side] for side in zip(*splits, strict=True))
    counts = [sum(map(len, side)) for side in zip(*held, strict=True)]
    if min(*counts, *(len(side) for train in trains for side in train)) < _LEAST_ROWS:
        return []
    made = edited_and_unrelated(model, pairs.take(sample), generator)
    anchors, yes_share = [PairDifferences.of(model, each) for each in made], float(is_yes.mean())
    # For each check, a fit from each split. The first are the parent.
    runs = (_descend(Costs(model), own + anchors, yes_share, generator) for own in trains)
    checks = list(zip(*runs, strict=True))
    labels, costs, figures = np.repeat(np.array([1, 0], np.float32), counts), [], []
    for fits in checks:
        each = ([fit(side).detach() for side in own] for fit, own in zip(fits, held, strict=True))
        yes, no = map(torch.cat, zip(*each, strict=True))
        loss = yes_share * yes.mean() + (1 - yes_share) * surprise(no, 0.0).mean()
        costs.append(torch.cat([yes, no]).numpy())
        figures.append((-float(loss), measure_binary(-costs[-1], labels > 0).auc))
    # Late steps cut the loss by lowering every cost, which gives back what the order had gained.
    aucs = np.array(figures)[:, 1]
    ordered = np.flatnonzero(aucs - aucs[0] >= _KEPT_GAIN * (aucs.max() - aucs[0])).tolist()
    by_loss = sorted(ordered, key=figures.__getitem__, reverse=True)
    best = first_gain(by_loss, figures.__getitem__, figures[0])
    if best is None or not beats_chance(-costs[best], labels):
        return []
    # Again on every row: a split leaves out a third, and which third changes the result much.
    run = _descend(Costs(model), answers(sample) + anchors, yes_share, generator)
    next(itertools.islice(run, best, None)).write_to(model)
    return list(checks[best])


def _sample(
    is_chosen: NDArray[np.bool_], sizes: NDArray[np.int64], generator: np.random.Generator
) -> Rows:
    rows = generator.permutation(np.flatnonzero(is_chosen))[:_MOST_ROWS]
    return rows[: np.count_nonzero(sizes[rows].cumsum() <= _MOST_BYTES)]


def _descend(
    costs: Costs, pools: list[PairDifferences], yes_share: float, generator: np.random.Generator
) -> Iterator[Costs]:
    """Yields copies: at the start, and then for each check."""
    *train, edited, unrelated = pools  # `train` is yes, then no
    with torch.no_grad():
        ratings, floors = (-costs(edited)).exp(), costs(unrelated).clamp(max=_UNRELATED_COST)
        start = nn.utils.parameters_to_vector(costs.weights)
    optimizer = torch.optim.Adam(costs.weights, _RATE)
    optimizer.add_param_group({"params": [costs.fixed], "lr": _FIXED_COST_RATE})
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.05, _STEPS)
    mean = costs.snapshot()  # of recent steps: each single one is noisy
    yield costs.snapshot()
    for step in range(1, _STEPS + 1):
        rows = [_draw(pool, generator) for pool in pools]
        drawn = PairDifferences.join([*map(PairDifferences.take, pools, rows)])
        yes, no, near, far = costs(drawn).split([*map(len, rows)])
        # Cross-entropy alone would lower every cost, and lose the order of the pairs.
        gaps = (yes + 0.1).log().unsqueeze(1) - (no + 0.1).log()  # (yes, no)
        drift = (nn.utils.parameters_to_vector(costs.weights) - start).square().sum()
        loss = (
            yes_share * surprise(yes, 1.0).mean()
            + (1 - yes_share) * surprise(no, 0.0).mean()
            + _RANKING_WEIGHT * functional.softplus(4 * gaps).mean()
            + _EDITED_WEIGHT * surprise(near, ratings[rows[2]]).mean()
            + _UNRELATED_WEIGHT * (floors[rows[3]] - far).relu().mean()
            + _DRIFT_WEIGHT * drift / sum(map(len, train))
        )
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        costs.fixed.data.clamp_(min=costs.least)
        for own, latest in zip(mean.parameters(), costs.parameters(), strict=True):
            own.data.lerp_(latest.data, _LATEST_SHARE)
        if step % _STEPS_A_CHECK == 0:
            yield mean.snapshot()


def _draw(pool: PairDifferences, generator: np.random.Generator) -> Tensor:
    count = min(_STEP_PAIRS, 1 + _STEP_DIFFERENCES * len(pool) // (1 + len(pool.inputs)))
    return torch.from_numpy(generator.permutation(len(pool))[:count])
