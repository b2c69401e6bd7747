"""Fitting equivalence to yes/no labels. See docs/equivalence.md."""

import dataclasses
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from stsnn.model.similarity import SimilarityModel
from stsnn.model.torch_state import plain_torch
from stsnn.runtime.engine import Rows
from stsnn.runtime.pairs import Pairs
from stsnn.training.differences import PairDifferences, surprise
from stsnn.training.equivalence_anchors import edited_and_unrelated
from stsnn.training.splitting import CERTAINTY, split_by_text

# How far each fixed cost may fall. The first keeps unlike words apart whatever the network learns.
# The second is above log 2, so that a pair which an exact rule parts stays under 0.5.
_LEAST_COSTS = {"unmatched_cost": 1.2, "decisive_cost": 0.75}

# These three are for each answer.
_MOST_ROWS, _MOST_BYTES = 3000, 500_000
_LEAST_ROWS = 8  # to train on, and to validate on; fewer let a worse fit through by chance
_VALIDATION = 0.2
_MOST_SPLITS = 3  # one may hold out a corner of the data that is unlike the rest

_STEPS, _STEPS_A_CHECK = 150, 10
_STEP_PAIRS, _STEP_DIFFERENCES = 256, 1000  # the most from each kind of pair
_RATE, _FIXED_COST_RATE = 0.02, 0.1
# Of each loss, beside the labels' cross-entropy
_RANKING_WEIGHT, _EDITED_WEIGHT, _UNRELATED_WEIGHT, _DRIFT_WEIGHT = 3.0, 0.3, 4.0, 15.0
_UNRELATED_COST = 7.0  # an unrelated pair's cost may fall this far: an equivalence of 0.001


class _Answers(NamedTuple):
    yes: PairDifferences
    no: PairDifferences


class _Costs(nn.Module):
    """A model's network and its two fixed costs, copied to the CPU as parameters."""

    def __init__(self, model: SimilarityModel) -> None:
        super().__init__()
        assert model.equivalence is not None
        self._terms_of = model.equivalence.terms_of
        self._stored = list(model.tables[model.equivalence.costs].buffers())
        self.weights = nn.ParameterList(part.cpu().clone() for part in self._stored)
        fixed = [getattr(model.equivalence, name) for name in _LEAST_COSTS]
        self.fixed = nn.Parameter(torch.tensor(fixed, dtype=torch.float32))
        self.least = self.fixed.new_tensor([*map(min, fixed, _LEAST_COSTS.values())])

    def forward(self, pairs: PairDifferences) -> Tensor:
        """(pairs,)."""
        learned, unmatched = self._terms_of(pairs.inputs, pairs.classes, list(self.weights))
        return pairs.sums(learned + unmatched * self.fixed[0] + pairs.is_decisive * self.fixed[1])

    @torch.no_grad()
    def write_to(self, model: SimilarityModel) -> None:
        for stored, tuned in zip(self._stored, self.weights, strict=True):
            stored.copy_(tuned)
        settings = dict(zip(_LEAST_COSTS, self.fixed.tolist(), strict=True))
        for name, value in settings.items():
            setattr(model.equivalence, name, value)
        spec = (model.config.equivalence or {}) | settings
        model.config = dataclasses.replace(model.config, equivalence=spec)


