"""Texts that are prepared once, and then searched many times. See docs/search.md."""

import dataclasses
import itertools
import math
import numbers
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.errors import InputError
from stsnn.runtime.domains import domain_position
from stsnn.runtime.engine import Floats, Rows
from stsnn.runtime.engines import borrowed_model, device_for, runner_for
from stsnn.runtime.pairs import as_texts, text_sizes
from stsnn.runtime.runner import Runner
from stsnn.search.contents import (
    ALL_SCORED,
    BYTES_AT_ONCE,
    TEXTS_AT_ONCE,
    Contents,
    Described,
    describe,
    respelling_entries,
)
from stsnn.search.hits import Hits, as_top_k
from stsnn.search.lock import IndexLocks
from stsnn.search.neighbours import ApproximateNeighbours
from stsnn.search.postings import Entries, Postings, distinct, split_pairs
from stsnn.search.ranker import Ranker, above_others, ranker_name, shipped_ranker
from stsnn.search.reranking import Compared, Reranker
from stsnn.search.respellings import is_short_for
from stsnn.search.rows import IndexRows
from stsnn.search.ties import closest_first
from stsnn.storage.arrays import Arrays, StoredCheckpoint
from stsnn.storage.index_files import StoredIndex, read_index, reading_index, write_index

if TYPE_CHECKING:
    import torch

_PAIRS_AT_ONCE = 1 << 16


