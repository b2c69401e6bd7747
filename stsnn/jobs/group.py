"""Grouping the rows of a file that name the same thing. The file is held in memory."""

import dataclasses
import re
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from stsnn.files import writing
from stsnn.files.columns import named_column
from stsnn.files.reading import open_source
from stsnn.files.source import ReadOptions
from stsnn.files.tables import Table, is_nested
from stsnn.jobs.score import progress_bar
from stsnn.records.group import Groups, group
from stsnn.records.matcher import Matcher

_PREFIX = "group_"
_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|guid)|index|unnamed: 0|__index_level_0__|)|.*[a-z]I[dD]"
)


@dataclasses.dataclass
class GroupCounts:
    rows: int
    groups: int = 0
    skipped: int = 0
    renamed: dict[str, str] = dataclasses.field(default_factory=dict)  # added columns
    guessed: list[str] = dataclasses.field(default_factory=list)  # the compared columns


def group_file(
    matcher: Matcher,
    path: Path,
    output: Path | BinaryIO,
    reading: ReadOptions,
    min_probability: float,
    skip_errors: bool,
) -> GroupCounts:
    """Write each row, its group's value of each compared column, and its group's number."""
    if isinstance(output, Path):
        writing.check_output(output, path)
    with open_source(path, reading) as source:
        table = Table(source)
        columns, counts = _chosen_columns(table), GroupCounts(len(table))
        if len(table) and not reading.columns and len(source.schema) > 1:
            counts.guessed = [source.schema.names[at] for at in columns]
        rows: writing.Extended = []
        if len(table):
            cells = [table.compared(at, skip_errors) for at in columns]
            with progress_bar(source, " rows") as advance:
                found = group(matcher, cells, min_probability, advance)
            counts.groups, counts.skipped = found.sources.shape[1], int(table.is_skipped.sum())
            rows = _rows(table, columns, found)
        values = table.part(columns)
        fields = [x.with_name(_PREFIX + x.name).with_nullable(True) for x in values.schema]
        fields, counts.renamed = writing.with_free_names(source, [*fields, writing.GROUP_FIELD])
        writing.write_rows(source, fields, rows, output, values)
    return counts


def _chosen_columns(table: Table) -> list[int]:
    """By default, all but the rows' own ids, in which any two rows would disagree."""
    source, names = table.source, table.source.schema.names
    if source.options.columns and names:
        return list(dict.fromkeys(named_column(source, name) for name in source.options.columns))
    usable = [at for at in range(len(names)) if not is_nested(source, at)]
    if len(table) and not usable:
        raise source.error("no column holds values to compare")
    ids = [at for at in usable if _ID_NAME.fullmatch(names[at])]
    ids = [at for at in ids if len(table.texts(at).unique()) == len(table)]
    return [at for at in usable if at not in ids] or usable


def _rows(table: Table, columns: list[int], found: Groups) -> writing.Extended:
    for run in table.runs(table.source.options.block_rows):
        values = table.gathered(columns, found.sources[:, found.groups[run]])
        block = dataclasses.replace(table.rows.take(run), joined=values)
        yield block, [pa.array(found.groups[run] + 1, pa.int64())]
