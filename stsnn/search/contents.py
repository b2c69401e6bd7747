"""What an index holds about its texts, and the candidates that this gives for a query."""

import copy
import dataclasses
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.runtime.engine import Analysis, Floats, Rows
from stsnn.runtime.runner import Runner
from stsnn.search.growing import Growing
from stsnn.search.namespaces import Name, packed, stretches, unpacked
from stsnn.search.neighbours import ApproximateNeighbours, ExactNeighbours
from stsnn.search.postings import Entries, Postings, all_entries_of, distinct, entries_of
from stsnn.search.ranker import Ranker, Statistics
from stsnn.search.respellings import Fingerprints, stored_terms, wanted_terms, with_bytes
from stsnn.search.rows import Id, IndexRows
from stsnn.search.terms import Terms, terms_of
from stsnn.storage.arrays import Arrays

ALL_SCORED = 128  # up to so many texts, every one is a candidate
MOST_EXACT = 1 << 15  # up to so many, a query's vector is compared with every one
TEXTS_AT_ONCE = 1 << 13
BYTES_AT_ONCE = 1 << 20

_BY_VECTOR, _BY_TERMS = 20, 8  # the least candidates of each sort
_PROBES = 224  # nearly all that search misses is in lists that it did not probe
_CENTRING = 0.5  # the share of the collection's mean that is taken from a query's vector
_GROWTH = 4  # the lists are trained anew at so many times the size

Flags = NDArray[np.bool_]


