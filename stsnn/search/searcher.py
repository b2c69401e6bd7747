"""Answering queries from an index: candidates, ranking and probabilities. See docs/search.md."""

import dataclasses
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.runtime.engine import Floats, Rows
from stsnn.runtime.runner import Runner
from stsnn.search.competition import Searched
from stsnn.search.contents import (
    ALL_SCORED,
    Contents,
    Described,
    Namespace,
    describe,
)
from stsnn.search.hits import Hits, as_top_k
from stsnn.search.namespaces import Name, Names, places_by_name, stretches
from stsnn.search.native_search import MOST_CANDIDATES, NativeSearch
from stsnn.search.postings import distinct, split_pairs
from stsnn.search.probability import TextRule
from stsnn.search.ranker import Ranker, above_others
from stsnn.search.reranking import Compared, Reranker
from stsnn.search.respellings import is_short_for
from stsnn.search.rivals import Queries, Shortlist, TextEvidence, text_evidence
from stsnn.search.ties import closest_first

_PAIRS_AT_ONCE = 1 << 16
_NATIVE_HITS_AT_ONCE = 1 << 18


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


@dataclasses.dataclass
class Searcher:
    """Reads one state of an index, so its caller holds the index's read lock."""

    contents: Contents
    reranker: Reranker
    encoder: Runner
    ranker: Ranker
    rule: TextRule
    native: NativeSearch | None

    def hits(
        self,
        queries: pa.LargeStringArray,
        names: Names,
        top_k: int | None,
        min_score: float | None,
        equivalent: bool,
    ) -> Searched:
        top_k, parts, answered = as_top_k(top_k), [], np.zeros(len(queries), np.float32)
        _held = self.reranker.runner.hold([queries])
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
            own = self.contents.namespaces.get(name)
            if own is None or own.statistics.texts == 0:
                continue
            if not self.native or (count := own.candidate_count(top_k)) > MOST_CANDIDATES:
                others[name] = places
                continue
            size = self.contents.rows.present
            most = size if keeps_all or top_k is None else min(top_k, size)
            step = _NATIVE_HITS_AT_ONCE // min(most, count + 1)
            for start in range(0, len(places), step):
                part = places[start : start + step]
                found = self.native.search(self.contents, name, _taken(queries, part), count, most)
                yield part, Scope([own], np.zeros(len(part), np.intp)), found
        for places, scope in self._batches(others, top_k):
            counts = [own.candidate_count(top_k) for own in scope.namespaces]
            if (pairs := self.candidates(_taken(queries, places), counts, scope)) is None:
                continue
            shortlist, evidence = self.shortlisted(self.ranked(pairs), pairs)
            answered = np.zeros(len(places), np.float32)
            each, answered[pairs.described.places] = self.rule.probabilities(evidence)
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
            own = self.contents.namespaces[name]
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

    def candidates(
        self, queries: pa.LargeStringArray, counts: int | list[int], scope: Scope | None = None
    ) -> ComparedPairs | None:
        """`counts` has one for each namespace. With no scope, the queries have no namespace.

        A row that only a fingerprint proposes stays only if it is equivalent.
        """
        described = describe(self.reranker.runner, self.encoder, self.ranker, queries)
        is_findable = self.contents.is_findable.values
        scope = scope or Scope([self.contents.namespaces[None]], np.zeros(len(queries), np.intp))
        scope = scope._replace(of_query=scope.of_query[described.places])
        near, respelled = [], []
        for which, run in stretches(scope.of_query):
            namespace, part = scope.namespaces[which], described.part(run)
            count = counts if isinstance(counts, int) else counts[which]
            near.append(namespace.candidates(part, count, is_findable) + (run.start << 32))
            if count < namespace.statistics.texts:
                found = namespace.respelled(part.texts, part.fingerprints, is_findable)
                respelled.append(found + (run.start << 32))
        pairs = nearest = joined_rows(near)
        if respelled:
            pairs = distinct(np.concatenate([nearest, *respelled]))
        asking, rows = split_pairs(pairs)
        if len(rows) == 0:
            return None
        own = described.places
        texts, offered = self._beside(queries, rows)
        compared = self.reranker.compare(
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

    def ranked(self, found: ComparedPairs) -> Hits:
        """Its queries are places among the `described`, and its probabilities are still 0."""
        means = [namespace.statistics.mean_share() for namespace in found.scope.namespaces]
        shares = found.described.shares, np.array(means, np.float32)[found.scope.of_query]
        scores, is_identical, is_equivalent, _, evidence = found.compared
        relevance = self.ranker.relevance(evidence, found.ideal, found.queries, *shares)
        if (is_respelled := is_equivalent & ~is_identical).any():
            relevance = above_others(relevance, found.queries, is_respelled, ~is_equivalent)
        relevance[is_identical] = 1
        hits = Hits(found.queries, found.rows, scores, relevance, is_equivalent, 0 * relevance)
        hits = hits.take(np.lexsort((-relevance, found.queries)))
        return closest_first(hits, found.described.texts, self.contents.rows.texts.take)

    def shortlisted(self, hits: Hits, found: ComparedPairs) -> tuple[Shortlist, TextEvidence]:
        described, scope = found.described, found.scope
        places = (found.queries << 32 | found.rows).searchsorted(hits.queries << 32 | hits.rows)
        shortlist = Shortlist(hits, found.compared.identities[places], len(described.places))
        statistics = [namespace.statistics for namespace in scope.namespaces]
        own = described.texts, described.shares, described.vectors
        asked, texts_at = Queries(*own, statistics, scope.of_query), self.contents.rows.texts.take
        return shortlist, text_evidence(asked, shortlist, texts_at, self.encoder)

    def _equivalent(self, queries: pa.LargeStringArray, hits: Hits, scope: Scope) -> Hits:
        """Those that deduplication would merge with their query."""
        texts, runner = self.contents.rows.texts, self.reranker.runner
        if not runner.engine.has_equivalence:
            sides = queries.take(hits.queries), texts.take(hits.rows)
            return hits.take(self.reranker.are_equivalent(*sides))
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
        runner, contents = self.reranker.runner, self.contents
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
            fits = self.reranker.are_equivalent(sides.take(shorts), texts.take(places))
            shorts, rivals = shorts[fits], texts.take(places[fits])
            is_like = self.reranker.are_equivalent(sides.take(partners[shorts]), rivals)
            is_ambiguous[shorts[~is_like]] = True
        return is_ambiguous

    def _beside(self, queries: pa.LargeStringArray, rows: Rows) -> tuple[pa.LargeStringArray, Rows]:
        """The queries and then the rows' texts, and each row's place there."""
        places = np.arange(len(rows))
        if len(queries) > 1:
            rows, places = np.unique(rows, return_inverse=True)
        texts = pa.concat_arrays([queries, self.contents.rows.texts.take(rows)])
        return texts, places + len(queries)


def _taken(texts: pa.LargeStringArray, places: Rows) -> pa.LargeStringArray:
    return texts if len(places) == len(texts) == 1 else texts.take(places)


def joined_rows(parts: Iterable[Rows]) -> Rows:
    return np.concatenate([np.empty(0, np.intp), *parts])
