"""Each left row's match among the right rows, with its probability. See docs/joins.md."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from stsnn.records.matcher import Matcher
from stsnn.records.progress import Progress
from stsnn.records.review import Reviewed, adjusted
from stsnn.records.row_join import CANDIDATES, Candidates, Sides
from stsnn.records.rows import Copies, cells_of, repeated, runs
from stsnn.records.rule import RecordRule
from stsnn.records.values import Kind, read_column
from stsnn.runtime.engine import Rows
from stsnn.search.hits import Hits, as_top_k, check_limits
from stsnn.search.index import job_hits
from stsnn.search.match import QUERIES_AT_ONCE, check_one_to_one, pair_up
from stsnn.search.network import stacked

Texts: TypeAlias = pa.LargeStringArray

REVIEWED_CANDIDATES = 3

_UNIT = 1 << 20  # the weight of a probability of 1, in an assignment


class Joined(NamedTuple):
    hits: Hits  # after every cut
    best: Hits  # each left row's first `REVIEWED_CANDIDATES`, before any


def join(
    matcher: Matcher,
    left: Sequence[Texts],
    right: Sequence[Texts],
    *,
    top_k: int | None = 1,
    min_score: float | None = None,
    min_probability: float | None = None,
    one_to_one: bool = False,
    same: Sequence[tuple[Texts, Texts]] = (),
    reviewed: Reviewed | None = None,
    advance: Callable[[int], object] = lambda _: None,
) -> Joined:
    """`left` and `right` have a column for each pair. `advance` is told of left rows done.

    One pair of text columns is searched by an index, so its hits are those of `search.match`.
    """
    check_one_to_one(top_k := as_top_k(top_k), one_to_one)
    check_limits(min_score, min_probability)
    answers = (reviewed or Reviewed(*np.empty((3, 0), np.intp))).checked(one_to_one)
    firsts = left[0].fill_null(""), right[0].fill_null("")
    progress, count = Progress(len(left[0]), advance), len(left[0])
    # Each no may remove one of a row's hits.
    spare = np.bincount(answers.left[~answers.is_correct]).max(initial=0)
    wanted = min(max(top_k or len(right[0]), REVIEWED_CANDIDATES) + int(spare), len(right[0]))
    width = max(wanted, CANDIDATES)

    blocks = _blocks(same, count + len(right[0]))
    columns = [read_column(*pair) for pair in zip(left, right, strict=True)]
    if len(columns) == 1 and columns[0].kind == Kind.TEXT:
        found, copies = _by_index(matcher, *firsts, blocks, width, progress)
    else:
        cells = cells_of(columns)
        asking, copies = (
            Copies.of(cells[s], blocks[s]) for s in (slice(count), slice(count, None))
        )
        found = _no_candidates()
        if len(asking.firsts) and len(copies.firsts):
            sides = Sides(matcher, columns, blocks, asking, copies)
            found = sides.candidates(RecordRule(matcher.rule["records"]), width, progress)
    if len(answers.left):
        found = adjusted(found, answers, copies.of_row)

    hits = _with_answers(_of_rows(found, copies, wanted), answers)
    hits = _scored(matcher, hits.first(None if one_to_one else wanted), *firsts)
    is_final = np.isin(hits.queries << 32 | hits.rows, _pairs(answers)[answers.is_correct])
    places = np.arange(len(is_final))
    marked = hits._replace(rows=places)  # to learn which hits pass
    passing = marked.first(None if one_to_one else top_k).passing(min_score, min_probability).rows
    kept = hits.take(np.union1d(passing, places[is_final]))
    if one_to_one:
        kept = _assigned(kept, copies, answers)
    progress.finish()
    return Joined(kept.first(top_k), hits.first(REVIEWED_CANDIDATES))


def _blocks(same: Sequence[tuple[Texts, Texts]], rows: int) -> Rows:
    """(left rows + right rows,): equal where all the cells are, and -1 where any is blank."""
    if not same:
        return np.zeros(rows, np.intp)
    cells = cells_of([read_column(*pair, kinds=(Kind.DATE, Kind.NUMBER)) for pair in same])
    return np.where(cells.all(axis=1), np.unique(cells, axis=0, return_inverse=True)[1].ravel(), -1)


def _no_candidates() -> Candidates:
    rows, values = np.empty(0, np.intp), np.empty(0, np.float32)
    return Candidates(rows, rows, values, values, values[:, None])


def _by_index(
    matcher: Matcher, left: Texts, right: Texts, blocks: Rows, width: int, progress: Progress
) -> tuple[Candidates, Copies]:
    asked, offered = blocks[: len(left)], blocks[len(left) :]
    copies = Copies.of(right.dictionary_encode().indices.to_numpy()[:, None] + 1, offered)
    index, advance = matcher.index(right, np.where(offered < 0, -2, offered)), progress.stage(1)

    def batches() -> Iterator[tuple[Rows, int]]:
        for run in runs(len(left), QUERIES_AT_ONCE):
            yield (places := np.arange(len(left))[run]), width
            advance(len(places) / len(left))

    hits = job_hits(index, left, batches(), asked)
    hits = hits.take(np.sort(np.unique(hits.queries << 32 | copies.of_row[hits.rows], True)[1]))
    agreement = 2 * stacked(hits.relevance, hits.scores / 5) - 1
    distinct = copies.of_row[hits.rows]
    return Candidates(hits.queries, distinct, hits.relevance, hits.probability, agreement), copies


def _of_rows(found: Candidates, copies: Copies, most: int) -> Hits:
    """The candidates as unscored hits, with up to `most` copies of each distinct right row."""
    pairs, turns = repeated(np.minimum(copies.counts(), most)[found.right])
    found, unscored = found.take(pairs), np.zeros(len(pairs), np.float32)
    rows = copies.row_of(found.right, turns)
    return Hits(found.left, rows, unscored, found.relevance, unscored > 0, found.probability)


def _pairs(answers: Reviewed) -> Rows:
    return answers.left << 32 | answers.right


def _with_answers(hits: Hits, answers: Reviewed) -> Hits:
    """Put each pair marked yes first, with a relevance and a probability of 1. Drop each no."""
    if len(answers.left) == 0:
        return hits
    left, right = answers.left[answers.is_correct], answers.right[answers.is_correct]
    ones = np.ones(len(left), np.float32)
    others = hits.take(~np.isin(hits.queries << 32 | hits.rows, _pairs(answers)))
    others = others.take(np.argsort(-others.probability, kind="stable"))
    hits = Hits.join([Hits(left, right, ones, ones, ones < 0, ones), others])
    return hits.take(hits.queries.argsort(kind="stable"))


def _scored(matcher: Matcher, hits: Hits, left: Texts, right: Texts) -> Hits:
    texts = pa.concat_arrays([left, right])
    return hits._replace(scores=matcher.scores(texts, hits.queries, hits.rows + len(left)))


def _assigned(hits: Hits, copies: Copies, answers: Reviewed) -> Hits:
    """The most probable one-to-one assignment. Copies of a right row are used in order."""
    left, right = answers.left[answers.is_correct], answers.right[answers.is_correct]
    final = hits.take(np.isin(hits.queries << 32 | hits.rows, left << 32 | right))
    hits = hits.take(~np.isin(hits.queries, left))
    is_free = ~np.isin(np.arange(len(copies.of_row)), right)
    free = Copies(copies.firsts, np.where(is_free, copies.of_row, -1))
    hits = hits._replace(rows=copies.of_row[hits.rows])
    hits = hits.take(np.sort(np.unique(hits.queries << 32 | hits.rows, True)[1]))
    hits = hits.take(free.counts()[hits.rows] > 0)
    if len(hits.rows) == 0:
        return final
    values = hits.probability + hits.relevance / 16 + (hits.relevance == 1)
    weights = 1 + np.rint(_UNIT * values).astype(np.intp)
    wanted, width = np.ones(hits.queries[-1] + 1, np.intp), int(np.bincount(hits.queries).max())
    hits = hits.take(np.sort(pair_up(hits, weights, wanted, free.counts(), width)))
    hits = Hits.join([final, hits._replace(rows=free.deal(hits.rows))])
    hits = hits.take(~np.isin(hits.queries << 32 | hits.rows, _pairs(answers)[~answers.is_correct]))
    return hits.take(hits.queries.argsort())
