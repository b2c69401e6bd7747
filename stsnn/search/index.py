"""Texts that are prepared once, and then searched many times. See docs/search.md."""

import dataclasses
import itertools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.errors import InputError
from stsnn.runtime.domains import domain_position
from stsnn.runtime.engine import Floats, Rows
from stsnn.runtime.engines import borrowed_model, device_for, runner_for
from stsnn.runtime.fusion import opened
from stsnn.runtime.native_engine import NativeEngine
from stsnn.runtime.pairs import as_texts
from stsnn.runtime.runner import Runner
from stsnn.search.competition import Searched, in_competition
from stsnn.search.contents import (
    ALL_SCORED,
    BYTES_AT_ONCE,
    TEXTS_AT_ONCE,
    Contents,
    Described,
    Namespace,
    describe,
    respelling_entries,
)
from stsnn.search.hits import Hits, as_top_k, check_limits
from stsnn.search.kept_vectors import KeptVectors
from stsnn.search.lock import IndexLocks
from stsnn.search.namespaces import Name, Names, as_names, places_by_name, stretches
from stsnn.search.native_search import MOST_CANDIDATES, NativeSearch
from stsnn.search.neighbours import ApproximateNeighbours
from stsnn.search.network import shipped_rule
from stsnn.search.postings import Entries, Postings, distinct, split_pairs
from stsnn.search.probability import TextRule
from stsnn.search.ranker import Ranker, above_others, ranker_name, shipped_ranker
from stsnn.search.reranking import Compared, Reranker
from stsnn.search.respellings import is_short_for
from stsnn.search.rivals import Queries, Shortlist, TextEvidence, text_evidence
from stsnn.search.rows import IndexRows
from stsnn.search.ties import closest_first
from stsnn.storage.arrays import Arrays, StoredCheckpoint
from stsnn.storage.index_files import StoredIndex, read_index, reading_index, write_index

if TYPE_CHECKING:
    import torch

_PAIRS_AT_ONCE = 1 << 16
_NATIVE_HITS_AT_ONCE = 1 << 18
# Removed rows slow an index down, so it is built anew when it has more rows than this allows.
_ROWS_PER_TEXT, _SPARE_ROWS = 4, 4096


class Scope(NamedTuple):
    """Where some queries search. Those of one namespace stand together."""

    namespaces: list[Namespace]
    of_query: Rows  # (queries,): places in that list, in rising order


