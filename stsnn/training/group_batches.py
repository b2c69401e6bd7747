"""Batches of grouped texts, in which each text meets some of its group and of groups like it."""

import math
from collections.abc import Iterator

import numpy as np

from stsnn.runtime.engine import Floats, Rows

BATCH_SIZE = 1024
_LEAST_OF_A_GROUP = 4
_NEIGHBOURS = 8


def batches_in_a_pass(texts: int) -> int:
    return math.ceil(texts / BATCH_SIZE)


def group_batches(
    rows: Rows, groups: Rows, centres: Floats, generator: np.random.Generator
) -> Iterator[Rows]:
    """Without end. `groups` and `centres`, a unit vector for each group, cover all texts."""
    rows = generator.permutation(rows)
    rows = rows[groups[rows].argsort(kind="stable")]
    present, starts, sizes = np.unique(groups[rows], return_index=True, return_counts=True)
    centres, paired = centres[present], np.flatnonzero(sizes > 1)
    # Every group gives as many texts as there is room for, so a huge one counts like any other.
    limits = range(_LEAST_OF_A_GROUP, BATCH_SIZE)
    most = next((n for n in limits if sizes.clip(max=n + 1).sum() > BATCH_SIZE), BATCH_SIZE)
    counts = sizes.clip(max=most)
    while True:
        chosen = np.arange(len(sizes))
        if counts.sum() > BATCH_SIZE:
            chosen = _alike(centres, paired, generator)
            chosen = chosen[counts[chosen].cumsum() <= BATCH_SIZE]
        taken = counts[chosen]
        places = np.arange(taken.sum()) - (taken.cumsum() - taken).repeat(taken)
        places += generator.integers(sizes[chosen]).repeat(taken)
        yield rows[starts[chosen].repeat(taken) + places % sizes[chosen].repeat(taken)]


def _alike(centres: Floats, paired: Rows, generator: np.random.Generator) -> Rows:
    """Random groups of two or more, each with its neighbours: others are too easy to tell apart."""
    seeds = generator.permutation(paired)[: BATCH_SIZE // _NEIGHBOURS // 2]
    nearest = (-centres[seeds] @ centres.T).argpartition(_NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
    others = generator.choice(len(centres), min(len(centres), BATCH_SIZE), replace=False)
    listed = np.append(np.column_stack([seeds, nearest]), others)
    return listed[np.sort(np.unique(listed, return_index=True)[1])]
