"""The check that every fit must pass on held-out rows."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np

from stsnn.runtime.engine import Floats

Candidate = TypeVar("Candidate")

HELD_OUT = 0.2  # of the rows, in each split
_CHANCE = 0.003  # how often labels that mean nothing may pass


def first_gain(
    candidates: Iterable[Candidate],
    figures: Callable[[Candidate], Sequence[float]],
    parent: Sequence[float],
) -> Candidate | None:
    """The first that is below the parent by no figure, and above it by one."""
    gains = ((each, np.subtract(figures(each), parent)) for each in candidates)
    return next((each for each, gain in gains if gain.min() >= 0 and gain.max() > 0), None)


def beats_chance(scores: Floats, labels: Floats) -> bool:
    """By rank correlation, as noise lowers a loss too. Ask once, of all splits' rows together."""
    from scipy import stats  # slow to import

    if len(labels) < 5 or np.ptp(scores) == 0 or np.ptp(labels) == 0:  # 4 agree once in 24
        return False
    return bool(stats.spearmanr(scores, labels, alternative="greater").pvalue < _CHANCE)
