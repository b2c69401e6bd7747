"""Joining two files by meaning. The right file is held in memory, and the left one streams."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from stsnn.files import writing
from stsnn.files.columns import has_usual_names, text_columns
from stsnn.files.reading import all_rows, all_texts, open_sources, texts_in
from stsnn.files.source import Block, InputFile, ReadOptions
from stsnn.jobs.score import progress_bar
from stsnn.runtime.engine import Floats
from stsnn.runtime.pairs import emptied
from stsnn.search.hits import Hits
from stsnn.search.index import hits_of
from stsnn.search.match import QUERIES_AT_ONCE, BuildIndex, assign, check_one_to_one

PREFIX = "match_"
_HITS_AT_ONCE = 65_536


@dataclasses.dataclass(frozen=True)
class MatchOptions:
    top_k: int = 1
    min_score: float | None = None
    one_to_one: bool = False
    skip_errors: bool = False  # such a left row has no match, and such a right row is none


@dataclasses.dataclass
class MatchCounts:
    rows: int = 0
    matched: int = 0
    skipped: int = 0  # of both files
    renamed: dict[str, str] = dataclasses.field(default_factory=dict)  # added columns
    guessed: dict[str, str] = dataclasses.field(default_factory=dict)  # a file's text column


def match_files(
    build: BuildIndex,
    paths: tuple[Path, Path],
    output: Path | BinaryIO,
    readings: tuple[ReadOptions, ReadOptions],
    options: MatchOptions,
) -> MatchCounts:
    """Write each left row, its match's cells and their score: to a path, or as TSV to a stream."""
    check_one_to_one(options.top_k, options.one_to_one)
    if isinstance(output, Path):
        writing.check_output(output, *paths)
    size = block_size(readings[0], options)
    readings = dataclasses.replace(readings[0], block_rows=size), readings[1]
    with open_sources(paths, readings) as (left, right):
        counts = MatchCounts(left.row_count)
        fields, counts.renamed = added_fields(left, right)
        rows = _matched_rows(build, left, right, options, counts)
        writing.write_rows(left, fields, rows, output, right)
    return counts


def block_size(reading: ReadOptions, options: MatchOptions) -> int:
    """How many left rows to search at once."""
    return min(QUERIES_AT_ONCE, reading.block_rows, max(1, _HITS_AT_ONCE // options.top_k))


def added_fields(
    left: InputFile, right: InputFile, *more: pa.Field
) -> tuple[list[pa.Field], dict[str, str]]:
    fields = [x.with_name(PREFIX + x.name).with_nullable(True) for x in right.schema]
    return writing.with_free_names(left, [*fields, writing.SCORE_FIELD, *more])


def text_column(source: InputFile, counts: MatchCounts, *apart_from: int) -> int:
    (column,), names = text_columns(source, *apart_from), source.schema.names
    is_named = source.options.columns or has_usual_names(names, source.options)
    if source.has_header and len(names) > 1 and not is_named:
        counts.guessed[source.name] = names[column]
    return column


def hits_in(hits: Hits, start: int, count: int) -> Hits:
    """The hits of one block of left rows, with those rows numbered from 0."""
    own = hits.take(np.arange(*hits.queries.searchsorted([start, start + count])))
    return own._replace(queries=own.queries - start)


def with_matches(
    block: Block, candidates: Block, hits: Hits, *values: Floats
) -> tuple[Block, list[pa.Array]]:
    """A row for each hit, and one for each left row that has none. Each of `values` is (hits,)."""
    found = np.bincount(hits.queries, minlength=len(block))
    rows = np.arange(len(block)).repeat(np.maximum(found, 1))
    has_hit = found[rows] > 0
    partners, added = np.full(len(rows), -1), np.zeros((len(values), len(rows)), np.float32)
    partners[has_hit], added[:, has_hit] = hits.rows, values
    joined = dataclasses.replace(block.take(rows), joined=candidates.take(partners))
    return joined, [pa.array(column, mask=~has_hit) for column in added]


def _matched_rows(
    build: BuildIndex, left: InputFile, right: InputFile, options: MatchOptions, counts: MatchCounts
) -> writing.Extended:
    def usable(texts: pa.LargeStringArray) -> pa.LargeStringArray:
        texts, skipped = emptied(texts)
        counts.skipped += skipped
        return texts

    def searched(column: int, texts: pa.LargeStringArray) -> Iterator[tuple[Block, Hits]]:
        index = build(texts)
        with progress_bar(left, " rows") as advance:
            for block in left.blocks(range(len(left.schema))):
                queries = usable(texts_in(left, block, column, options.skip_errors))
                yield block, hits_of(index, queries, options.top_k, options.min_score)
                advance(len(block))

    def assigned(column: int, texts: pa.LargeStringArray) -> Iterator[tuple[Block, Hits]]:
        (queries,), _ = all_texts(left, [column], options.skip_errors)
        with progress_bar(left, " rows") as advance:
            hits, start = assign(build, usable(queries), texts, options.min_score, advance), 0
        for block in left.blocks(range(len(left.schema))):
            yield block, hits_in(hits, start, len(block))
            start += len(block)

    if left.row_count == 0:
        return
    column = text_column(left, counts)
    right_column = text_column(right, counts) if right.row_count else None
    candidates, texts = all_rows(right), pa.array([], pa.large_string())
    if right_column is not None:
        texts = usable(texts_in(right, candidates, right_column, options.skip_errors))
    for block, hits in (assigned if options.one_to_one else searched)(column, texts):
        counts.matched += len(np.unique(hits.queries))
        yield with_matches(block, candidates, hits, hits.scores)
