"""Which rows hold each word and number. It finds the rare ones that sentence vectors blur."""

import numpy as np
from numpy.typing import NDArray

from stsnn.runtime.engine import Rows
from stsnn.search.terms import KIND_SHIFT, NUMBER, WHOLE, WORD, Terms

Entries = NDArray[np.uint64]  # term << 32 | row, in rising order

# A term is looked up if it has up to a hundredth of the rows, within these bounds. The vectors
# find what has a more frequent one.
_MOST_ROWS = (128, 1024)
_IS_LISTED = np.isin(np.arange(8), [WORD, NUMBER, WHOLE])
# `holding` gives all of a term's rows up to so many, and of more only the first few.
_ALL_HELD, _FIRST_HELD = 32, 4
_FREELY_MERGED = 1 << 21
_HALF, _ROW = np.uint64(32), np.uint64(2**32 - 1)


def entries_of(terms: Terms, rows: Rows) -> Entries:
    """Of words, numbers and whole texts. `rows` is (texts,)."""
    values, texts = _listed(terms)
    return np.sort(values | rows[texts].astype(np.uint64))


def all_entries_of(terms: Terms, rows: Rows) -> Entries:
    return np.sort(terms.values.astype(np.uint64) << _HALF | rows[terms.texts].astype(np.uint64))


def split_pairs(pairs: NDArray[np.int64]) -> tuple[Rows, Rows]:
    return pairs >> 32, pairs & 0xFFFFFFFF


class Postings:
    """Sorted runs of entries. Runs of like size are merged, so that there are only a few."""

    def __init__(self, *runs: Entries) -> None:
        self.runs = runs

    def added(self, entries: Entries) -> "Postings":
        runs = list(self.runs)
        # A merge needs room for a copy, so no large one takes in over a quarter of the entries.
        most = max(_FREELY_MERGED, sum(map(len, runs)) // 4)
        while runs and len(runs[-1]) <= min(2 * len(entries), most - len(entries)):
            entries = np.concatenate([runs.pop(), entries])
            entries.sort(kind="stable")  # merges sorted runs in linear time
        return Postings(*runs, entries)

    def entries(self, is_kept: NDArray[np.bool_]) -> Entries:
        kept = np.concatenate([np.empty(0, np.uint64), *(r[is_kept[r & _ROW]] for r in self.runs)])
        kept.sort(kind="stable")
        return kept

    def holding(self, terms: Terms) -> NDArray[np.int64]:
        """query << 32 | row, in rising order, for rows that hold any one of a query's terms."""
        values, found = terms.values.astype(np.uint64) << _HALF, [terms.texts[:0]]
        for run in self.runs:
            start = run.searchsorted(values)
            sizes = run.searchsorted(values | _ROW) - start
            sizes[sizes > _ALL_HELD] = _FIRST_HELD
            source = np.arange(len(values)).repeat(sizes)
            entries = run[np.arange(len(source)) + (start + sizes - sizes.cumsum())[source]]
            found.append(terms.texts[source] << 32 | (entries & _ROW).view(np.int64))
        return distinct(np.concatenate(found))

    def best(
        self, terms: Terms, count: int, is_kept: NDArray[np.bool_], size: int
    ) -> NDArray[np.int64]:
        """query << 32 | row, for each query's `count` rows that share the most rare terms.

        A term is rare among `size` rows.
        """
        values, queries = _listed(terms)
        bounds = [(run.searchsorted(values), run.searchsorted(values | _ROW)) for run in self.runs]
        totals = sum((stop - start for start, stop in bounds), np.zeros(len(values), np.intp))
        is_rare = totals <= min(max(_MOST_ROWS[0], size // 100), _MOST_ROWS[1])
        found, sources = [values[:0]], [queries[:0]]
        for run, (start, stop) in zip(self.runs, bounds, strict=True):
            sizes = (stop - start) * is_rare
            sources.append(source := np.arange(len(values)).repeat(sizes))
            found.append(run[np.arange(len(source)) + (stop - sizes.cumsum())[source]])
        rows, source = (np.concatenate(found) & _ROW).view(np.int64), np.concatenate(sources)
        pairs = queries[source] << 32 | rows
        order = pairs.argsort(kind="stable")
        order = order[is_kept[rows[order]]]
        pairs, weights = pairs[order], np.log(size / totals[source[order]] + 1) ** 2
        if len(pairs) == 0:
            return pairs
        firsts = np.concatenate([[True], pairs[1:] != pairs[:-1]]).nonzero()[0]
        pairs, weights = pairs[firsts], np.add.reduceat(weights, firsts)
        asking = pairs >> 32
        is_best = np.arange(len(pairs)) - asking.searchsorted(asking) < count
        return np.asarray(pairs[np.lexsort((-weights, asking))[is_best]])


def distinct(pairs: NDArray[np.int64]) -> NDArray[np.int64]:
    """As `np.unique`, which takes several times as long for one query's."""
    pairs, is_first = np.sort(pairs), np.ones(len(pairs), bool)
    is_first[1:] = pairs[1:] != pairs[:-1]
    return pairs[is_first]


def _listed(terms: Terms) -> tuple[Entries, Rows]:
    is_listed = _IS_LISTED[terms.values >> KIND_SHIFT]
    return terms.values[is_listed].astype(np.uint64) << _HALF, terms.texts[is_listed]
