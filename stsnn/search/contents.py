"""What an index holds about its texts, and the candidates that this gives for a query."""

import copy
import dataclasses
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.runtime.engine import Analysis, Floats, Rows
from stsnn.runtime.runner import Runner
from stsnn.search.growing import Growing
from stsnn.search.neighbours import ApproximateNeighbours, ExactNeighbours
from stsnn.search.postings import Entries, Postings, all_entries_of, distinct, entries_of
from stsnn.search.ranker import Ranker, Statistics
from stsnn.search.respellings import Fingerprints, stored_terms, wanted_terms, with_bytes
from stsnn.search.rows import Id, IndexRows
from stsnn.search.terms import Terms, terms_of
from stsnn.storage.arrays import Arrays

ALL_SCORED = 128  # up to so many texts, every one is a candidate
MOST_EXACT = 1 << 15  # up to so many, a query's vector is compared with every one
TEXTS_AT_ONCE = 1 << 14
BYTES_AT_ONCE = 1 << 21

_BY_VECTOR, _BY_TERMS = 20, 8  # the least candidates of each sort
_PROBES = 224  # nearly all that search misses is in lists that it did not probe
_CENTRING = 0.5  # the share of the collection's mean that is taken from a query's vector
_GROWTH = 4  # the lists are trained anew at so many times the size


class Described(NamedTuple):
    """Of the non-empty texts alone."""

    places: Rows  # among all the texts
    vectors: Floats
    terms: Terms
    shares: Floats  # of function words
    texts: pa.LargeStringArray
    fingerprints: Fingerprints


def describe(
    runner: Runner, encoder: Runner, ranker: Ranker, texts: pa.LargeStringArray
) -> Described:
    """`encoder` is `runner`, unless the model borrows its sentence vectors."""
    engine = encoder.engine

    def read(analysis: Analysis, _: slice) -> tuple[NDArray[np.int64], Floats, Fingerprints]:
        return engine.identities(analysis), engine.vectors(analysis), engine.fingerprints(analysis)

    parts = zip(*encoder.each_analysis(texts, read), strict=True)
    identities, vectors, found = map(np.concatenate, parts)
    if encoder is not runner:
        found = runner.fingerprints(texts)
    places = identities.nonzero()[0]
    if len(places) < len(texts):
        texts, vectors, found = texts.take(places), vectors[places], found[places]
    terms = terms_of(texts)
    return Described(places, vectors, terms, ranker.shares(terms, len(texts)), texts, found)


def respelling_entries(texts: pa.LargeStringArray, found: Fingerprints, rows: Rows) -> Entries:
    return all_entries_of(with_bytes(stored_terms(found), texts), rows)


