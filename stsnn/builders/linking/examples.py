"""A task's features beside its right answers. They are computed by the code that users run."""

import itertools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stsnn.builders.linking.tables import Join, Table
from stsnn.records.context import Clusters, Pairs
from stsnn.records.evidence import Evidence
from stsnn.records.group import compared_within, rounds
from stsnn.records.matcher import Matcher
from stsnn.records.progress import Progress, unreported
from stsnn.records.row_join import Sides
from stsnn.records.rows import Copies, cells_of
from stsnn.records.values import read_column
from stsnn.runtime.engine import Floats, Rows
from stsnn.search.index import Index
from stsnn.search.probability import RULE_TYPE, TextRule
from stsnn.search.rivals import TextEvidence

Bools = NDArray[np.bool_]


class TextExamples(NamedTuple):
    source: str
    evidence: TextEvidence
    is_match: Bools  # (queries, rivals)
    is_same: Bools  # (queries, rivals, rivals)
    first_rows: Rows  # (queries,)
    first_relevance: Floats  # (queries,)
    has_partner: Bools  # (queries,)


class PairExamples(NamedTuple):
    source: str
    pairs: Pairs
    evidence: Evidence
    is_match: Bools  # (pairs,)
    clusters: Clusters | None = None  # of a table that is grouped


def text_examples(matcher: Matcher, join: Join) -> TextExamples:
    untrained = TextRule({"type": RULE_TYPE, "choice": [], "sameness": [], "competition": []})
    index = Index(matcher.model, matcher.runner, None, rule=untrained)
    index.add(join.right.columns()[0])
    count = index._contents.namespaces[None].candidate_count(1)
    searcher = index._searcher()
    found = searcher.candidates(join.left.columns()[0], count)
    assert found is not None
    shortlist, evidence = searcher.shortlisted(searcher.ranked(found), found)
    keys = np.array(join.right.keys)[shortlist.hits.rows[shortlist.places]]
    wanted = np.array(join.left.keys)[found.described.places]
    is_match, firsts = keys == wanted[:, None], shortlist.hits.take(shortlist.places[:, 0])
    is_same = keys[:, :, None] == keys[:, None]
    more = firsts.rows, firsts.relevance, np.isin(wanted, join.right.keys)
    return TextExamples(join.source, evidence, is_match & evidence.is_hit, is_same, *more)


def join_examples(matcher: Matcher, join: Join) -> PairExamples:
    columns = [read_column(*sides) for sides in zip(*(t.columns() for t in join[1:]), strict=True)]
    blocks = np.zeros(len(join.left.keys) + len(join.right.keys), np.intp)
    cells, count = cells_of(columns), len(join.left.keys)
    copies = (Copies.of(cells[side], blocks[side]) for side in (slice(count), slice(count, None)))
    sides = Sides(matcher, columns, blocks, *copies)
    pairs = sides.pairs()
    keys = np.array(join.left.keys + join.right.keys)[sides.rows]
    is_match = keys[pairs.left] == keys[pairs.right]
    return PairExamples(join.source, pairs, sides.comparer.evidence(*pairs), is_match)


def group_examples(matcher: Matcher, source: str, table: Table) -> PairExamples:
    columns = [read_column(column) for column in table.columns()]
    copies = Copies.of(cells_of(columns), np.zeros(len(table.keys), np.intp))
    pairs, evidence = compared_within(matcher, columns, copies.firsts)
    keys = np.array(table.keys)[copies.firsts]
    is_match = keys[pairs.left] == keys[pairs.right]
    none = Pairs(pairs.left[:0], pairs.left[:0]), np.empty(0, np.float32)
    clusters = Clusters.of(np.arange(len(keys)), copies.counts(), pairs, *none)
    return PairExamples(source, pairs, evidence, is_match, clusters)


def later_group_examples(matcher: Matcher, source: str, table: Table) -> list[PairExamples]:
    """Of the second and third rounds, which depend on the rule that `matcher` has."""
    columns = [read_column(column) for column in table.columns()]
    copies = Copies.of(cells_of(columns), np.zeros(len(table.keys), np.intp))
    keys, found = np.array(table.keys)[copies.firsts], []
    for done in itertools.islice(
        rounds(matcher, columns, copies, 0.5, Progress(0, unreported)), 1, 3
    ):
        left, right = (keys[done.centres[side]] for side in done.pairs)
        found.append(PairExamples(source, done.pairs, done.evidence, left == right, done.clusters))
    return found
