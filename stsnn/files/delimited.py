"""TSV, CSV, and plain lines."""

import collections
import csv
import itertools
import re
import threading
from collections.abc import Iterator
from pathlib import Path

from stsnn.errors import InputError
from stsnn.files.columns import has_usual_names, is_semeval_input
from stsnn.files.grid import SAMPLE_ROWS, GridFile, Record
from stsnn.files.source import MAX_ROW, TOO_LONG, ReadOptions, format_of, is_number

_LIMIT_LOCK = threading.Lock()  # or one thread could restore the limit that another has raised
_QUOTED_CELL = re.compile(r'(?<![^,;|\t\r\n])"[^"]*(""[^"]*)*"(?![^,;|\t\r\n])')
# Each delimiter, where it is not the punctuation of a sentence or of a number.
_DELIMITERS = {",": r"(?<=[.!?]),|(?<!\d),(?! )|,(?![ \d])", ";": ";(?! )", "\t": "\t", "|": r"\|"}


class DelimitedFile(GridFile):
    """With a line break as the delimiter, a line is one text."""

    def __init__(self, path: Path, name: str, options: ReadOptions) -> None:
        super().__init__(path, name, options)
        top = itertools.islice(self.lines(""), SAMPLE_ROWS)
        start = "".join(line[:1000] + line[1000:][-1000:] for line in top)  # a long line's two ends
        declared = re.match(r'"?sep=(.)"?[,;]*[\r\n]', start)  # Excel's convention
        self._first_line = 2 if declared else 1
        given = options.delimiter or (declared and declared[1])
        self.delimiter = given or self._find_delimiter(start)
        # Where lines end in \n, a lone \r is white space, as pasting Windows files together leaves.
        self._newline = "\n" if self.delimiter == "\t" and "\n" in start else ""
        self.quoting = options.quoting or self._find_quoting()
        self.read_layout()

    def records(self) -> Iterator[Record]:
        return self._records(self.quoting)

    def check_width(self, row: list[str], width: int, line: int) -> None:
        reason = f"{len(row)} cells where {width} are expected"
        if self.delimiter != "\t" or self.quoting == "csv":
            if any(row[width:]) or (len(row) > width and any(row) and self.delimiter != "\t"):
                advice = f"put quotes round a text that holds {self.delimiter!r}"
                raise self.error(f"{reason}; {advice}, or name another --delimiter", line)
        elif not self.options.quoting:
            is_cut = len(row) < width and row[0].endswith('"')  # the rest of a quoted cell?
            is_split = len(row) > width and re.search(r'(^|\t)"[^"\t]*\t[^"\t]*"', "\t".join(row))
            if is_cut or is_split or (self.has_header and any(row[width:])):
                raise self.error(f"{reason}; mend the row, or pass --quoting csv or none", line)

    def _find_delimiter(self, start: str) -> str:
        """The delimiter that splits a usual header, or else the only one that splits most rows."""
        suffix = format_of(Path(self.name))
        if suffix == ".tsv" or is_semeval_input(self.name):
            return "\t"
        bare = _QUOTED_CELL.sub(lambda cell: re.sub(r"[,;|\t\r\n]", "", cell[0]), start)
        lines = re.findall("[^\r\n]+", bare)
        found = [
            mark
            for mark in _DELIMITERS
            if any(mark in x and has_usual_names(x.split(mark), self.options) for x in lines[:10])
        ]

        def in_most_lines(pattern: str) -> bool:
            return 2 * sum(bool(re.search(pattern, line)) for line in lines) > len(lines)

        found = found or [mark for mark, pattern in _DELIMITERS.items() if in_most_lines(pattern)]
        counts = {mark: {line.count(mark) for line in lines} for mark in _DELIMITERS}
        even = [mark for mark, seen in counts.items() if len(seen) == 1 and 0 not in seen]
        rivals = even if found and "\t" not in found else []  # STS-B's tabs are uneven
        found = [mark for mark in found if mark in even] or found + rivals
        if not found and (suffix != ".csv" or has_usual_names(lines[:1], self.options)):
            return "\t" if "," in bare else ","  # one column
        if len(found) > 1 or (not found and in_most_lines(";")):
            raise self.error("it is not clear what separates the columns; say with --delimiter")
        return found[0] if found else ","

    def _find_quoting(self) -> str:
        """pandas and Excel quote a TSV's cells as a CSV's; in STS's files, a quote is text."""
        if self.delimiter != "\t":
            return "none" if self.delimiter == "\n" else "csv"
        if not any('\t"' in f"\t{line}" for line in self.lines(self._newline)):
            return "none"
        try:
            quoted = collections.Counter(len(row) for _, row in self._records("csv"))
        except InputError:
            return "none"
        plain = collections.Counter(len(row) for _, row in self._records("none"))
        if plain != quoted:  # there are tabs or line breaks between quotes
            if (len(plain) == 1) == (len(quoted) == 1):
                raise self.error("quotes may be text or enclose cells; pass --quoting csv or none")
            return "csv" if len(quoted) == 1 else "none"
        as_excel = all_quoted = True
        for cell in (cell for _, row in self._records("none") for cell in row):
            is_quoted = cell.startswith('"')
            if is_quoted and '"' in cell[1:-1]:
                return "csv"
            as_excel &= "," in cell if is_quoted else not ("," in cell or '"' in cell)
            all_quoted = all_quoted and (is_quoted or cell in ("", "NA") or is_number(cell))
        return "csv" if as_excel or all_quoted else "none"

    def _records(self, quoting: str) -> Iterator[Record]:
        """Blank lines are not rows."""
        lines = enumerate(self.lines(self._newline), 1)
        for line, text in itertools.islice(lines, self._first_line - 1, None):
            if quoting == "csv" and '"' in text:
                yield line, self._quoted_row(line, text, lines)
            elif text.strip() or self.delimiter in text.rstrip("\r\n"):
                yield line, text.rstrip("\r\n").split(self.delimiter)

    def _quoted_row(self, line: int, text: str, rest: Iterator[tuple[int, str]]) -> list[str]:
        def texts() -> Iterator[str]:
            yield text
            size = len(text)
            for _, more in rest:
                if (size := size + len(more)) > MAX_ROW:
                    raise self.error(f"{TOO_LONG}, or a quote is not closed", line)
                yield more

        with _LIMIT_LOCK:  # the limit belongs to the whole process, so it is raised for one row
            limit = csv.field_size_limit(MAX_ROW)
            try:
                return next(csv.reader(texts(), delimiter=self.delimiter, strict=True))
            except csv.Error as error:
                advice = "if quotes are text, pass --quoting none"
                raise self.error(f"a quote is not closed or not doubled; {advice}", line) from error
            finally:
                csv.field_size_limit(limit)