@dataclasses.dataclass(frozen=True)
class Contents:
    """One version of an index. A change makes the next, and only a finished one is put in use.

    Approximate neighbours are too large to copy, so versions share them. They may hold further
    rows, which are removed or not yet added, and which searches step over.
    """

    rows: IndexRows
    is_findable: Growing  # (rows,): neither removed nor empty
    statistics: Statistics
    postings: Postings
    respellings: Postings  # by fingerprint
    neighbours: ExactNeighbours | ApproximateNeighbours
    trained_for: int = 0  # the size that the approximate neighbours' lists fit
    stale: int = 0  # removed rows that still take up memory

    @classmethod
    def empty(cls, dimensions: int, threads: int) -> "Contents":
        nothing = Growing(np.empty(0, bool))
        statistics = Statistics.empty(dimensions)
        return cls(
            IndexRows(), nothing, statistics, Postings(), Postings(), ExactNeighbours(threads)
        )

    @classmethod
    def from_arrays(cls, arrays: Arrays, threads: int) -> "Contents":
        trained_for = int(arrays["trained_for"][0])
        return cls(
            IndexRows(arrays),
            Growing(arrays["is_findable"]),
            Statistics.from_arrays(arrays),
            Postings(arrays["postings"]),
            Postings(arrays["respellings"]),
            (ApproximateNeighbours if trained_for else ExactNeighbours).from_arrays(
                arrays, threads
            ),
            trained_for,
        )

    def arrays(self) -> Arrays:
        """Call `drop_further_rows` first."""
        return {
            **self.rows.arrays(),
            **self.statistics.arrays(),
            **self.neighbours.arrays(),
            "is_findable": self.is_findable.values,
            "postings": self.postings.entries(self.is_findable.values),
            "respellings": self.respellings.entries(self.is_findable.values),
            "trained_for": np.array([self.trained_for], np.int64),
        }

    def added(self, texts: pa.LargeStringArray, ids: list[Id] | None, new: Described) -> "Contents":
        """Nothing may search meanwhile."""
        rows, is_findable = len(self.rows) + new.places, np.zeros(len(texts), bool)
        is_findable[new.places] = True
        self.drop_further_rows()  # a failed add's row numbers are about to be used again
        neighbours = self.neighbours
        if isinstance(neighbours, ExactNeighbours):
            neighbours = copy.copy(neighbours)
        neighbours.add(new.vectors, rows)
        return dataclasses.replace(
            self,
            rows=self.rows.added(texts, ids),
            is_findable=self.is_findable.appended(is_findable),
            statistics=self.statistics.counted(new.terms, new.vectors, new.shares, 1),
            postings=self.postings.added(entries_of(new.terms, rows)),
            respellings=self.respellings.added(
                respelling_entries(new.texts, new.fingerprints, rows)
            ),
            neighbours=neighbours,
        )

    def without(self, rows: Rows, described: Iterable[Described]) -> "Contents":
        statistics, neighbours = self.statistics, self.neighbours
        postings, respellings = self.postings, self.respellings
        for gone in described:
            statistics = statistics.counted(gone.terms, gone.vectors, gone.shares, -1)
        if isinstance(neighbours, ExactNeighbours):
            neighbours = copy.copy(neighbours)
            neighbours.remove(rows)
        left, is_findable = self.rows.without(rows), self.is_findable.with_value(rows, False)
        if (stale := self.stale + len(rows)) > left.present // 4:
            postings = Postings(postings.entries(is_findable.values))
            respellings = Postings(respellings.entries(is_findable.values))
            left, stale = IndexRows(left.arrays()), 0
        return Contents(
            left,
            is_findable,
            statistics,
            postings,
            respellings,
            neighbours,
            self.trained_for,
            stale,
        )

    def drop_further_rows(self) -> None:
        """Changes no result. Nothing may search meanwhile."""
        neighbours = self.neighbours
        if (
            isinstance(neighbours, ApproximateNeighbours)
            and len(neighbours) > self.statistics.texts
        ):
            neighbours.keep(self.is_findable.values)

    def needs_training(self, coming: int) -> bool:
        size = self.statistics.texts + coming
        return size > max(MOST_EXACT, _GROWTH * self.trained_for)

    def candidate_count(self, top_k: int | None) -> int:
        """For each query, at most."""
        size = self.statistics.texts
        if top_k is None or size <= ALL_SCORED:
            return size
        by_vector = max(_BY_VECTOR, 2 * top_k) * (2 if self.trained_for else 1)
        return min(size, by_vector + self._by_terms())

    def _by_terms(self) -> int:
        """More where they make up for approximate neighbours."""
        return _BY_TERMS * (4 if self.trained_for else 1)

    def candidates(self, queries: Described, count: int) -> NDArray[np.int64]:
        """A query's place in `queries` << 32 | a row, in rising order."""
        asking = np.arange(len(queries.places))
        if count == self.statistics.texts:
            return (asking[:, None] << 32 | self.is_findable.values.nonzero()[0]).ravel()
        vectors = queries.vectors - _CENTRING * self.statistics.mean_vector()
        if isinstance(self.neighbours, ExactNeighbours):
            _, rows = self.neighbours.nearest(vectors, count - self._by_terms())
        else:  # whose distances would favour short centroids for a short vector
            vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-6)
            probes = _PROBES + 8 * count * self.neighbours.lists // self.statistics.texts
            has_further = len(self.neighbours) > self.statistics.texts
            among = self.is_findable.values if has_further else None
            _, rows = self.neighbours.nearest(vectors, count - self._by_terms(), probes, among)
        by_terms = self.postings.best(queries.terms, self._by_terms(), self.is_findable.values)
        return distinct(np.concatenate([(asking[:, None] << 32 | rows)[rows >= 0], by_terms]))

    def respelled(self, queries: pa.LargeStringArray, found: Fingerprints) -> NDArray[np.int64]:
        """As `candidates`: the rows that share a fingerprint with a query."""
        pairs = self.respellings.holding(with_bytes(wanted_terms(found), queries))
        return np.asarray(pairs[self.is_findable.values[pairs & 0xFFFFFFFF]])
