"""TSV, CSV, and plain lines."""

import csv
import dataclasses
import itertools
from collections.abc import Iterator
from pathlib import Path

from stsnn.files import layout
from stsnn.files.csv_rows import CsvRows
from stsnn.files.gold import is_semeval_input
from stsnn.files.grid import SAMPLE_ROWS, GridFile, Record
from stsnn.files.source import ReadOptions, format_of


class DelimitedFile(GridFile):
    """CSV follows the usual quoting. TSV has none, so a stray quote swallows nothing."""

    def __init__(self, path: Path, name: str, options: ReadOptions) -> None:
        super().__init__(path, name, options)
        with self.open_text(newline="") as file:
            lines = list(itertools.islice(file, SAMPLE_ROWS))
        is_tsv = format_of(Path(name)) == ".tsv" or is_semeval_input(name)
        self.delimiter = "\t" if is_tsv else layout.find_delimiter(lines)
        # Where lines end in \n, a lone \r is white space, as pasting Windows files together leaves.
        is_lf = self.delimiter == "\t" and any(line.endswith("\n") for line in lines)
        self._newline = "\n" if is_lf else ""
        self.read_layout()

    def check_extra_cells(self, row: list[str], width: int, line: int) -> None:
        if self.delimiter != "\t":
            if any(row[width:]):
                reason = f"put quotes round a text that holds {self.delimiter!r}"
                raise self.error(f"{len(row)} cells where {width} are expected; {reason}", line)
        elif any(
            first.startswith('"') and second.endswith('"') and first.count('"') % 2 == 1
            for first, second in itertools.pairwise(row)
        ):
            raise self.error("a quoted text holds a tab, but TSV has no quoting; save as CSV", line)

    def records(self) -> Iterator[Record]:
        """Blank lines are not rows."""
        with self.open_text(self._newline) as file:
            if self.delimiter == "\t":
                for line, text in enumerate(file, 1):
                    if "\t" in text or text.strip():
                        yield line, text.rstrip("\r\n").split("\t")
                return
            reader = CsvRows(file, self.delimiter, strict=True)
            line = 1
            try:
                for row in reader:
                    if len(row) > 1 or (row and row[0].strip()):
                        yield line, row
                    line = reader.lines_read + 1
            except csv.Error as error:
                reason = f"a quote is not closed, or not doubled inside a quoted cell ({error})"
                raise self.error(reason, line) from error


class LinesFile(GridFile):
    """A text a line, with no header unless one is asked for. Blank lines are not rows."""

    def __init__(self, path: Path, name: str, options: ReadOptions) -> None:
        super().__init__(path, name, dataclasses.replace(options, header=bool(options.header)))
        self.read_layout()

    def records(self) -> Iterator[Record]:
        with self.open_text(newline="") as file:
            for line, text in enumerate(file, 1):
                if text.strip():
                    yield line, [text.rstrip("\r\n")]
