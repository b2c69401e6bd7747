"""Which rows of one table name the same thing. See docs/joins.md."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stsnn.errors import InputError
from stsnn.records.clusters import average_linkage
from stsnn.records.context import Clusters, Pairs, group_context
from stsnn.records.evidence import Comparer, Evidence
from stsnn.records.matcher import Matcher
from stsnn.records.progress import Advance, Progress, unreported
from stsnn.records.rows import Copies, Records, cells_of
from stsnn.records.rule import RecordRule
from stsnn.records.values import Column, read_column
from stsnn.runtime.engine import Rows
from stsnn.search.hits import check_limits
from stsnn.search.network import sigmoid

_NEIGHBOURS = 8
_ROUNDS = 6
_LEAST_GAIN = 0.005  # in pairs of one group: each round costs much, and a large table never settles


class Groups(NamedTuple):
    groups: Rows  # (rows,): numbered from 0, in the order of their first rows
    sources: Rows  # (columns, groups): the row that holds the group's canonical value


def group(
    matcher: Matcher,
    columns: Sequence[pa.LargeStringArray],
    min_probability: float = 0.5,
    advance: Callable[[int], object] = lambda _: None,
) -> Groups:
    """Group the rows. A row whose cells are all blank is a group by itself.

    `advance` is called with the number of rows done.
    """
    if min_probability is None:
        raise InputError("min_probability must be from 0 to 1, not None")
    check_limits(None, min_probability)
    count, read = len(columns[0]), [read_column(column) for column in columns]
    progress, copies = Progress(count, advance), Copies.of(cells_of(read), np.zeros(count, np.intp))
    labels = np.arange(len(copies.firsts))
    for done in rounds(matcher, read, copies, min_probability, progress):
        labels = done.labels
    labels = np.where(copies.of_row < 0, -1 - np.arange(count), np.append(labels, 0)[copies.of_row])
    _, firsts, places = np.unique(labels, return_index=True, return_inverse=True)
    groups = firsts.argsort().argsort()[places]
    progress.finish()
    return Groups(groups, np.array([canonical_rows(groups, column) for column in columns]))


def canonical_rows(groups: Rows, column: pa.LargeStringArray) -> Rows:
    """(groups,): a row with the commonest value that is not blank; of several, the longest."""
    cells = pc.utf8_trim_whitespace(column.fill_null(""))
    values = pc.rank(cells, tiebreaker="dense").to_numpy().astype(np.intp)
    lengths = pc.utf8_length(cells).to_numpy()
    _, places, counts = np.unique(groups << 32 | values, return_inverse=True, return_counts=True)
    padding = pc.utf8_length(column.fill_null("")).to_numpy() - lengths
    order = np.lexsort((padding, -values, -lengths, -counts[places] * (lengths > 0), groups))
    return order[np.unique(groups[order], return_index=True)[1]]


def compared_within(
    matcher: Matcher, columns: Sequence[Column], rows: Rows, advance: Advance = unreported
) -> tuple[Pairs, Evidence]:
    """Compare each of `rows` with its nearest neighbours, once for each pair.

    The pairs hold positions in `rows`.
    """
    comparer = Comparer(Records(columns, rows, np.zeros(len(rows), np.intp)), matcher.scores)
    found = comparer.candidates(_NEIGHBOURS, lambda share: advance(share / 2))
    own, others = (found >= 0).nonzero()[0], found[found >= 0]
    codes = np.unique(np.minimum(own, others) << 32 | np.maximum(own, others))
    pairs = Pairs(codes >> 32, codes & 0xFFFFFFFF)
    return pairs, comparer.evidence(*pairs, lambda share: advance(share / 2))


class Round(NamedTuple):
    """Clusters, each compared with its nearest others by its most central row."""

    pairs: Pairs
    evidence: Evidence
    clusters: Clusters
    centres: Rows  # (clusters,): distinct rows
    labels: Rows  # (distinct rows,): after this round


def rounds(
    matcher: Matcher, columns: Sequence[Column], copies: Copies, least: float, progress: Progress
) -> Iterator[Round]:
    """Merge clusters in rounds, until a round merges almost nothing.

    A row is compared only with its nearest neighbours, so an entity with many variants first falls
    into several clusters. Later rounds count words by cluster, which makes its name rare again.
    """
    rule, counts = RecordRule(matcher.rule["records"]), copies.counts()
    labels, centres = np.arange(len(counts)), np.arange(len(counts))
    known = Pairs(labels[:0], labels[:0]), np.empty(0, np.float32)  # the first round's links
    for turn in range(_ROUNDS):
        if len(centres) < 2:
            break
        advance = progress.stage(0.6 * 0.4**turn)
        pairs, found = compared_within(matcher, columns, copies.firsts[centres], advance)
        clusters = Clusters.of(labels, counts, pairs, *known)
        context = group_context(pairs, found, rule.pair(found), clusters)
        links = sigmoid(context.logits(rule.group, found))
        merged = average_linkage(pairs, links, len(centres), least)
        labels, known = merged[labels], known if turn else (pairs, links)
        yield Round(pairs, found, clusters, centres, labels)
        before, after = (_pairs_within(x) for x in (clusters.variants, np.bincount(labels)))
        if after <= before * (1 + _LEAST_GAIN):
            break
        inside = links * (merged[pairs.left] == merged[pairs.right])
        ends, weights = np.concatenate(pairs), clusters.rows
        support = np.bincount(
            ends, np.tile(inside, 2) * weights[np.concatenate(pairs[::-1])], len(centres)
        )
        order = np.lexsort((-weights, -(support + weights), merged))
        centres = centres[order[np.unique(merged[order], return_index=True)[1]]]


def _pairs_within(sizes: Rows) -> int:
    return int((sizes * (sizes - 1)).sum()) // 2
