"""Cross-validation on the 2012 sets, by which a reading of a paper is kept or dropped."""

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from stsnn.builders.regression import Examples, select_backward, solve_ridge
from stsnn.evaluation.metrics import measure
from stsnn.files.reading import read_labelled
from stsnn.files.source import ReadOptions
from stsnn.runtime.pairs import Pairs
from stsnn.training.ridge import FOLDS
from stsnn.training.splitting import text_numbers

Learner = Callable[[Examples, Examples], Tensor]  # learns from the first, and scores the second


class Figures(NamedTuple):
    """Each is taken within each set, and averaged by the sets' sizes."""

    own_domain: float  # Pearson
    new_domain: float  # Pearson
    new_domain_error: float  # RMSE, which sees a shift of all scores where Pearson does not


@dataclasses.dataclass(frozen=True)
class Ridge:
    alpha: float
    selects: bool = False  # backward selection comes first, on the training rows alone

    def __call__(self, train: Examples, test: Examples) -> Tensor:
        if self.selects:
            columns = select_backward(train, self.alpha)
            train, test = train.columns(columns), test.columns(columns)
        weight, bias = solve_ridge(train.features, train.labels, self.alpha)
        return (test.features.double() @ weight + bias).clamp(0, 5)


def folds_by_text(pairs: Pairs) -> Tensor:
    """(pairs,): each one's fold. Pairs that a chain of shared texts links are in the same one."""
    texts, sides = text_numbers(pairs)
    links = sparse.csr_array((np.ones(len(pairs)), tuple(sides)), (len(texts), len(texts)))
    groups = sparse.csgraph.connected_components(links, directed=False)[1][sides[0]]
    sizes = np.bincount(groups)
    shuffled = np.random.default_rng(0).permutation(len(sizes))
    folds, filled = np.zeros_like(sizes), np.zeros(FOLDS, int)
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:  # the largest first
        folds[group] = filled.argmin()
        filled[folds[group]] += sizes[group]
    return torch.from_numpy(folds[groups])


def read_folds(paths: Sequence[Path]) -> dict[str, Tensor]:
    """For the sets and rows of `read_sets`."""
    groups: dict[str, list[Pairs]] = {}
    for path in paths:
        groups.setdefault(path.name.split(".")[0], []).append(read_labelled(path, ReadOptions())[0])
    return {name: folds_by_text(Pairs.join(group)) for name, group in groups.items()}


def validate(
    sets: Mapping[str, Examples],
    folds: Mapping[str, Tensor],
    learner: Learner,
    pools: Sequence[Sequence[str]] = (),
    fallback: Sequence[str] | None = None,
) -> Figures:
    """Score each set twice, by heads that did not learn from the rows that they score.

    In its own domain, a fold's head learns from the other folds of the first of `pools` that has
    the set, or of the set alone. As a new domain, it is scored by a head that learns from the
    other sets of `fallback`, which is all of them by default.
    """
    figures = []
    for name, examples in sets.items():
        pool = next((pool for pool in pools if name in pool), [name])
        own = torch.zeros(len(examples), dtype=torch.float64)
        for fold in folds[name].unique():
            train = Examples.join([sets[member].rows(folds[member] != fold) for member in pool])
            own[folds[name] == fold] = learner(train, examples.rows(folds[name] == fold))
        others = [sets[other] for other in fallback or sets if other != name]
        new = learner(Examples.join(others), examples)
        labels = examples.labels.double().numpy()
        pearsons = [measure(scores.numpy(), labels).pearson for scores in (own, new)]
        figures.append([*pearsons, np.sqrt(np.mean((new.numpy() - labels) ** 2))])
    sizes = [len(examples) for examples in sets.values()]
    return Figures(*np.average(figures, axis=0, weights=sizes).tolist())
