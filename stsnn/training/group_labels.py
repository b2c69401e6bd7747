"""Texts and their groups: from whatever the caller holds to numbered groups."""

import numbers
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from stsnn.errors import InputError, RowError
from stsnn.runtime.engine import Rows
from stsnn.runtime.pairs import as_texts, is_missing, is_ordered
from stsnn.training.holdout import HELD_OUT
from stsnn.training.splitting import split_rows

_MOST_HELD_OUT, _MOST_HELD_OUT_OF_A_GROUP = 1000, 50
_MOST_SEARCHED = 20_000


class Grouped(NamedTuple):
    texts: pa.LargeStringArray
    groups: Rows  # (texts,): numbered from 0


class Split(NamedTuple):
    train: Rows
    held_out: Rows  # each has a text of its group among the `searched`
    searched: Rows  # of `train`


def as_grouped(texts: Any, groups: Any) -> Grouped:
    column = as_texts(texts, "text")
    if not is_ordered(type(groups)) or getattr(groups, "ndim", 1) != 1:
        raise InputError(f"expected a sequence of groups, not {type(groups).__name__}")
    if isinstance(groups, pa.Array | pa.ChunkedArray):
        groups = groups.to_pylist()
    names = groups.tolist() if hasattr(groups, "tolist") else list(groups)
    if len(names) != len(column):
        raise InputError(f"there are {len(column):,} texts, but groups for {len(names):,}")
    seen: dict[Any, int] = {}
    for row, name in enumerate(names):
        if is_missing_group(name):
            raise RowError(row, "the group is missing")
        is_whole = isinstance(name, float | np.floating) and float(name).is_integer()
        if not (is_whole or isinstance(name, str | numbers.Integral | np.bool_)):
            raise RowError(row, f"the group is {type(name).__name__}, not a string or an integer")
        seen.setdefault(name, len(seen))
    return Grouped(column, np.array([seen[name] for name in names], np.int64))


def is_missing_group(name: Any) -> bool:
    return not name.strip() if isinstance(name, str) else is_missing(name)


def distinct_rows(groups: Rows, identities: Rows) -> Rows:
    """The first of each text in each group. An identity of 0 marks a text without words."""
    rows: Rows = np.sort(np.unique(np.stack([groups, identities], 1), axis=0, return_index=True)[1])
    rows = np.compress(identities[rows] != 0, rows)
    sizes = np.unique(groups[rows], return_counts=True)[1]
    if len(sizes) < 2:
        cause = "all texts are in one group" if len(sizes) else "there are no texts with words"
        raise InputError(f"{cause}; fitting needs two groups or more, to tell apart")
    if sizes.max() < 2:
        raise InputError("no group has two different texts, so nothing shows what should match")
    return rows


def split(rows: Rows, groups: Rows, identities: Rows, generator: np.random.Generator) -> Split:
    """Hold out about a fifth. Each group keeps a text to be found, and one keeps two to train on.

    A text that stands in several groups is never held out, as its copy would be trained on.
    """
    rows = generator.permutation(rows)
    own, ranks = groups[rows], _ranks(groups[rows])
    sizes = np.bincount(own)[own]
    _, places, copies = np.unique(identities[rows], return_inverse=True, return_counts=True)
    quotas = np.ceil(sizes * HELD_OUT).clip(max=_MOST_HELD_OUT_OF_A_GROUP)
    kept = np.where(own == own[sizes.argmax()], 2, 1)
    is_free = (ranks < np.minimum(quotas, sizes - kept)) & (copies[places] == 1)
    count = min(_MOST_HELD_OUT, round(len(rows) * HELD_OUT))
    train, held_out = (rows[part] for part in split_rows(is_free, count, generator))

    # A text of each group in turn, so that a huge one does not crowd out the others
    is_asked = np.isin(groups[train], groups[held_out])
    turns = _ranks(groups[train]) + np.where(is_asked, 0, _MOST_SEARCHED // _MOST_HELD_OUT // 2)
    searched = train[turns.argsort(kind="stable")[:_MOST_SEARCHED]]
    return Split(np.sort(train), np.sort(held_out), np.sort(searched))


def _ranks(groups: Rows) -> Rows:
    """How many earlier items are of the same group."""
    order = groups.argsort(kind="stable")
    ranks: Rows = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - groups[order].searchsorted(groups[order])
    return ranks
