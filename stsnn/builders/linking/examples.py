"""A task's features beside its right answers. They are computed by the code that users run."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stsnn.builders.linking.tables import Join, Table
from stsnn.records.context import Pairs
from stsnn.records.evidence import Evidence
from stsnn.records.group import compared_within
from stsnn.records.matcher import Matcher
from stsnn.records.row_join import Sides
from stsnn.records.rows import Copies, cells_of
from stsnn.records.values import read_column
from stsnn.runtime.engine import Rows
from stsnn.search.index import Index
from stsnn.search.probability import RULE_TYPE, TextEvidence, TextRule

Bools = NDArray[np.bool_]


class TextExamples(NamedTuple):
    source: str
    evidence: TextEvidence
    is_match: Bools  # (queries, rivals)
    is_same: Bools  # (queries, rivals, rivals)


class PairExamples(NamedTuple):
    source: str
    pairs: Pairs
    evidence: Evidence
    is_match: Bools  # (pairs,)
    copies: Rows | None = None  # of each distinct row, in a table that is grouped


def text_examples(matcher: Matcher, join: Join) -> TextExamples:
    untrained = TextRule({"type": RULE_TYPE, "choice": [], "sameness": []})
    index = Index(matcher.model, matcher.runner, None, rule=untrained)
    index.add(join.right.columns()[0])
    count = index._contents.namespaces[None].candidate_count(1)
    found = index._candidates(join.left.columns()[0], count)
    assert found is not None
    shortlist, evidence = index._shortlisted(index._ranked(found), found)
    keys = np.array(join.right.keys)[shortlist.hits.rows[shortlist.places]]
    is_match = keys == np.array(join.left.keys)[found.described.places, None]
    is_same = keys[:, :, None] == keys[:, None]
    return TextExamples(join.source, evidence, is_match & evidence.is_hit, is_same)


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
    return PairExamples(source, pairs, evidence, is_match, copies.counts())
