"""Texts that are prepared once, and then searched many times. See docs/search.md."""

import dataclasses
import itertools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from stsnn.errors import InputError
from stsnn.runtime.domains import domain_position
from stsnn.runtime.engine import Rows
from stsnn.runtime.engines import borrowed_model, device_for, runner_for
from stsnn.runtime.fusion import opened
from stsnn.runtime.native_engine import NativeEngine
from stsnn.runtime.pairs import as_texts
from stsnn.runtime.runner import Runner
from stsnn.search.competition import Searched, in_competition
from stsnn.search.contents import (
    BYTES_AT_ONCE,
    TEXTS_AT_ONCE,
    Contents,
    Described,
    Namespace,
    describe,
    respelling_entries,
)
from stsnn.search.hits import Hits, check_limits
from stsnn.search.kept_vectors import KeptVectors
from stsnn.search.lock import IndexLocks
from stsnn.search.namespaces import Name, as_names, places_by_name
from stsnn.search.native_search import NativeSearch
from stsnn.search.neighbours import ApproximateNeighbours
from stsnn.search.network import shipped_rule
from stsnn.search.postings import Entries, Postings
from stsnn.search.probability import TextRule
from stsnn.search.ranker import Ranker, ranker_name, shipped_ranker
from stsnn.search.reranking import Reranker
from stsnn.search.rows import IndexRows
from stsnn.search.searcher import Searcher, joined_rows
from stsnn.storage.arrays import Arrays, StoredCheckpoint
from stsnn.storage.index_files import StoredIndex, read_index, reading_index, write_index

if TYPE_CHECKING:
    import torch

# Removed rows slow an index down, so it is built anew when it has more rows than this allows.
_ROWS_PER_TEXT, _SPARE_ROWS = 4, 4096