class ComparedPairs(NamedTuple):
    queries: Rows  # (pairs,): places among the `described`
    rows: Rows  # (pairs,)
    compared: Compared
    ideal: Floats  # (described, evidence): each query against itself
    described: Described
    scope: Scope  # of the `described`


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
                rows = rows[_joined(places_by_name(contents.names.values[rows]).values())]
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
            lambda: (self._hits(column, names, top_k, min_score, equivalent), self._contents.rows)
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
        for new in self._described(contents, first + _joined(places.values())):
            contents = self._locks.write(contents.added, *new)
        return contents

    def _rebuilt(self, contents: Contents, left: IndexRows) -> Contents:
        """A new index of the texts that are `left`, which keep their ids."""
        rows, places = left.compacted(), places_by_name(contents.names.values[left.is_present])
        empty = Contents.empty(len(contents.statistics.vector_sum), self._encoder.engine.threads())
        unindexed = dataclasses.replace(empty.with_rows(rows.texts, None, places), rows=rows)
        return self._indexed(unindexed, 0, places)

    def _describe(self, texts: pa.LargeStringArray) -> Described:
        return describe(self._reranker.runner, self._encoder, self._ranker, texts)

    def _described(self, contents: Contents, rows: Rows) -> Iterator[tuple[Described, Rows]]:
        """In runs of bounded bytes and texts."""
        texts = contents.rows.texts
        costs = contents.rows.sizes(rows) + BYTES_AT_ONCE // TEXTS_AT_ONCE
        for run in _runs(costs, BYTES_AT_ONCE):
            yield self._describe(texts.take(rows[run])), rows[run]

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

    def _hits(
        self,
        queries: pa.LargeStringArray,
        names: Names,
        top_k: int | None,
        min_score: float | None,
        equivalent: bool,
    ) -> Searched:
        top_k, parts, answered = as_top_k(top_k), [], np.zeros(len(queries), np.float32)
        _held = self._reranker.runner.hold([queries])
        is_filtered = min_score is not None or equivalent
        for places, scope, found in self._found(queries, names, top_k, is_filtered):
            hits, answered[places] = found
            if is_filtered:
                hits = hits.passing(min_score, None)
                if equivalent:
                    hits = self._equivalent(_taken(queries, places), hits, scope)
                hits = hits.first(top_k)
            parts.append(hits._replace(queries=places[hits.queries]))
        hits = Hits.join(parts)
        if len(queries) > 1:
            hits = hits.take(hits.queries.argsort(kind="stable"))
        return Searched(hits, answered)

    def _found(
        self, queries: pa.LargeStringArray, names: Names, top_k: int | None, keeps_all: bool
    ) -> Iterator[tuple[Rows, Scope, Searched]]:
        """Some queries' places, and their `top_k` hits, or with `keeps_all` every candidate."""
        others: dict[Name, Rows] = {}
        for name, places in places_by_name(names).items():
            own = self._contents.namespaces.get(name)
            if own is None or own.statistics.texts == 0:
                continue
            if not self._native or (count := own.candidate_count(top_k)) > MOST_CANDIDATES:
                others[name] = places
                continue
            most = len(self) if keeps_all or top_k is None else min(top_k, len(self))
            step = _NATIVE_HITS_AT_ONCE // min(most, count + 1)
            for start in range(0, len(places), step):
                part = places[start : start + step]
                found = self._native.search(
                    self._contents, name, _taken(queries, part), count, most
                )
                yield part, Scope([own], np.zeros(len(part), np.intp)), found
        for places, scope in self._batches(others, top_k):
            counts = [own.candidate_count(top_k) for own in scope.namespaces]
            if (pairs := self._candidates(_taken(queries, places), counts, scope)) is None:
                continue
            shortlist, evidence = self._shortlisted(self._ranked(pairs), pairs)
            answered = np.zeros(len(places), np.float32)
            each, answered[pairs.described.places] = self._rule.probabilities(evidence)
            hits = shortlist.hits._replace(
                queries=pairs.described.places[shortlist.hits.queries],
                probability=shortlist.spread(each),
            )
            yield places, scope, Searched(hits if keeps_all else hits.first(top_k), answered)

    def _batches(self, asking: dict[Name, Rows], top_k: int | None) -> Iterator[tuple[Rows, Scope]]:
        """Queries with a bounded number of candidates. Small namespaces share a batch."""
        namespaces: list[Namespace] = []
        parts: list[Rows] = []
        room = _PAIRS_AT_ONCE

        def batch() -> tuple[Rows, Scope]:
            of_query = np.arange(len(parts)).repeat([len(part) for part in parts])
            return np.concatenate(parts), Scope(namespaces, of_query)

        for name, places in asking.items():
            own = self._contents.namespaces[name]
            cost = max(own.candidate_count(top_k), 64)
            step = max(1, _PAIRS_AT_ONCE // cost)
            for start in range(0, len(places), step):
                part = places[start : start + step]
                if parts and cost * len(part) > room:
                    yield batch()
                    namespaces, parts, room = [], [], _PAIRS_AT_ONCE
                namespaces.append(own)
                parts.append(part)
                room -= cost * len(part)
        if parts:
            yield batch()

    def _candidates(
        self, queries: pa.LargeStringArray, counts: int | list[int], scope: Scope | None = None
    ) -> ComparedPairs | None:
        """`counts` has one for each namespace. With no scope, the queries have no namespace.

        A row that only a fingerprint proposes stays only if it is equivalent.
        """
        described, is_findable = self._describe(queries), self._contents.is_findable.values
        scope = scope or Scope([self._contents.namespaces[None]], np.zeros(len(queries), np.intp))
        scope = scope._replace(of_query=scope.of_query[described.places])
        near, respelled = [], []
        for which, run in stretches(scope.of_query):
            namespace, part = scope.namespaces[which], described.part(run)
            count = counts if isinstance(counts, int) else counts[which]
            near.append(namespace.candidates(part, count, is_findable) + (run.start << 32))
            if count < namespace.statistics.texts:
                found = namespace.respelled(part.texts, part.fingerprints, is_findable)
                respelled.append(found + (run.start << 32))
        pairs = nearest = _joined(near)
        if respelled:
            pairs = distinct(np.concatenate([nearest, *respelled]))
        asking, rows = split_pairs(pairs)
        if len(rows) == 0:
            return None
        own = described.places
        texts, offered = self._beside(queries, rows)
        compared = self._reranker.compare(
            texts,
            np.concatenate([own[asking], own]),
            np.concatenate([offered, own]),
            [namespace.statistics for namespace in scope.namespaces],
            np.concatenate([scope.of_query[asking], scope.of_query]),
        )
        kept: slice | Rows = slice(len(rows))
        if len(pairs) > len(nearest):
            is_kept = compared.is_equivalent[kept].copy()
            is_kept[pairs.searchsorted(nearest)] = True
            kept = is_kept.nonzero()[0]
        ideal = compared.evidence[len(rows) :]
        compared = Compared._make(each[kept] for each in compared)
        return ComparedPairs(asking[kept], rows[kept], compared, ideal, described, scope)

    def _ranked(self, found: ComparedPairs) -> Hits:
        """Its queries are places among the `described`, and its probabilities are still 0."""
        means = [namespace.statistics.mean_share() for namespace in found.scope.namespaces]
        shares = found.described.shares, np.array(means, np.float32)[found.scope.of_query]
        scores, is_identical, is_equivalent, _, evidence = found.compared
        relevance = self._ranker.relevance(evidence, found.ideal, found.queries, *shares)
        if (is_respelled := is_equivalent & ~is_identical).any():
            relevance = above_others(relevance, found.queries, is_respelled, ~is_equivalent)
        relevance[is_identical] = 1
        hits = Hits(found.queries, found.rows, scores, relevance, is_equivalent, 0 * relevance)
        hits = hits.take(np.lexsort((-relevance, found.queries)))
        return closest_first(hits, found.described.texts, self._contents.rows.texts.take)

    def _shortlisted(self, hits: Hits, found: ComparedPairs) -> tuple[Shortlist, TextEvidence]:
        described, scope = found.described, found.scope
        places = (found.queries << 32 | found.rows).searchsorted(hits.queries << 32 | hits.rows)
        shortlist = Shortlist(hits, found.compared.identities[places], len(described.places))
        statistics = [namespace.statistics for namespace in scope.namespaces]
        own = described.texts, described.shares, described.vectors
        asked, texts_at = Queries(*own, statistics, scope.of_query), self._contents.rows.texts.take
        return shortlist, text_evidence(asked, shortlist, texts_at, self._encoder)

    def _equivalent(self, queries: pa.LargeStringArray, hits: Hits, scope: Scope) -> Hits:
        """Those that deduplication would merge with their query."""
        texts, runner = self._contents.rows.texts, self._reranker.runner
        if not runner.engine.has_equivalence:
            sides = queries.take(hits.queries), texts.take(hits.rows)
            return hits.take(self._reranker.are_equivalent(*sides))
        hits = hits.take(hits.is_equivalent)
        if len(respelled := (hits.relevance < 1).nonzero()[0]) == 0:
            return hits
        is_ambiguous = np.zeros(len(respelled), bool)
        for which, run in stretches(scope.of_query[hits.queries[respelled]]):
            own = hits.take(respelled[run])
            sides = pa.concat_arrays([queries.take(own.queries), texts.take(own.rows)])
            found = self._are_ambiguous(sides, scope.namespaces[which])
            is_ambiguous[run] = found.reshape(2, -1).any(axis=0)
        return hits.take(np.delete(np.arange(len(hits.rows)), respelled[is_ambiguous]))

    def _are_ambiguous(self, sides: pa.LargeStringArray, namespace: Namespace) -> NDArray[np.bool_]:
        """Each text is short for its partner, half of `sides` away, and for a row unlike that."""
        runner, contents = self._reranker.runner, self._contents
        found, is_ambiguous = runner.fingerprints(sides), np.zeros(len(sides), bool)
        partners = np.roll(np.arange(len(sides)), len(sides) // 2)
        shorts = is_short_for(found, found[partners]).nonzero()[0]
        is_findable = contents.is_findable.values
        if namespace.statistics.texts <= ALL_SCORED:
            rows = namespace.findable_rows(is_findable)
            asking, rows = np.arange(len(shorts)).repeat(len(rows)), np.tile(rows, len(shorts))
        else:
            asking, rows = split_pairs(
                namespace.respelled(sides.take(shorts), found[shorts], is_findable)
            )
        if len(rows):
            used, places = np.unique(rows, return_inverse=True)
            texts, shorts = contents.rows.texts.take(used), shorts[asking]
            is_open = is_short_for(found[shorts], runner.fingerprints(texts)[places])
            shorts, places = shorts[is_open], places[is_open]
            fits = self._reranker.are_equivalent(sides.take(shorts), texts.take(places))
            shorts, rivals = shorts[fits], texts.take(places[fits])
            is_like = self._reranker.are_equivalent(sides.take(partners[shorts]), rivals)
            is_ambiguous[shorts[~is_like]] = True
        return is_ambiguous

    def _beside(self, queries: pa.LargeStringArray, rows: Rows) -> tuple[pa.LargeStringArray, Rows]:
        """The queries and then the rows' texts, and each row's place there."""
        places = np.arange(len(rows))
        if len(queries) > 1:
            rows, places = np.unique(rows, return_inverse=True)
        texts = pa.concat_arrays([queries, self._contents.rows.texts.take(rows)])
        return texts, places + len(queries)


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
    return index._locks.read(lambda: index._hits(queries, names, top_k, None, False))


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


def _taken(texts: pa.LargeStringArray, places: Rows) -> pa.LargeStringArray:
    return texts if len(places) == len(texts) == 1 else texts.take(places)


def _runs(costs: Rows, budget: int) -> list[slice]:
    starts = np.unique(costs.cumsum() // budget, return_index=True)[1].tolist()
    return [slice(start, stop) for start, stop in itertools.pairwise([*starts, len(costs)])]


def _joined(parts: Iterable[Rows]) -> Rows:
    return np.concatenate([np.empty(0, np.intp), *parts])
