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

from stsnn.errors import InputError
from stsnn.runtime.domains import domain_position
from stsnn.runtime.engine import Floats, Rows
from stsnn.runtime.engines import borrowed_model, device_for, runner_for
from stsnn.runtime.pairs import as_texts, text_sizes
from stsnn.runtime.runner import Collection, Runner
from stsnn.search.contents import BYTES_AT_ONCE, TEXTS_AT_ONCE, Contents, Described, describe
from stsnn.search.hits import Hits, as_top_k
from stsnn.search.lock import IndexLocks
from stsnn.search.neighbours import ApproximateNeighbours
from stsnn.search.ranker import Ranker, shipped_ranker
from stsnn.search.reranking import Compared, Reranker
from stsnn.storage.arrays import StoredCheckpoint
from stsnn.storage.index_files import StoredIndex, read_index, reading_index, write_index

if TYPE_CHECKING:
    import torch

_PAIRS_AT_ONCE = 1 << 16
_LEAST_EQUIVALENCE = 0.5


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
        self._ranker = ranker or shipped_ranker()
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
        `equivalent`, a hit must say the same thing as its query.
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
        return describe(self._encoder, self._ranker, texts)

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
            hits = self._ranked(found)
            if min_score is not None:
                hits = hits.take(hits.scores >= min_score)
            if equivalent:
                hits = hits.take(self._equivalence(asked, hits) >= _LEAST_EQUIVALENCE)
            places = np.arange(len(hits.queries)) - hits.queries.searchsorted(hits.queries)
            parts.append(
                hits._replace(queries=hits.queries + start).take(places < (top_k or count))
            )
        return Hits.join(parts)

    def _candidates(self, queries: pa.LargeStringArray, count: int) -> ComparedPairs | None:
        described = self._describe(queries)
        asking, rows = self._contents.candidates(described, count)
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
        found = Compared._make(part[: len(rows)] for part in compared)
        return ComparedPairs(asking, rows, found, compared.evidence[len(rows) :], described)

    def _ranked(self, found: ComparedPairs) -> Hits:
        shares = found.described.shares, self._contents.statistics.mean_share()
        scores, is_identical, evidence = found.compared
        relevance = self._ranker.relevance(evidence, found.ideal, found.queries, *shares)
        relevance[is_identical] = 1
        hits = Hits(found.described.places[found.queries], found.rows, scores, relevance)
        return hits.take(np.lexsort((-relevance, found.queries)))

    def _equivalence(self, queries: pa.LargeStringArray, hits: Hits) -> Floats:
        texts, offered = self._beside(queries, hits.rows)
        both = self._reranker.runner.compare_both(
            Collection(texts, text_sizes(texts)), hits.queries, offered, self._reranker.domain
        )
        return both[:, 1]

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
        index._contents = Contents.from_arrays(stored.arrays, runner.engine.threads())
    return index


def _runs(texts: pa.LargeStringArray) -> list[slice]:
    """Of bounded bytes and texts."""
    costs = (text_sizes(texts) + BYTES_AT_ONCE // TEXTS_AT_ONCE).cumsum() // BYTES_AT_ONCE
    starts = np.unique(costs, return_index=True)[1].tolist()
    return [slice(start, stop) for start, stop in itertools.pairwise([*starts, len(texts)])]