class Described(NamedTuple):
    """Of the non-empty texts alone."""

    places: Rows  # among all the texts
    vectors: Floats
    terms: Terms
    shares: Floats  # of function words
    texts: pa.LargeStringArray
    fingerprints: Fingerprints

    def part(self, run: slice) -> "Described":
        """The texts in `run`, which keep their `places`."""
        if run.stop - run.start == len(self.places):
            return self
        own = slice(*self.terms.texts.searchsorted([run.start, run.stop]))
        return Described(
            self.places[run],
            self.vectors[run],
            Terms(self.terms.values[own], self.terms.texts[own] - run.start),
            self.shares[run],
            self.texts[run],
            self.fingerprints[run],
        )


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
class Namespace:
    """All that finds and ranks one namespace's texts, so that no other's can change a result.

    Rows are numbered across the index, and `is_findable` is always that of `Contents`.
    """

    rows: Growing  # in rising order, with the removed and the empty ones
    statistics: Statistics
    postings: Postings
    respellings: Postings  # by fingerprint
    neighbours: ExactNeighbours | ApproximateNeighbours
    trained_for: int = 0  # the size that the approximate neighbours' lists fit
    stale: int = 0  # removed rows that are still in the postings

    @classmethod
    def empty(cls, statistics: Statistics, threads: int) -> "Namespace":
        rows = Growing(np.empty(0, np.int64))
        return cls(rows, statistics, Postings(), Postings(), ExactNeighbours(threads))

    @classmethod
    def from_arrays(cls, arrays: Arrays, threads: int, *, is_dense: bool) -> "Namespace":
        trained_for = int(arrays["trained_for"][0])
        return cls(
            Growing(arrays["rows"]),
            Statistics.from_arrays(arrays, is_dense=is_dense),
            Postings(arrays["postings"]),
            Postings(arrays["respellings"]),
            (ApproximateNeighbours if trained_for else ExactNeighbours).from_arrays(
                arrays, threads
            ),
            trained_for,
        )

    def arrays(self, is_findable: Flags) -> Arrays:
        return {
            **self.statistics.arrays(),
            **self.neighbours.arrays(),
            "rows": self.rows.values,
            "postings": self.postings.entries(is_findable),
            "respellings": self.respellings.entries(is_findable),
            "trained_for": np.array([self.trained_for], np.int64),
        }

    def findable_rows(self, is_findable: Flags) -> Rows:
        return np.asarray(self.rows.values[is_findable[self.rows.values]])

    def added(self, new: Described, rows: Rows) -> "Namespace":
        neighbours = self.neighbours
        if isinstance(neighbours, ExactNeighbours):
            neighbours = copy.copy(neighbours)
        neighbours.add(new.vectors, rows)
        return Namespace(
            self.rows,
            self.statistics.counted(new.terms, new.vectors, new.shares, 1),
            self.postings.added(entries_of(new.terms, rows)),
            self.respellings.added(respelling_entries(new.texts, new.fingerprints, rows)),
            neighbours,
            self.trained_for,
            self.stale,
        )

    def without(self, gone: Described, rows: Rows, is_findable: Flags) -> "Namespace":
        statistics = self.statistics.counted(gone.terms, gone.vectors, gone.shares, -1)
        postings, respellings, neighbours = self.postings, self.respellings, self.neighbours
        if isinstance(neighbours, ExactNeighbours):
            neighbours = copy.copy(neighbours)
            neighbours.remove(rows)
        if (stale := self.stale + len(rows)) > statistics.texts // 4:
            postings = Postings(postings.entries(is_findable))
            respellings, stale = Postings(respellings.entries(is_findable)), 0
        return Namespace(
            self.rows, statistics, postings, respellings, neighbours, self.trained_for, stale
        )

    def needs_training(self, coming: int) -> bool:
        size = self.statistics.texts + coming
        return size > max(MOST_EXACT, _GROWTH * self.trained_for)

    def candidate_count(self, top_k: int | None) -> int:
        """For each query, at most."""
        size = self.statistics.texts
        if top_k is None or size <= ALL_SCORED:
            return size
        by_vector = max(_BY_VECTOR, 2 * top_k) * (2 if self.trained_for else 1)
        return min(size, by_vector + self.by_terms())

    def by_terms(self) -> int:
        """More where they make up for approximate neighbours."""
        return _BY_TERMS * (4 if self.trained_for else 1)

    def candidates(self, queries: Described, count: int, is_findable: Flags) -> NDArray[np.int64]:
        """A query's place in `queries` << 32 | a row, in rising order."""
        asking = np.arange(len(queries.places))
        if count == self.statistics.texts:
            return (asking[:, None] << 32 | self.findable_rows(is_findable)).ravel()
        rows = self.near_rows(queries.vectors, count, is_findable)
        by_terms = self.postings.best(
            queries.terms, self.by_terms(), is_findable, len(self.rows.values)
        )
        return distinct(np.concatenate([(asking[:, None] << 32 | rows)[rows >= 0], by_terms]))

    def centre(self) -> Floats:
        """What is taken from a query's vector before its neighbours are sought."""
        return _CENTRING * self.statistics.mean_vector()

    def near_rows(self, vectors: Floats, count: int, is_findable: Flags) -> Rows:
        """(queries, rows), padded with -1: those of `count` candidates that the vectors give."""
        vectors, wanted = vectors - self.centre(), count - self.by_terms()
        if isinstance(self.neighbours, ExactNeighbours):
            return self.neighbours.nearest(vectors, wanted)[1]
        # Distances would favour short centroids for a short vector.
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-6)
        probes = _PROBES + 8 * count * self.neighbours.lists // self.statistics.texts
        has_further = len(self.neighbours) > self.statistics.texts
        among = is_findable if has_further else None
        return self.neighbours.nearest(vectors, wanted, probes, among)[1]

    def respelled(
        self, queries: pa.LargeStringArray, found: Fingerprints, is_findable: Flags
    ) -> NDArray[np.int64]:
        """As `candidates`: the rows that share a fingerprint with a query."""
        pairs = self.respellings.holding(with_bytes(wanted_terms(found), queries))
        return np.asarray(pairs[is_findable[pairs & 0xFFFFFFFF]])


