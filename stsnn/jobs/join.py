"""Joining two files with a probability for each match. It depends on all rows, so both are held."""

import contextlib
import dataclasses
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.files import writing
from stsnn.files.columns import named_column
from stsnn.files.reading import open_sources
from stsnn.files.source import InputFile, ReadOptions
from stsnn.files.tables import Table
from stsnn.jobs.match import (
    MatchCounts,
    MatchOptions,
    added_fields,
    block_size,
    hits_in,
    text_column,
    with_matches,
)
from stsnn.jobs.review import Reviewer, ReviewFiles
from stsnn.jobs.score import progress_bar
from stsnn.jobs.undo import undone_on_error
from stsnn.records.join import Joined, join
from stsnn.records.matcher import Matcher
from stsnn.search.hits import Hits
from stsnn.search.match import check_one_to_one

_PROBABILITY_FIELD = pa.field("probability", pa.float32())
_DOUBTFUL = 0.1, 0.9


@dataclasses.dataclass(frozen=True)
class JoinOptions(MatchOptions):
    columns: Sequence[tuple[str, str]] = ()  # names or positions, in the left file and the right
    same: Sequence[tuple[str, str]] = ()
    min_probability: float | None = None
    review: Path | None = None
    reviewed: Path | None = None


@dataclasses.dataclass
class JoinCounts(MatchCounts):
    """A row is `matched`, or `doubtful`, or else has no match."""

    doubtful: int = 0
    doubtful_joined: int = 0  # of those, the rows that have a partner in the output
    unlikely_joined: int = 0  # likewise of those that have no match
    answers: int = 0


def join_files(
    matcher: Matcher,
    paths: tuple[Path, Path],
    output: Path | BinaryIO,
    readings: tuple[ReadOptions, ReadOptions],
    options: JoinOptions,
) -> JoinCounts:
    """As `match_files`, with a `probability` after the score."""
    check_one_to_one(options.top_k, options.one_to_one)
    if isinstance(output, Path):
        writing.check_output(output, *paths)
    files = ReviewFiles.opened(options.review, options.reviewed, paths, output)
    named = [*options.columns, *options.same]
    first, second = (  # a header is known by the names that are wanted of it
        dataclasses.replace(own, columns=tuple(pair[side] for pair in named) or None)
        for side, own in enumerate(readings)
    )
    with open_sources(paths, (first, second)) as sources, contextlib.ExitStack() as stack:
        left, right = map(Table, sources)
        counts, has_rows = JoinCounts(len(left)), len(left) and len(right)
        columns, same = _chosen_columns(sources, options, counts) if has_rows else ([], [])
        reviewer = None
        if options.review or options.reviewed:
            reviewer = Reviewer(files, left, right, columns)
        joined = _joined(matcher, left, right, columns, same, reviewer, options, counts)
        is_doubtful = _count(joined, counts)
        if reviewer and options.review:
            asked = joined.best.take(is_doubtful[joined.best.queries])
            write = functools.partial(reviewer.write, asked)
            if isinstance(output, Path):
                stack.enter_context(undone_on_error(options.review, write))
            else:  # a reader such as `head` may close the stream early, which undoes nothing
                write()
        fields, counts.renamed = added_fields(*sources, _PROBABILITY_FIELD)
        rows = _rows(left, right, joined.hits, block_size(first, options))
        writing.write_rows(left.source, fields, rows, output, right.source)
    return counts


def _chosen_columns(
    sources: tuple[InputFile, InputFile], options: JoinOptions, counts: MatchCounts
) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
    def positions(pairs: Sequence[tuple[str, str]]) -> list[tuple[int, int]]:
        found = ((named_column(sources[0], a), named_column(sources[1], b)) for a, b in pairs)
        return list(dict.fromkeys(found))

    columns, same = positions(options.columns), positions(options.same)
    if not columns:
        for source in sources:
            source.options = dataclasses.replace(source.options, columns=None)
        left, right = (
            text_column(source, counts, *(pair[side] for pair in same))
            for side, source in enumerate(sources)
        )
        columns = [(left, right)]
    return columns, same


def _joined(
    matcher: Matcher,
    left: Table,
    right: Table,
    columns: Sequence[tuple[int, int]],
    same: Sequence[tuple[int, int]],
    reviewer: Reviewer | None,
    options: JoinOptions,
    counts: JoinCounts,
) -> Joined:
    def cells(pair: tuple[int, int]) -> tuple[pa.LargeStringArray, pa.LargeStringArray]:
        skips = options.skip_errors
        return left.compared(pair[0], skips), right.compared(pair[1], skips)

    compared, equal = list(map(cells, columns)), list(map(cells, same))
    counts.skipped = int(left.is_skipped.sum() + right.is_skipped.sum())
    answers = reviewer.answers(options.one_to_one) if reviewer else None
    counts.answers = len(answers.left) if answers else 0
    if not compared:
        return Joined(Hits.join([]), Hits.join([]))
    with progress_bar(left.source, " rows") as advance:
        return join(
            matcher,
            [own for own, _ in compared],
            [own for _, own in compared],
            top_k=options.top_k,
            min_score=options.min_score,
            min_probability=options.min_probability,
            one_to_one=options.one_to_one,
            same=equal,
            reviewed=answers if counts.answers else None,
            advance=advance,
        )


def _count(joined: Joined, counts: JoinCounts) -> NDArray[np.bool_]:
    """Fill in `counts`, and return which left rows are doubtful.

    In a one-to-one join, a row's match may be less probable than its best candidate.
    """
    low, high = _DOUBTFUL
    best, given = np.full((2, counts.rows), -1, np.float32)
    np.maximum.at(best, joined.best.queries, joined.best.probability)
    np.maximum.at(given, joined.hits.queries, joined.hits.probability)
    is_matched = given > high
    is_doubtful = ~is_matched & ((given >= low) | ((best >= low) & (best <= high)))
    counts.matched, counts.doubtful = int(is_matched.sum()), int(is_doubtful.sum())
    counts.doubtful_joined = int((given[is_doubtful] >= 0).sum())
    counts.unlikely_joined = int((given >= 0).sum()) - counts.matched - counts.doubtful_joined
    return np.asarray(is_doubtful)


def _rows(left: Table, right: Table, hits: Hits, size: int) -> writing.Extended:
    for run in left.runs(size):
        own = hits_in(hits, int(run[0]), len(run))
        yield with_matches(left.rows.take(run), right.rows, own, own.scores, own.probability)
