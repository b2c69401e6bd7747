"""Files that are rows of cells, whose header and columns must be read off their first rows."""

import abc
import itertools
import re
import statistics
from collections.abc import Iterator, Sequence

import pyarrow as pa

from stsnn.files import layout
from stsnn.files.source import Block, InputFile

SAMPLE_ROWS = 200
MAX_COLUMNS = 16_384
_MARKDOWN = re.compile(r"```|[ |:]*---+[ :]*\|[ :]*---")

Record = tuple[int, list[str]]  # a row's first line, and its cells


class GridFile(InputFile):
    """Every cell is read as text, so `007` and `NA` come back unchanged."""

    @abc.abstractmethod
    def records(self) -> Iterator[Record]:
        """Each row, from the top of the file."""

    def check_width(self, row: list[str], width: int, line: int) -> None:
        """Refuse a row that is not as wide as the others, if that shows a text was split."""

    def records_to_check(self, width: int, names: list[str]) -> Iterator[tuple[int, Record]]:
        """Numbered rows to validate. A subclass may skip rows that cannot be a problem.

        It must give the last filled row, any row of another width, and any row like the header
        `names`.
        """
        return enumerate(self.records(), 1)

    def blocks(self, columns: Sequence[int]) -> Iterator[Block]:
        rows = itertools.islice(self.records(), self._first_row, self._first_row + self.row_count)
        return (self.block_of(block, columns) for block in self.batches(rows))

    def block_of(self, records: list[Record], columns: Sequence[int]) -> Block:
        cells = ([row[at] if at < len(row) else None for _, row in records] for at in columns)
        arrays = [pa.array(column, pa.large_string()) for column in cells]
        return Block(arrays, [line for line, _ in records])

    def read_layout(self) -> None:
        top = itertools.islice(self.records(), SAMPLE_ROWS)
        sample = [[cell[:1000] for cell in row[:MAX_COLUMNS]] for _, row in top]
        texts, is_told = self.options.texts_in_a_row, self.options.header is not None
        if self.delimiter != "\n" and any(_MARKDOWN.match("|".join(row)) for row in sample[:2]):
            raise self.error("this is a Markdown code fence or table; remove the ``` or --- lines")
        first = layout.header_rows(sample, self.options)
        if first is None:
            reason = f"the first row, {[cell[:30] for cell in sample[0]]}, may be names or data"
            raise self.error(f"{reason}; say which with --header or --no-header")
        self._first_row, self.has_header = first, first > 0
        names, sample = sample[first - 1] if first else [], sample[first:]
        has_second = names and sample and layout.words_above_numbers(sample[0], sample[1:], texts)
        if has_second and not is_told:
            reason = f"the row {[cell[:30] for cell in sample[0]]} looks like a second header"
            raise self.error(f"{reason}; remove it, or pass --header to read it as data")

        widths = sorted(len(row) for row in sample if len(row) > 1) or [min(len(sample), 1)]
        width = len(names) or statistics.mode(widths)
        self.number_like = layout.number_columns(sample, width, texts)
        filled = [at for at in range(width) if width <= texts or layout.filled_cells(sample, at)]
        self.text_like = sorted(set(filled) - set(self.number_like))

        # Some programs end every row with the delimiter. A split sentence leaves a space after one.
        if len(sample) > 1 and all(row[width:] == [""] for row in sample):
            width += not any(cell.startswith(" ") for row in sample for cell in row)

        # A pass over the whole file finds a broken row before any is scored.
        self.row_count, widest = 0, width
        for count, (line, row) in self.records_to_check(width, names):
            if count <= first:
                continue
            if any(row):  # spreadsheets save empty rows after the last real one
                self.row_count = count - first
            if len(row) > MAX_COLUMNS:
                raise self.error(f"a row has over {MAX_COLUMNS:,} cells", line)
            if len(row) != width:
                self.check_width(row, width, line)
                widest = max(widest, len(row))
            elif row == names and width > 1 and not is_told:
                raise self.error("the header is repeated; pass --header to read it as data", line)
        names += [f"column{column + 1}" for column in range(len(names), widest)]
        self.schema = pa.schema([(name, pa.large_string()) for name in names])