@dataclasses.dataclass(frozen=True)
class Contents:
    """One version of an index. A change makes the next, and only a finished one is put in use.

    Approximate neighbours are too large to copy, so versions share them. They may hold further
    rows, which are removed or not yet added, and which searches step over.
    """

    rows: IndexRows
    is_findable: Growing  # (rows,): neither removed nor empty
    names: Growing  # (rows,): each one's namespace
    namespaces: dict[Name, Namespace]  # None is always there, and any other while it has rows
    stale: int = 0  # removed rows whose texts still take up memory
    # Made by the first search that needs each
    native_views: dict[tuple[Name, bool], Any] = dataclasses.field(default_factory=dict, init=False)

    @classmethod
    def empty(cls, dimensions: int, threads: int) -> "Contents":
        unnamed = Namespace.empty(Statistics.empty(dimensions, is_dense=True), threads)
        is_findable, names = Growing(np.empty(0, bool)), Growing(np.empty(0, object))
        return cls(IndexRows(), is_findable, names, {None: unnamed})

    @classmethod
    def from_arrays(cls, arrays: Arrays, threads: int) -> "Contents":
        names = np.full(len(arrays["is_findable"]), None, object)
        unnamed = {"rows": np.arange(len(names), dtype=np.int64)} | arrays
        namespaces = {
            name: Namespace.from_arrays(own, threads, is_dense=name is None)
            for name, own in [(None, unnamed), *unpacked(arrays)]
        }
        for name, namespace in namespaces.items():
            names[namespace.rows.values] = name
        return cls(IndexRows(arrays), Growing(arrays["is_findable"]), Growing(names), namespaces)

    def arrays(self) -> Arrays:
        """Call `drop_further_rows` first."""
        is_findable = self.is_findable.values
        named = {name: own.arrays(is_findable) for name, own in self.namespaces.items()}
        unnamed = named.pop(None)
        if len(unnamed["rows"]) == len(self.rows):
            del unnamed["rows"]
        return {**self.rows.arrays(), "is_findable": is_findable, **unnamed, **packed(named)}

    @property
    def statistics(self) -> Statistics:
        """Of the texts without a namespace."""
        return self.namespaces[None].statistics

    def with_namespaces(self, changed: dict[Name, Namespace]) -> "Contents":
        return dataclasses.replace(self, namespaces=self.namespaces | changed)

    def with_rows(
        self, texts: pa.LargeStringArray, ids: list[Id] | None, places: dict[Name, Rows]
    ) -> "Contents":
        """They cannot be found until they are `added`. Nothing may search meanwhile."""
        self.drop_further_rows()  # a failed add's row numbers are about to be used again
        unnamed, names = self.namespaces[None], np.empty(len(texts), object)
        statistics = Statistics.empty(len(unnamed.statistics.vector_sum), is_dense=False)
        empty, changed = Namespace.empty(statistics, unnamed.neighbours.threads), {}
        for name, own in places.items():
            names[own], namespace = name, self.namespaces.get(name, empty)
            rows = namespace.rows.appended(len(self.rows) + own)
            changed[name] = dataclasses.replace(namespace, rows=rows)
        return Contents(
            self.rows.added(texts, ids),
            self.is_findable.appended(np.zeros(len(texts), bool)),
            self.names.appended(names),
            self.namespaces | changed,
            self.stale,
        )

    def added(self, new: Described, rows: Rows) -> "Contents":
        """`new` is of the texts at `rows`. Nothing may search meanwhile."""
        rows, namespaces = rows[new.places], dict(self.namespaces)
        for name, run in stretches(self.names.values[rows]):
            namespaces[name] = namespaces[name].added(new.part(run), rows[run])
        is_findable = self.is_findable.with_value(rows, True)
        return Contents(self.rows, is_findable, self.names, namespaces, self.stale)

    def without(self, rows: Rows, described: Iterable[tuple[Described, Rows]]) -> "Contents":
        """`described` has the same rows in runs, each as `added` takes it."""
        left, is_findable = self.rows.without(rows), self.is_findable.with_value(rows, False)
        namespaces = dict(self.namespaces)
        for gone, asked in described:
            own = asked[gone.places]
            for name, run in stretches(self.names.values[own]):
                changed = namespaces[name].without(gone.part(run), own[run], is_findable.values)
                namespaces[name] = changed
        for name in set(self.names.values[rows].tolist()) - {None}:
            if not left.is_present[namespaces[name].rows.values].any():
                del namespaces[name]
        if (stale := self.stale + len(rows)) > left.present // 4:
            left, stale = IndexRows(left.arrays()), 0
        return Contents(left, is_findable, self.names, namespaces, stale)

    def drop_further_rows(self) -> None:
        """Changes no result. Nothing may search meanwhile."""
        for namespace in self.namespaces.values():
            neighbours = namespace.neighbours
            if (
                isinstance(neighbours, ApproximateNeighbours)
                and len(neighbours) > namespace.statistics.texts
            ):
                neighbours.keep(self.is_findable.values)