class ComparedPairs(NamedTuple):
    queries: Rows  # (pairs,): places among the `described`
    rows: Rows  # (pairs,)
    compared: Compared
    ideal: Floats  # (described, evidence): each query against itself
    described: Described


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
    ) -> None:
        engine, self._models, self._domain = runner.engine, {"model": model}, domain
        self._encoder = runner
        if not engine.has_search_vectors:
            self._models["encoder"] = encoder or borrowed_model()
            self._encoder = runner_for(self._models["encoder"], "auto", engine.device)
        self._reranker = Reranker(runner, self._encoder, domain_position(engine.domains, domain))
        self._ranker = ranker or shipped_ranker(ranker_name(model))
        dimensions = self._encoder.vectors(as_texts([], "text")).shape[1]
        self._contents = Contents.empty(dimensions, engine.threads())
        self._locks = IndexLocks()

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

    def add(self, texts: Any, ids: Any = None) -> None:
        """Ids are distinct strings or integers. By default, a text's id is its `corpus_id`."""
        column = as_texts(texts, "text")
        with self._locks.changing:
            contents = self._contents
            new_ids = contents.rows.new_ids(ids, len(column))
            if contents.needs_training(len(column)):
                contents = self._with_trained_lists(column)
            for run in _runs(column):
                new = column[run], new_ids and new_ids[run], self._describe(column[run])
                contents = self._locks.write(contents.added, *new)
            self._put_in_use(contents)

    def remove(self, ids: Any) -> None:
        """The other texts keep their `corpus_id`. An unknown id is an error, and removes none."""
        with self._locks.changing:
            rows = self._contents.rows.rows_of(ids)
            texts = self._contents.rows.texts.take(rows)
            described = (self._describe(texts[run]) for run in _runs(texts))
            self._put_in_use(self._contents.without(rows, described))

    def search(
        self,
        queries: Any,
        top_k: int | None = 10,
        min_score: float | None = None,
        equivalent: bool = False,
    ) -> list[list[dict[str, Any]]]:
        """For each query, up to `top_k` hits: `corpus_id`, `id`, `text`, `score` and `relevance`.

        They are ordered by `relevance`, which also weighs what is rare in this collection. With
        `equivalent`, a hit must be one that `deduplicate` would merge with its query.
        """
        column = as_texts(queries, "query")
        hits, rows = self._locks.read(
            lambda: (self._hits(column, top_k, min_score, equivalent), self._contents.rows)
        )
        return hits.as_lists(len(column), rows.texts, rows.id_of)

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write a folder that `stsnn.load_index` opens. It holds the model too."""
        with self._locks.changing:
            write_index(self._stored(), Path(folder).expanduser())

    def _stored(self) -> StoredIndex:
        self._locks.write(self._contents.drop_further_rows)
        settings = {"domain": self._domain, "ranker": self._ranker.settings}
        return StoredIndex(settings, self._models, self._contents.arrays())

    def _put_in_use(self, contents: Contents) -> None:
        """The one step at which a change takes effect."""
        self._locks.write(setattr, self, "_contents", contents)

    def _describe(self, texts: pa.LargeStringArray) -> Described:
        return describe(self._reranker.runner, self._encoder, self._ranker, texts)

    def _with_trained_lists(self, coming: pa.LargeStringArray) -> Contents:
        contents = self._contents
        rows, held = contents.is_findable.values.nonzero()[0], contents.rows.texts
        size = len(rows) + len(coming)
        picks = np.random.default_rng(0).choice(
            size, ApproximateNeighbours.sample_size(size), False
        )
        is_held = picks < len(rows)
        sample = [held.take(rows[picks[is_held]]), coming.take(picks[~is_held] - len(rows))]
        neighbours = ApproximateNeighbours.trained(
            self._encoder.vectors(pa.concat_arrays(sample)), size, contents.neighbours.threads
        )
        for run in np.split(rows, range(TEXTS_AT_ONCE, len(rows), TEXTS_AT_ONCE)):
            neighbours.add(self._encoder.vectors(held.take(run)), run)
        return dataclasses.replace(contents, neighbours=neighbours, trained_for=size)

    def _hits(
        self,
        queries: pa.LargeStringArray,
        top_k: int | None,
        min_score: float | None,
        equivalent: bool,
    ) -> Hits:
        top_k = as_top_k(top_k)
        if min_score is not None and (
            not isinstance(min_score, numbers.Real) or math.isnan(min_score)
        ):
            raise InputError(f"min_score must be a number or None, not {min_score!r}")
        count = self._contents.candidate_count(top_k)
        step, parts = max(1, _PAIRS_AT_ONCE // max(count, 64)), []
        for start in range(0, len(queries) if count else 0, step):
            asked = queries[start : start + step]
            if (found := self._candidates(asked, count)) is None:
                continue
            hits = self._ranked(asked, found)
            if min_score is not None:
                hits = hits.take(hits.scores >= min_score)
            if equivalent:
                hits = self._equivalent(asked, hits)
            places = np.arange(len(hits.queries)) - hits.queries.searchsorted(hits.queries)
            parts.append(
                hits._replace(queries=hits.queries + start).take(places < (top_k or count))
            )
        return Hits.join(parts)

    def _candidates(self, queries: pa.LargeStringArray, count: int) -> ComparedPairs | None:
        """A row that only a fingerprint proposes stays only if it is equivalent."""
        contents, described = self._contents, self._describe(queries)
        pairs = nearest = contents.candidates(described, count)
        if count < contents.statistics.texts:
            respelled = contents.respelled(described.texts, described.fingerprints)
            pairs = distinct(np.concatenate([nearest, respelled]))
        asking, rows = split_pairs(pairs)
        if len(rows) == 0:
            return None
        own = described.places
        texts, offered = self._beside(queries, rows)
        compared = self._reranker.compare(
            texts,
            np.concatenate([own[asking], own]),
            np.concatenate([offered, own]),
            self._contents.statistics,
        )
        kept: slice | Rows = slice(len(rows))
        if len(pairs) > len(nearest):
            is_kept = compared.is_equivalent[kept].copy()
            is_kept[pairs.searchsorted(nearest)] = True
            kept = is_kept.nonzero()[0]
        found, ideal = (
            Compared._make(part[kept] for part in compared),
            compared.evidence[len(rows) :],
        )
        return ComparedPairs(asking[kept], rows[kept], found, ideal, described)

    def _ranked(self, queries: pa.LargeStringArray, found: ComparedPairs) -> Hits:
        shares = found.described.shares, self._contents.statistics.mean_share()
        scores, is_identical, is_equivalent, evidence = found.compared
        relevance = self._ranker.relevance(evidence, found.ideal, found.queries, *shares)
        if (is_respelled := is_equivalent & ~is_identical).any():
            relevance = above_others(relevance, found.queries, is_respelled, ~is_equivalent)
        relevance[is_identical] = 1
        asking = found.described.places[found.queries]
        hits = Hits(asking, found.rows, scores, relevance, is_equivalent)
        hits = hits.take(np.lexsort((-relevance, found.queries)))
        return closest_first(hits, queries, self._contents.rows.texts.take)

    def _equivalent(self, queries: pa.LargeStringArray, hits: Hits) -> Hits:
        """Those that deduplication would merge with their query."""
        texts, runner = self._contents.rows.texts, self._reranker.runner
        if not runner.engine.has_equivalence:
            sides = queries.take(hits.queries), texts.take(hits.rows)
            return hits.take(self._reranker.are_equivalent(*sides))
        hits = hits.take(hits.is_equivalent)
        if len(respelled := (hits.relevance < 1).nonzero()[0]) == 0:
            return hits
        sides = queries.take(hits.queries[respelled]), texts.take(hits.rows[respelled])
        is_ambiguous = self._are_ambiguous(pa.concat_arrays(sides)).reshape(2, -1).any(axis=0)
        return hits.take(np.delete(np.arange(len(hits.rows)), respelled[is_ambiguous]))

    def _are_ambiguous(self, sides: pa.LargeStringArray) -> NDArray[np.bool_]:
        """Each text is short for its partner, half of `sides` away, and for a row unlike that."""
        runner, contents = self._reranker.runner, self._contents
        found, is_ambiguous = runner.fingerprints(sides), np.zeros(len(sides), bool)
        partners = np.roll(np.arange(len(sides)), len(sides) // 2)
        shorts = is_short_for(found, found[partners]).nonzero()[0]
        if contents.statistics.texts <= ALL_SCORED:
            rows = contents.is_findable.values.nonzero()[0]
            asking, rows = np.arange(len(shorts)).repeat(len(rows)), np.tile(rows, len(shorts))
        else:
            asking, rows = split_pairs(contents.respelled(sides.take(shorts), found[shorts]))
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
    """`index.search` for texts that are checked already, without a dict for each hit."""
    return index._locks.read(lambda: index._hits(queries, top_k, min_score, False))


def detached_index(model: StoredCheckpoint, runner: Runner, domain: str | None) -> Index:
    """An empty index that runs `model`, whatever becomes of the modules that `runner` has."""
    if runner.engine.name == "tensor":
        runner = runner_for(model, "tensor", runner.engine.device)
    return Index(model, runner, domain)


def load_index(
    folder: str | os.PathLike[str], device: "str | torch.device" = "auto", *, engine: str = "auto"
) -> Index:
    """Open a saved index, with the model that it holds. Its files are memory-mapped."""
    chosen, path = device_for(device, engine), Path(folder).expanduser()
    return _opened(read_index(path), path, engine, chosen)


def _opened(stored: StoredIndex, path: Path, engine: str, device: str) -> Index:
    with reading_index(path):
        model, domain = stored.models["model"], stored.settings["domain"]
        ranker = Ranker(stored.settings["ranker"])
    runner = runner_for(model, engine, device)
    index = Index(model, runner, domain, encoder=stored.models.get("encoder"), ranker=ranker)
    with reading_index(path):
        arrays = stored.arrays
        if stored.version == 1:
            arrays = arrays | {"respellings": _respellings_of(runner, arrays)}
        index._contents = Contents.from_arrays(arrays, runner.engine.threads())
    return index


def _respellings_of(runner: Runner, arrays: Arrays) -> Entries:
    """The array that format 1 lacks."""
    texts, is_findable, listed = IndexRows(arrays).texts, arrays["is_findable"], Postings()
    rows = is_findable.nonzero()[0]
    for run in np.split(rows, range(TEXTS_AT_ONCE, len(rows), TEXTS_AT_ONCE)):
        own = texts.take(run)
        listed = listed.added(respelling_entries(own, runner.fingerprints(own), run))
    return listed.entries(is_findable)


def _runs(texts: pa.LargeStringArray) -> list[slice]:
    """Of bounded bytes and texts."""
    costs = (text_sizes(texts) + BYTES_AT_ONCE // TEXTS_AT_ONCE).cumsum() // BYTES_AT_ONCE
    starts = np.unique(costs, return_index=True)[1].tolist()
    return [slice(start, stop) for start, stop in itertools.pairwise([*starts, len(texts)])]
