"""The features that show whether two rows are one entity. All are symmetric."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from rapidfuzz import distance, process

from stsnn.records.candidates import InvertedLists, term_counts
from stsnn.records.rows import Records, runs
from stsnn.records.values import Column, Kind, squashed
from stsnn.runtime.engine import Floats, Rows
from stsnn.search.network import stacked
from stsnn.search.terms import CODE, GRAM, NUMBER, SLOTS, WORD, overlap
from stsnn.search.words import COUNT, Words, rarity

Score = Callable[[pa.LargeStringArray, Rows, Rows], Floats]  # the model's, of texts by position

# Places among a cell's features, and among a row's
IS_FILLED, IS_EVIDENCE, SIMILARITY, CONFLICT = range(4)
RARITY, MEAN_RARITY = -4, -3
COSINE = 0

_LEAST_ROWS = 30  # added to the table's size, so that few rows make no value common
_SMOOTHING = 0.02
_SHORT = 120  # characters of a cell that the model and the edit distance read
_SHORTEST_PHONE = 7
_FOUND_ELSEWHERE = 0.5  # the share of a cell that the other row must hold, if its own is blank
_SCREENED = 16  # rows from the inverted lists, beyond those that are wanted
_PAIRS_AT_ONCE = 1 << 15


class Evidence(NamedTuple):
    of_cells: Floats  # (pairs, columns, features)
    of_rows: Floats  # (pairs, features)

    def take(self, pairs: Rows | slice | NDArray[np.bool_]) -> "Evidence":
        return Evidence(self.of_cells[pairs], self.of_rows[pairs])


class Comparer:
    def __init__(self, records: Records, score: Score) -> None:
        self.records, self._score = records, score
        self._counts = term_counts(records)
        self._size = max(map(len, records.sides)) + _LEAST_ROWS
        self._columns = [_Frequencies(c, records.sides, self._size) for c in records.columns]
        self._row_weights = self._weights(records.texts)
        self._cell_weights = [self._weights(values) for values in records.values]

    def candidates(self, width: int, advance: Callable[[float], object]) -> Rows:
        """(asking rows, width): each row's candidates, the most alike first, padded with -1.

        `advance` is called with each share of the work that is done.
        """
        asking, parts = self.records.asking, []
        lists = InvertedLists(self.records, self._counts, width + _SCREENED)
        for run in runs(len(asking), max(1, _PAIRS_AT_ONCE // (width + _SCREENED))):
            found = np.sort(lists.best(asking[run]), axis=1)
            owners, places = (found >= 0).nonzero()
            likeness = np.full(found.shape, -1, np.float32)
            likeness[owners, places] = self._likeness(asking[run][owners], found[owners, places])
            best = np.argsort(-likeness, axis=1, kind="stable")[:, :width]
            parts.append(np.take_along_axis(found, best, 1))
            advance(len(found) / len(asking))
        return np.concatenate(parts)

    def evidence(
        self, left: Rows, right: Rows, advance: Callable[[float], object] = lambda _: None
    ) -> Evidence:
        parts = self._evidence(left[:0], right[:0])
        whole = Evidence(*(np.empty((len(left), *x.shape[1:]), np.float32) for x in parts))
        for run in runs(len(left), _PAIRS_AT_ONCE):
            whole.of_cells[run], whole.of_rows[run] = self._evidence(left[run], right[run])
            advance(len(left[run]) / len(left))
        return whole

    def _likeness(self, left: Rows, right: Rows) -> Floats:
        """The n-gram cosine of whole rows plus that of each column, so no long column dominates."""
        total = self._row_terms(left, right).cosine(GRAM)
        if (count := len(self._columns)) > 1:
            for place, column in enumerate(self._columns):
                terms = self._cell_terms(place, column.of_row[left], column.of_row[right])
                total += terms.cosine(GRAM) * column.variety / count
        return total

    def _evidence(self, left: Rows, right: Rows) -> Evidence:
        cells = [self._of_cells(place, left, right) for place in range(len(self._columns))]
        terms = self._row_terms(left, right)
        of_rows = stacked(*terms.features(), np.log10(self._size) / 4, len(cells) == 1)
        return Evidence(np.stack(cells, axis=1), of_rows)

    def _of_cells(self, place: int, left: Rows, right: Rows) -> Floats:
        column, texts = self._columns[place], self.records.values[place]
        first, second = column.of_row[left], column.of_row[right]
        is_filled, terms = (first > 0) & (second > 0), self._cell_terms(place, first, second)
        edits, edit_similarity = column.edits(first, second)
        scores = (edits == 0).astype(np.float32)
        if column.kind == Kind.TEXT and len(pairs := np.flatnonzero(is_filled & (edits > 0))):
            scores[pairs] = self._score(column.beginnings, first[pairs], second[pairs]) / 5
        # A value in the wrong column: the share of each cell that is anywhere in the other row
        held = [
            self._shared(texts, cell, self.records.texts, other)[:, GRAM]
            / (self._cell_weights[place][cell, GRAM] + _SMOOTHING)
            for cell, other in ((first, right), (second, left))
        ]
        similarity = np.maximum(terms.cosine(GRAM), edit_similarity**2)
        slots = column.words.terms(np.column_stack([first, second])) % SLOTS
        lacking = column.words.lacking(first, second, rarity(self._counts[slots], self._size))
        lacking[edits == 0] = 0
        both, either = lacking.min(axis=1), lacking.max(axis=1)
        # Each cell has a word that the other lacks, or two numbers, dates or codes differ.
        conflict = np.expm1(both[:, COUNT]).clip(max=1) if column.kind == Kind.TEXT else edits > 0
        of_both = (
            similarity,
            conflict,
            *np.delete(both, COUNT, axis=1).T,
            *either.T,
            column.start(first, second),
            edits == 0,
            1 / (1 + edits),
            edit_similarity,
            scores,
            column.nearness(first, second),
            *terms.features(),
        )
        return stacked(
            is_filled,
            is_filled | (np.maximum(*held) > _FOUND_ELSEWHERE),
            *(feature * is_filled for feature in of_both),
            np.maximum(*held),
            np.minimum(*held),
            column.rarity(first, second),
            column.variety,
            column.length,
            column.kind != Kind.TEXT,
        )

    def _row_terms(self, left: Rows, right: Rows) -> "_Overlap":
        texts, weights = self.records.texts, self._row_weights
        return _Overlap(self._shared(texts, left, texts, right), weights[left], weights[right])

    def _cell_terms(self, place: int, first: Rows, second: Rows) -> "_Overlap":
        texts, weights = self.records.values[place], self._cell_weights[place]
        return _Overlap(self._shared(texts, first, texts, second), weights[first], weights[second])

    def _weights(self, texts: pa.LargeStringArray) -> Floats:
        """(texts, kinds)"""
        own = np.arange(len(texts))
        parts = [self._shared(texts, own[r], texts, own[r]) for r in runs(len(own), _PAIRS_AT_ONCE)]
        return np.concatenate(parts)

    def _shared(
        self, texts: pa.LargeStringArray, left: Rows, others: pa.LargeStringArray, right: Rows
    ) -> Floats:
        """(pairs, kinds): the weight of the terms that both have. No pair is read twice."""
        pairs, places = np.unique(left << 32 | right, return_inverse=True)
        (own, first), (other, second) = (
            np.unique(side, return_inverse=True) for side in (pairs >> 32, pairs & 0xFFFFFFFF)
        )
        both = pa.concat_arrays([texts.take(own), others.take(other)])
        found = overlap(both, first, second + len(own), self._counts, self._size)
        return np.asarray(found[places, 0])


class _Overlap(NamedTuple):
    """Weights of terms, each (pairs, kinds)."""

    shared: Floats
    left: Floats
    right: Floats

    def cosine(self, kind: int) -> Floats:
        norms = np.sqrt(self.left[:, kind] * self.right[:, kind])
        return np.asarray(self.shared[:, kind] / (norms + _SMOOTHING))

    def features(self) -> list[Floats]:
        less, more = np.minimum(self.left, self.right), np.maximum(self.left, self.right)
        conflict, extra = (np.log1p((x - self.shared).clip(min=0)) for x in (less, more))
        return [
            self.cosine(GRAM),
            self.cosine(WORD),
            np.asarray(self.shared[:, GRAM] / (less[:, GRAM] + _SMOOTHING), np.float32),
            *np.log1p(self.shared[:, WORD : CODE + 1]).T,
            *conflict[:, [WORD, NUMBER]].T,
            *extra[:, [WORD, NUMBER]].T,
        ]


class _Frequencies:
    """How common a column's values are, and how far apart. The methods take pairs of values."""

    def __init__(self, column: Column, sides: Sequence[Rows], size: int) -> None:
        self.kind, self.of_row, self._scale = column.kind, column.of_row, np.log(size)
        each = [np.bincount(column.of_row[rows], minlength=len(column.values)) for rows in sides]
        counts = np.max(each, axis=0)
        self._rarity = 1 - np.log(counts.clip(min=1)) / self._scale
        self._rarity[0] = counts[0] = 0
        self.variety = float(counts @ self._rarity / max(counts.sum(), 1))
        lengths = np.array([len(value) for value in column.values])
        self.length = float(np.log1p(counts @ lengths / max(counts.sum(), 1)) / 4)

        beginnings = [value[:_SHORT] for value in column.values]
        self.beginnings = pa.array(beginnings, pa.large_string())
        self.words = Words(beginnings if column.kind == Kind.TEXT else [""] * len(beginnings))
        spelled = map(squashed, beginnings) if column.kind == Kind.TEXT else beginnings
        self._spelled = np.array(list(spelled), object)
        self._lengths = np.array([len(value) for value in self._spelled])

        order = np.argsort(column.sizes, kind="stable")
        self._has_size, self._ends = ~np.isnan(column.sizes), np.empty(len(order))
        self._ends[order] = counts[order].cumsum()
        self._starts = self._ends - counts

    def rarity(self, first: Rows, second: Rows) -> NDArray[np.float64]:
        """The rarity of the rarer of the two values."""
        return np.asarray(np.maximum(self._rarity[first], self._rarity[second]))

    def nearness(self, first: Rows, second: Rows) -> NDArray[np.float64]:
        """How near two numbers or dates are: the fewer rows lie between them, the nearer."""
        ends = np.maximum(self._ends[first], self._ends[second])
        rows = ends - np.minimum(self._starts[first], self._starts[second])
        nearness = (1 - np.log(rows.clip(min=1)) / self._scale).clip(min=0)
        return np.asarray(nearness * (self._has_size[first] & self._has_size[second]))

    def start(self, first: Rows, second: Rows) -> NDArray[np.float64]:
        """The share of the shorter value with which both begin."""
        sides = self._spelled[first], self._spelled[second]
        shorter = np.minimum(self._lengths[first], self._lengths[second]).clip(min=1)
        return np.asarray(process.cpdist(*sides, scorer=distance.Prefix.similarity) / shorter)

    def edits(self, first: Rows, second: Rows) -> tuple[Rows, NDArray[np.float64]]:
        """The edit distance, and the same as a similarity from 0 to 1."""
        sides = self._spelled[first], self._spelled[second]
        lengths = np.array([self._lengths[first], self._lengths[second]])
        edits = process.cpdist(*sides, scorer=distance.OSA.distance, dtype=np.int32).astype(np.intp)
        if self.kind == Kind.CODE:  # a phone number is the same without its area or country
            ending = process.cpdist(*sides, scorer=distance.Postfix.similarity, dtype=np.int32)
            edits[ending >= lengths.min(axis=0).clip(min=_SHORTEST_PHONE)] = 0
        return edits, 1 - edits / lengths.max(axis=0).clip(min=1)
