"""Reading texts and their groups from files."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from stsnn.files.columns import named_column, text_columns
from stsnn.files.reading import open_source, texts_in
from stsnn.files.source import InputFile, ReadOptions
from stsnn.runtime.pairs import Pairs
from stsnn.training.group_labels import (
    Grouped,
    as_grouped,
    is_missing_group,
)


@dataclasses.dataclass(frozen=True)
class GroupedFiles:
    grouped: Grouped
    skipped: int
    columns: list[tuple[str, str]]  # for each file, the names of the text and the group column


def read_grouped(paths: Sequence[Path], reading: ReadOptions, skip_errors: bool) -> GroupedFiles:
    """`reading.label` chooses the group column. A name means the same group in every file."""
    texts, names, skipped, columns = [pa.array([], pa.large_string())], [], 0, []
    for path in paths:
        with open_source(path, reading) as source:
            chosen = _columns(source)
            columns.append((source.schema.names[chosen[0]], source.schema.names[chosen[1]]))
            for block in source.blocks(chosen):
                cells = zip(*(column.to_pylist() for column in block.columns), strict=True)
                is_filled = [not all(map(is_missing_group, row)) for row in cells]
                filled = block.take(np.flatnonzero(is_filled))
                own = texts_in(source, filled, 0, skip_errors)
                groups = [_name(cell) for cell in filled.columns[1].to_pylist()]
                if "" in groups and not skip_errors:
                    raise source.error("the group is missing", filled.places[groups.index("")])
                has_group = np.array([*map(bool, groups)], bool)
                usable = np.flatnonzero(~Pairs(own, own).unusable() & has_group)
                texts.append(own.take(usable))
                names += [groups[row] for row in usable]
                skipped += len(filled) - len(usable)
    return GroupedFiles(as_grouped(pa.concat_arrays(texts), names), skipped, columns)


def _columns(source: InputFile) -> list[int]:
    if source.row_count == 0:
        raise source.error("there are no texts")
    group = named_column(source, source.options.label or "")
    if group in source.nested or pa.types.is_nested(source.schema.types[group]):
        raise source.error(f"{source.schema.names[group]!r} holds an object or a list, not a group")
    if len(source.schema) == 1:
        raise source.error("found one column, but two are needed; name the --delimiter")
    (text,) = text_columns(source, group)
    if text == group:
        raise source.error("--column and --group name the same column")
    return [text, group]


def _name(cell: Any) -> str:
    """Empty for a missing group. 7, 7.0 and "7" are one group, as formats differ in their types."""
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return "" if is_missing_group(cell) else str(cell).strip()
