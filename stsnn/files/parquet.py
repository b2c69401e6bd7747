"""Parquet. Its strings reach the model as Arrow buffers, never as Python objects."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow.types import is_floating, is_integer

from stsnn.files.source import Block, InputFile, ReadOptions
from stsnn.files.temporary import tracked
from stsnn.runtime.pairs import is_text_type


class ParquetFile(InputFile):
    place_word = "row"

    def __init__(self, path: Path, name: str, options: ReadOptions) -> None:
        super().__init__(path, name, options)
        with self._open() as file:
            self.schema = file.schema_arrow
            self.row_count = file.metadata.num_rows
        types = list(enumerate(self.schema.types))
        self.text_like = [column for column, kind in types if is_text_type(kind)]
        self.number_like = [n for n, kind in types if is_integer(kind) or is_floating(kind)]

    def blocks(self, columns: Sequence[int]) -> Iterator[Block]:
        names = [self.schema.names[column] for column in columns]
        first = 1
        with self._open() as file:
            groups = map(file.metadata.row_group, range(file.num_row_groups))
            count = self.rows_in_a_block(sum(group.total_byte_size for group in groups))
            batches = file.iter_batches(count, columns=names, use_threads=False)
            for batch in batches if file.num_row_groups else ():  # pyarrow 18 fails on none
                batch.validate(full=True)  # the reader does not check that strings are UTF-8
                yield Block(list(map(batch.column, names)), range(first, first + len(batch)))
                first += len(batch)

    @contextlib.contextmanager
    def _open(self) -> Iterator[Any]:
        import pyarrow.parquet as pq  # slow to import

        try:
            # Buffered, or a row group of any size would be read whole.
            with pq.ParquetFile(self.path, buffer_size=1 << 20, pre_buffer=False) as file:
                yield tracked(self.path, file)
        except (pa.ArrowException, OSError, KeyError) as error:
            raise self.error(f"cannot be read as Parquet: {error}") from error