class Index:
    """Finds a text's match among many. Get one from `Scorer.index` or `stsnn.load_index`.

    Threads may share an index, to search it and to change it. A change happens whole or not at
    all, whatever interrupts it.
    """

    def __init__(
        self,
        model: StoredCheckpoint,
        runner: Runner,
        domain: str | None = None,
        *,
        encoder: StoredCheckpoint | None = None,
        ranker: Ranker | None = None,
        rule: TextRule | None = None,
    ) -> None:
        engine, self._models, self._domain = runner.engine, {"model": model}, domain
        self._encoder = runner
        if not engine.has_search_vectors:
            self._models["encoder"] = encoder or borrowed_model()
            self._encoder = runner_for(self._models["encoder"], "auto", engine.device)
        self._reranker = Reranker(runner, self._encoder, domain_position(engine.domains, domain))
        self._ranker = ranker or shipped_ranker(ranker_name(model)).adapted_to(model)
        self._rule = rule or TextRule(shipped_rule()["texts"])
        dimensions = self._encoder.vectors(as_texts([], "text")).shape[1]
        self._contents = Contents.empty(dimensions, engine.threads())
        self._locks, self._kept = IndexLocks(), KeptVectors(model)
        self._native = None
        is_trained = self._rule.settings["choice"] and self._ranker.gate.size  # a builder's is not
        if isinstance(engine, NativeEngine) and is_trained:
            self._native = NativeSearch(runner, self._ranker, self._rule)

    def __len__(self) -> int:
        return self._contents.rows.present

    def __repr__(self) -> str:
        return f"<stsnn.Index: {len(self):,} texts, {self._reranker.runner.engine.name} engine>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the runner, as the process that takes it may lack the native engine."""
        engine = self._reranker.runner.engine
        wanted = "auto" if engine.name == "native" else engine.name
        with self._locks.changing:
            return _opened, (self._stored(), Path(), wanted, engine.device)

    def add(self, texts: Any, ids: Any = None, *, namespaces: Any = None) -> None:
        """Ids are distinct strings or integers. By default, a text's id is its `corpus_id`.

        `namespaces` is one name for all the texts, or one for each.
        """
        column = as_texts(texts, "text")
        places = places_by_name(as_names(namespaces, len(column), "text"))
        with self._locks.changing:
            rows = self._contents.rows
            new_ids = rows.new_ids(ids, len(column))
            self._kept.add(rows.corpus_id(len(rows)), column)
            contents = self._locks.write(self._contents.with_rows, column, new_ids, places)
            if column.nbytes > BYTES_AT_ONCE:  # the index has its own copy now
                del column
                pa.default_memory_pool().release_unused()
            contents = self._indexed(contents, len(rows), places)
            if self._native:
                self._native.prepare(contents.rows.texts[len(rows) :])
            self._put_in_use(contents)

    def remove(self, ids: Any) -> None:
        """The other texts keep their `corpus_id`. An unknown id is an error, and removes none."""
        with self._locks.changing:
            contents = self._contents
            rows = contents.rows.rows_of(ids)
            left = contents.rows.present - len(rows)
            if len(contents.rows) > _ROWS_PER_TEXT * left + _SPARE_ROWS:
                changed = self._rebuilt(contents, contents.rows.without(rows))
            else:
                rows = rows[joined_rows(places_by_name(contents.names.values[rows]).values())]
                changed = contents.without(rows, self._described(contents, rows))
            self._kept.remove(contents.rows, rows)
            self._put_in_use(changed)

    def search(
        self,
        queries: Any,
        top_k: int | None = 10,
        min_score: float | None = None,
        equivalent: bool = False,
        *,
        min_probability: float | None = None,
        namespace: Any = None,
    ) -> list[list[dict[str, Any]]]:
        """For each query, up to `top_k` hits, each with a `corpus_id`, `id`, `text` and `score`.

        They are ordered by `relevance`, which also weighs what is rare in this collection. Their
        `probability` is that of being the query's true match, when it may have none. With
        `equivalent`, a hit must be one that `deduplicate` would merge with its query.
        `namespace` is one name for all the queries, or one for each. Without it, they see only
        the texts that were added without one.
        """
        column = as_texts(queries, "query")
        names = as_names(namespace, len(column), "query")
        check_limits(min_score, min_probability)
        (hits, _), rows = self._locks.read(
            lambda: (
                self._searcher().hits(column, names, top_k, min_score, equivalent),
                self._contents.rows,
            )
        )
        hits = hits.passing(None, min_probability)
        return hits.as_lists(len(column), rows.texts, rows.id_of, rows.corpus_id)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write a folder that `stsnn.load_index` opens. It holds the model too."""
        with self._locks.changing:
            write_index(self._stored(), Path(folder).expanduser())

    def _stored(self) -> StoredIndex:
        self._locks.write(self._contents.drop_further_rows)
        settings = {"domain": self._domain, "ranker": self._ranker.settings}
        settings["match_rule"] = self._rule.settings
        arrays = self._contents.arrays() | self._kept.arrays(self._contents.rows)
        return StoredIndex(settings, self._models, arrays)

    def _put_in_use(self, contents: Contents) -> None:
        """The one step at which a change takes effect."""
        self._locks.write(setattr, self, "_contents", contents)

    def _indexed(self, contents: Contents, first: int, places: dict[Name, Rows]) -> Contents:
        """Makes the rows from `first` on findable. `places` count from there."""
        trained = {
            name: self._with_trained_lists(contents, contents.namespaces[name], first + own)
            for name, own in places.items()
            if contents.namespaces[name].needs_training(len(own))
        }
        contents = contents.with_namespaces(trained)
        for new in self._described(contents, first + joined_rows(places.values())):
            contents = self._locks.write(contents.added, *new)
        return contents

    def _rebuilt(self, contents: Contents, left: IndexRows) -> Contents:
        """A new index of the texts that are `left`, which keep their ids."""
        rows, places = left.compacted(), places_by_name(contents.names.values[left.is_present])
        empty = Contents.empty(len(contents.statistics.vector_sum), self._encoder.engine.threads())
        unindexed = dataclasses.replace(empty.with_rows(rows.texts, None, places), rows=rows)
        return self._indexed(unindexed, 0, places)

    def _described(self, contents: Contents, rows: Rows) -> Iterator[tuple[Described, Rows]]:
        """In runs of bounded bytes and texts."""
        texts = contents.rows.texts
        costs = contents.rows.sizes(rows) + BYTES_AT_ONCE // TEXTS_AT_ONCE
        for run in _runs(costs, BYTES_AT_ONCE):
            own = texts.take(rows[run])
            yield describe(self._reranker.runner, self._encoder, self._ranker, own), rows[run]

    def _with_trained_lists(self, contents: Contents, own: Namespace, coming: Rows) -> Namespace:
        rows, texts = own.findable_rows(contents.is_findable.values), contents.rows.texts
        size = len(rows) + len(coming)
        picks = np.random.default_rng(0).choice(
            size, ApproximateNeighbours.sample_size(size), False
        )
        is_held = picks < len(rows)
        sample = np.append(rows[picks[is_held]], coming[picks[~is_held] - len(rows)])
        neighbours = ApproximateNeighbours.trained(
            self._encoder.vectors(texts.take(sample)), size, own.neighbours.threads
        )
        for run in np.split(rows, range(TEXTS_AT_ONCE, len(rows), TEXTS_AT_ONCE)):
            neighbours.add(self._encoder.vectors(texts.take(run)), run)
        return dataclasses.replace(own, neighbours=neighbours, trained_for=size)

    def _searcher(self) -> Searcher:
        parts = self._reranker, self._encoder, self._ranker, self._rule, self._native
        return Searcher(self._contents, *parts)


def hits_of(
    index: Index, queries: pa.LargeStringArray, top_k: int | None, min_score: float | None
) -> Hits:
    """A search as `match` makes it, for texts that are checked already.

    `min_score` filters the `top_k` most relevant rows. A less relevant one never takes the place
    of one that fails, since it is more often a wrong match than a right one.
    """
    check_limits(min_score, None)
    return _searched(index, queries, top_k, None).hits.passing(min_score, None)


def job_hits(
    index: Index,
    queries: pa.LargeStringArray,
    batches: Iterable[tuple[Rows, int | None]],
    namespaces: Rows | None = None,
) -> Hits:
    """As `hits_of`, with probabilities that also weigh the other queries.

    Each of the `batches` has the places of some queries, and their `top_k`.
    """
    parts, answered = [], np.zeros(len(queries), np.float32)
    for places, top_k in batches:
        names = None if namespaces is None else namespaces[places]
        hits, answered[places] = _searched(index, queries.take(places), top_k, names)
        parts.append(hits._replace(queries=places[hits.queries]))
    hits = Hits.join(parts)
    found = Searched(hits.take(hits.queries.argsort(kind="stable")), answered)
    return in_competition(found, queries, index._rule.competition, namespaces)


def reranker_of(index: Index) -> Reranker:
    return index._reranker


def _searched(index: Index, queries: pa.LargeStringArray, top_k: int | None, at: Any) -> Searched:
    names = as_names(at, len(queries), "query")
    return index._locks.read(lambda: index._searcher().hits(queries, names, top_k, None, False))


def detached_index(model: StoredCheckpoint, runner: Runner, domain: str | None) -> Index:
    """An empty index that runs `model`, whatever becomes of the modules that `runner` has."""
    if runner.engine.name == "tensor":
        runner = runner_for(model, "tensor", runner.engine.device)
    return Index(model, runner, domain)


def load_index(
    folder: str | os.PathLike[str],
    device: "str | torch.device" = "auto",
    *,
    engine: str = "auto",
    encoder: Any = None,
) -> Index:
    """Open a saved index, with the model that it holds. Its files are memory-mapped.

    `encoder` is the one that it was built with, if that has no name, or has moved.
    """
    chosen, path = device_for(device, engine), Path(folder).expanduser()
    return _opened(read_index(path), path, engine, chosen, encoder)


def _opened(stored: StoredIndex, path: Path, engine: str, device: str, source: Any = None) -> Index:
    with reading_index(path):
        model, domain = stored.models["model"], stored.settings["domain"]
        ranker = Ranker(stored.settings["ranker"])
        rule = TextRule(stored.settings.get("match_rule") or shipped_rule()["texts"])
    if source is not None and model.fusion is None:
        raise InputError(f"{path} was built without an encoder; build a new index to use one")
    model = opened(model, source, device)
    runner, encoder = runner_for(model, engine, device), stored.models.get("encoder")
    index = Index(model, runner, domain, encoder=encoder, ranker=ranker, rule=rule)
    with reading_index(path):
        arrays = stored.arrays
        if stored.version == 1:
            arrays = arrays | {"respellings": _respellings_of(runner, arrays)}
        index._contents = Contents.from_arrays(arrays, runner.engine.threads())
        index._kept.restore(index._contents.rows, arrays)
    return index


def _respellings_of(runner: Runner, arrays: Arrays) -> Entries:
    """The array that format 1 lacks."""
    texts, is_findable, listed = IndexRows(arrays).texts, arrays["is_findable"], Postings()
    rows = is_findable.nonzero()[0]
    for run in np.split(rows, range(TEXTS_AT_ONCE, len(rows), TEXTS_AT_ONCE)):
        own = texts.take(run)
        listed = listed.added(respelling_entries(own, runner.fingerprints(own), run))
    return listed.entries(is_findable)


def _runs(costs: Rows, budget: int) -> list[slice]:
    starts = np.unique(costs.cumsum() // budget, return_index=True)[1].tolist()
    return [slice(start, stop) for start, stop in itertools.pairwise([*starts, len(costs)])]
