"""Parquet. Its strings reach the model as Arrow buffers, never as Python objects."""

import contextlib
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow.types import is_binary_view, is_floating, is_integer, is_nested, is_string_view

from stsnn.files.source import Block, InputFile, ReadOptions
from stsnn.files.temporary import tracked
from stsnn.files.values import with_leaves
from stsnn.runtime.pairs import is_text_type


class ParquetFile(InputFile):
    place_word = "row"

    def __init__(
        self, path: Path, name: str, options: ReadOptions, keep_row_numbers: bool = False
    ) -> None:
        """With `keep_row_numbers`, even pandas' unnamed index from 0 becomes a column."""
        super().__init__(path, name, options)
        with self._open() as file:
            stored = file.schema_arrow
            self.row_count = file.metadata.num_rows
        self.schema = pa.schema(map(_without_nested_views, stored), stored.metadata)
        self.stored_names = stored.names  # without an index that is only in the metadata
        types = list(enumerate(self.schema.types))
        self.text_like = [column for column, kind in types if is_text_type(kind)]
        self.number_like = [n for n, kind in types if is_integer(kind) or is_floating(kind)]
        self.schema, self._ranges = _with_pandas_index(
            self.schema, self.row_count, keep_row_numbers
        )

    def blocks(
        self, columns: Sequence[int], row_groups: Sequence[int] | None = None
    ) -> Iterator[Block]:
        """Of the whole file, or of some consecutive row groups."""
        fields = list(map(self.schema.field, columns))
        names = [field.name for field in fields if field.name not in self._ranges]
        with self._open() as file:
            groups = [*map(file.metadata.row_group, range(file.num_row_groups))]
            chosen = list(range(len(groups)) if row_groups is None else row_groups)
            if not chosen:  # pyarrow 18 fails on none
                return
            first = 1 + sum(group.num_rows for group in groups[: chosen[0]])
            count = self.rows_in_a_block(sum(group.total_byte_size for group in groups))
            for batch in file.iter_batches(count, chosen, names, use_threads=False):
                batch.validate(full=True)  # the reader does not check that strings are UTF-8
                arrays = [self._column(batch, field, first - 1) for field in fields]
                yield Block(arrays, range(first, first + len(batch)))
                first += len(batch)

    def _column(self, batch: pa.RecordBatch, field: pa.Field, start: int) -> pa.Array:
        if field.name not in self._ranges:
            column = batch.column(field.name)
            return column if column.type == field.type else column.cast(field.type)
        ids = self._ranges[field.name]
        return pa.array(ids.start + ids.step * np.arange(start, start + len(batch), dtype=np.int64))

    @contextlib.contextmanager
    def _open(self) -> Iterator[Any]:
        import pyarrow.parquet as pq  # slow to import

        try:
            # Buffered, or a row group of any size would be read whole.
            with pq.ParquetFile(self.path, buffer_size=1 << 20, pre_buffer=False) as file:
                yield tracked(self.path, file)
        except (pa.ArrowException, OSError, KeyError) as error:
            raise self.error(f"cannot be read as Parquet: {error}") from error


def _without_nested_views(field: pa.Field) -> pa.Field:
    """Arrow cannot take rows from a list of views. Parquet stores both kinds alike."""
    if not is_nested(field.type):
        return field
    kind = with_leaves(field.type, is_string_view, pa.large_string())
    return field.with_type(with_leaves(kind, is_binary_view, pa.large_binary()))


def _with_pandas_index(
    schema: pa.Schema, row_count: int, keep_row_numbers: bool
) -> tuple[pa.Schema, dict[str, range]]:
    """pandas keeps evenly spaced ids only in the metadata. They become a column, as others are."""
    try:
        pandas = schema.pandas_metadata
        (index,) = pandas["index_columns"]
        name, ids = index["name"], range(index["start"], index["stop"], index["step"])
        is_row_numbers = name is None and ids == range(row_count)
        # Other programs leave the metadata as it was when they drop rows.
        if len(ids) != row_count or (is_row_numbers and not keep_row_numbers):
            return schema, {}
        names = [] if name is None else [str(name)]
        names += [f"__index_level_{level}__" for level in range(len(schema) + 1)]
        field = next(free for free in names if free not in schema.names)
        types = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
        pandas["columns"].append({"name": name, "field_name": field, **types})
    except (LookupError, TypeError, ValueError):  # not from pandas, or the index is a column
        return schema, {}
    metadata = {**schema.metadata, b"pandas": json.dumps({**pandas, "index_columns": [field]})}
    return pa.schema([*schema, (field, pa.int64())], metadata), {field: ids}
