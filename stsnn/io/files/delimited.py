"""TSV and CSV. Every cell is read as text, so `007` and `NA` come back unchanged."""

import csv
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import pyarrow as pa

from stsnn.io.files import layout
from stsnn.io.files.source import BLOCK_ROWS, Block, ReadOptions, Source

_SAMPLE_ROWS = 200


class DelimitedFile(Source):
    """CSV follows the usual quoting. TSV has none, so a stray quote swallows nothing."""

    def __init__(self, path: Path, name: str, options: ReadOptions) -> None:
        super().__init__(path, name, options)
        csv.field_size_limit(2**31 - 1)  # an over-long text is refused later, by row
        with self.open_text(newline="") as file:
            lines = list(itertools.islice(file, _SAMPLE_ROWS))
        self.delimiter = "\t" if name.lower().endswith(".tsv") else layout.find_delimiter(lines)
        # Where lines end in \n, a lone \r is white space, as pasting Windows files together leaves.
        is_lf = self.delimiter == "\t" and any(line.endswith("\n") for line in lines)
        self._newline = "\n" if is_lf else ""

        sample = [row for _, row in itertools.islice(self._records(), _SAMPLE_ROWS)]
        header = layout.find_header(sample, options)
        if header is None and options.header is None and layout.may_be_header(sample):
            cells = [cell[:30] for cell in sample[0]]
            raise self.error(
                f"the first row, {cells}, may be column names or a pair; "
                "say which with --header or --no-header"
            )
        self.has_header = header is not None
        self._first_row = 0 if header is None else header + 1
        names = [] if header is None else sample[header]
        sample = sample[self._first_row :]

        width = len(names) or layout.usual_width(sample)
        self.number_like = layout.number_columns(sample, width)
        self.text_like = [
            column
            for column in range(width)
            if column not in self.number_like
            and (width <= 2 or layout.filled_cells(sample, column))
        ]
        self.row_count, widest = self._survey(width)
        names += [f"column{column + 1}" for column in range(len(names), widest)]
        self.schema = pa.schema([(name, pa.large_string()) for name in names])

    def blocks(self, columns: Sequence[int]) -> Iterator[Block]:
        records = itertools.islice(
            self._records(), self._first_row, self._first_row + self.row_count
        )
        while block := list(itertools.islice(records, BLOCK_ROWS)):
            cells = (
                [row[column] if column < len(row) else None for _, row in block]
                for column in columns
            )
            arrays = [pa.array(column, pa.large_string()) for column in cells]
            yield Block(arrays, [line for line, _ in block])

    def _survey(self, width: int) -> tuple[int, int]:
        """The number of rows and the most cells in one. Finds a broken row before any is scored."""
        count, widest = 0, width
        for number, (line, row) in enumerate(
            itertools.islice(self._records(), self._first_row, None)
        ):
            if any(row):  # spreadsheets save empty rows after the last real one
                count = number + 1
            if len(row) > width:
                self._check_extra_cells(row, width, line)
                widest = max(widest, len(row))
        return count, widest

    def _check_extra_cells(self, row: list[str], width: int, line: int) -> None:
        if self.delimiter != "\t":
            if any(row[width:]):
                reason = f"put quotes round a text that holds {self.delimiter!r}"
                raise self.error(f"{len(row)} cells where {width} are expected; {reason}", line)
        elif any(
            first.startswith('"') and second.endswith('"') and first.count('"') % 2 == 1
            for first, second in itertools.pairwise(row)
        ):
            raise self.error("a quoted text holds a tab, but TSV has no quoting; save as CSV", line)

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """Each row with its first line's number. Blank lines are not rows."""
        with self.open_text(self._newline) as file:
            if self.delimiter == "\t":
                for line, text in enumerate(file, 1):
                    if "\t" in text or text.strip():
                        yield line, text.rstrip("\r\n").split("\t")
                return
            reader = csv.reader(file, delimiter=self.delimiter, strict=True)
            line = 1
            try:
                for row in reader:
                    if len(row) > 1 or (row and row[0].strip()):
                        yield line, row
                    line = reader.line_num + 1
            except csv.Error as error:
                reason = f"a quote is not closed, or not doubled inside a quoted cell ({error})"
                raise self.error(reason, line) from error