@plain_torch()
def tune_equivalence(
    model: SimilarityModel, pairs: Pairs, is_yes: NDArray[np.bool_], seed: int
) -> bool:
    """In place, and only if held-out rows gain by it. Returns whether it changed the model.

    An engine made before this call keeps the old `decisive_cost`, so make a new one.
    """
    if model.equivalence is None or min(is_yes.sum(), (~is_yes).sum()) < 2 * _LEAST_ROWS:
        return False
    generator, sizes = np.random.default_rng(seed), pairs.sizes().sum(axis=0)
    yes, no = (_sample(chosen, sizes, generator) for chosen in (is_yes, ~is_yes))
    sample = pairs.take(np.concatenate([yes, no]))
    found = PairDifferences.of(model, sample)

    def answers(rows: Rows) -> _Answers:
        kept = torch.from_numpy(rows[found.sizes.numpy()[rows] > 0])  # no cost changes the others
        return _Answers(found.take(kept[kept < len(yes)]), found.take(kept[kept >= len(yes)]))

    splits = []
    for number in range(_MOST_SPLITS):
        train, validation = map(answers, split_by_text(sample, _VALIDATION, seed + number))
        if min(map(len, [*train, *validation])) >= _LEAST_ROWS:
            splits.append((train, validation))
    if not splits:
        return False

    edited, unrelated = (
        PairDifferences.of(model, made) for made in edited_and_unrelated(model, sample, generator)
    )
    yes_share, curves, best_step = float(is_yes.mean()), [], 0
    for train, validation in splits:
        trial = _Costs(model)
        steps = _descend(trial, train, yes_share, edited, unrelated, generator)
        curves.append([_check(trial, validation, yes_share) for _ in itertools.chain([0], steps)])
        if best_step := _best_step(np.mean(curves, axis=0)):
            break
    if best_step == 0:
        return False

    # Again on every row: the split leaves out a third, and which third changes the result much.
    costs, everything = _Costs(model), answers(np.arange(len(sample)))
    for step in _descend(costs, everything, yes_share, edited, unrelated, generator):
        if step == best_step:
            break
    costs.write_to(model)
    return True


def _sample(
    is_chosen: NDArray[np.bool_], sizes: NDArray[np.int64], generator: np.random.Generator
) -> Rows:
    rows = generator.permutation(np.flatnonzero(is_chosen))[:_MOST_ROWS]
    return rows[: np.count_nonzero(sizes[rows].cumsum() <= _MOST_BYTES)]


def _descend(
    costs: _Costs,
    train: _Answers,
    yes_share: float,
    edited: PairDifferences,
    unrelated: PairDifferences,
    generator: np.random.Generator,
) -> Iterator[int]:
    """Trains, and yields the step's number now and then, for a check."""
    with torch.no_grad():
        ratings, floors = (-costs(edited)).exp(), costs(unrelated).clamp(max=_UNRELATED_COST)
        start = nn.utils.parameters_to_vector(costs.weights)
    optimizer = torch.optim.Adam(costs.weights, _RATE)
    optimizer.add_param_group({"params": [costs.fixed], "lr": _FIXED_COST_RATE})
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.05, _STEPS)
    pools = [*train, edited, unrelated]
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
        if step % _STEPS_A_CHECK == 0:
            yield step


def _draw(pool: PairDifferences, generator: np.random.Generator) -> Tensor:
    count = min(_STEP_PAIRS, 1 + _STEP_DIFFERENCES * len(pool) // (1 + len(pool.inputs)))
    return torch.from_numpy(generator.permutation(len(pool))[:count])


@torch.no_grad()
def _check(costs: _Costs, rows: _Answers, yes_share: float) -> tuple[float, float, float]:
    """The log loss, the AUC, and the standard errors by which that beats chance."""
    yes, no = map(costs, rows)
    loss = yes_share * yes.mean() + (1 - yes_share) * surprise(no, 0.0).mean()
    auc = float((no - yes.unsqueeze(1)).sign().mean() + 1) / 2
    error = math.sqrt((len(yes) + len(no) + 1) / (12 * len(yes) * len(no)))  # Mann and Whitney's
    return float(loss), auc, (auc - 0.5) / error


def _best_step(checks: NDArray[np.float64]) -> int:
    """From (checks, 3), the first being the parent's. Noise lowers the log loss too."""
    loss, auc, certainty = checks.T
    is_gain = (loss < loss[0]) & (auc >= auc[0]) & (certainty > CERTAINTY)
    return _STEPS_A_CHECK * int(np.where(is_gain, loss, np.inf).argmin())
