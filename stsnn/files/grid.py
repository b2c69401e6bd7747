"""Files that are rows of cells, whose header and columns must be read off their first rows."""

import abc
import itertools
from collections.abc import Iterator, Sequence

import pyarrow as pa

from stsnn.files import layout
from stsnn.files.source import Block, InputFile

SAMPLE_ROWS = 200

Record = tuple[int, list[str]]  # a row's first line, and its cells


class GridFile(InputFile):
    """Every cell is read as text, so `007` and `NA` come back unchanged."""

    @abc.abstractmethod
    def records(self) -> Iterator[Record]:
        """Each row, from the top of the file."""

    def check_extra_cells(self, row: list[str], width: int, line: int) -> None:
        """Refuse a row that is wider than the others, if that shows a text was split."""

    def blocks(self, columns: Sequence[int]) -> Iterator[Block]:
        last = self._first_row + self.row_count
        records = itertools.islice(self.records(), self._first_row, last)
        count = self.rows_in_a_block(self.path.stat().st_size)
        while block := list(itertools.islice(records, count)):
            yield self.block_of(block, columns)

    def block_of(self, records: list[Record], columns: Sequence[int]) -> Block:
        cells = (
            [row[column] if column < len(row) else None for _, row in records] for column in columns
        )
        arrays = [pa.array(column, pa.large_string()) for column in cells]
        return Block(arrays, [line for line, _ in records])

    def read_layout(self) -> None:
        sample = [row for _, row in itertools.islice(self.records(), SAMPLE_ROWS)]
        texts = self.options.texts_in_a_row
        if sample and sample[0][0].startswith("```"):
            raise self.error("the table is inside a Markdown code fence; remove the ``` lines")
        header = layout.find_header(sample, self.options)
        if header is None and self.options.header is None and layout.may_be_header(sample, texts):
            cells = [cell[:30] for cell in sample[0]]
            raise self.error(
                f"the first row, {cells}, may be column names or data; "
                "say which with --header or --no-header"
            )
        self.has_header = header is not None
        self._first_row = 0 if header is None else header + 1
        names = [] if header is None else sample[header]
        sample = sample[self._first_row :]
        if names and self.options.header is None and layout.labels_numbers(sample, texts):
            raise self.error(
                f"the row under the header, {[cell[:30] for cell in sample[0]]}, looks like a "
                "second header; remove it, or pass --header to read it as data"
            )

        width = len(names) or layout.usual_width(sample)
        self.number_like = layout.number_columns(sample, width, texts)
        self.text_like = [
            column
            for column in range(width)
            if column not in self.number_like
            and (width <= texts or layout.filled_cells(sample, column))
        ]
        self.row_count, widest = self._survey(width)
        names += [f"column{column + 1}" for column in range(len(names), widest)]
        self.schema = pa.schema([(name, pa.large_string()) for name in names])

    def _survey(self, width: int) -> tuple[int, int]:
        """The number of rows and the most cells in one. Finds a broken row before any is scored."""
        count, widest = 0, width
        for number, (line, row) in enumerate(
            itertools.islice(self.records(), self._first_row, None)
        ):
            if any(row):  # spreadsheets save empty rows after the last real one
                count = number + 1
            if len(row) > width:
                self.check_extra_cells(row, width, line)
                widest = max(widest, len(row))
        return count, widest
