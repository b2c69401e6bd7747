"""The public data sets and the written cases, as every measurement and gate reads them."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stsnn.builders.corpora.held_out import tab_separated
from stsnn.errors import InputError
from stsnn.files.reading import read_labelled
from stsnn.files.source import ReadOptions

CASES = Path(__file__).parents[2] / "tests/cases"
STSB_DEV, STSB_TEST = "stsb/sts-dev.csv", "stsb/sts-test.csv"
SEARCH_SETS = {"Banking77": "banking77", "curekart": "curekart", "Abt-Buy": "abt-buy"}
LABELLED_QUERIES = 600  # of a search set, that a fit may see; it is measured on the others

Texts = list[str]
Pairs = list[tuple[str, str]]


class Labelled(NamedTuple):
    pairs: Pairs
    labels: NDArray[np.float64]  # a rating, or 1 for a yes and 0 for a no

    def between(self, low: float, high: float = np.inf) -> Pairs:
        """The pairs whose label is `low` or more, and under `high`."""
        return [pair for pair, label in zip(*self, strict=True) if low <= label < high]


class SearchSet(NamedTuple):
    """A hit is right if it has its query's key."""

    queries: Texts
    query_keys: Texts
    texts: Texts
    keys: Texts

    def is_right(self) -> NDArray[np.bool_]:
        """(queries, texts)"""
        return np.asarray(np.array(self.query_keys)[:, None] == np.array(self.keys))

    def asking(self, is_asked: list[bool]) -> "SearchSet":
        rows = np.flatnonzero(is_asked)
        queries, keys = ([side[row] for row in rows] for side in (self.queries, self.query_keys))
        return self._replace(queries=queries, query_keys=keys)


class MissingDataError(InputError):
    pass


class Data:
    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder)

    def rated(self, name: str) -> Labelled:
        pairs, labels, _ = read_labelled(self._path(name), ReadOptions())
        texts = zip(pairs.left.to_pylist(), pairs.right.to_pylist(), strict=True)
        return Labelled(list(texts), labels)

    def paws(self, split: str) -> Labelled:
        rows = tab_separated(self._path(f"paws/{split}.tsv"))[1:]
        return Labelled([(a, b) for a, b, _ in rows], np.array([row[2] for row in rows], float))

    def search(self, name: str, with_unanswered: bool = False) -> SearchSet:
        """By default, without the queries that have no right answer."""
        paths = (self._path(f"matching/{name}.{part}.tsv") for part in ("queries", "corpus"))
        tables = [tab_separated(path)[1:] for path in paths]
        whole = SearchSet(*([row[at] for row in rows] for rows in tables for at in (0, 1)))
        return whole.asking([with_unanswered or bool(row.any()) for row in whole.is_right()])

    def _path(self, name: str) -> Path:
        if not (path := self.folder / name).exists():
            raise MissingDataError(f"{self.folder} lacks {name}: see docs/models.md#public-data")
        return path


class Contrasts(NamedTuple):
    """A model is right on a row if it scores the `closer` pair above the `farther` one."""

    kinds: Texts
    closer: Pairs
    farther: Pairs


def contrasts(name: str) -> Contrasts:
    rows = tab_separated(CASES / name)[1:]
    closer, farther = ([(row[1], row[at]) for row in rows] for at in (2, 3))
    return Contrasts([row[0] for row in rows], closer, farther)


def cases(name: str, meaning: str) -> Pairs:
    """The pairs that are labelled `same`, or `different`."""
    return [(row[1], row[2]) for row in tab_separated(CASES / name)[1:] if row[3] == meaning]
