"""TSV, CSV, and plain lines."""

import codecs
import collections
import csv
import dataclasses
import itertools
import re
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import cast

import numpy as np
import pyarrow as pa

from stsnn.errors import InputError
from stsnn.files.columns import has_usual_names, is_semeval_input
from stsnn.files.grid import SAMPLE_ROWS, GridFile, Record
from stsnn.files.runs import THE_REST, Run, find_runs
from stsnn.files.source import MAX_ROW, TOO_LONG, Block, ReadOptions, format_of, is_number
from stsnn.files.temporary import tracked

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
        if self.delimiter == "\n":
            self.options = dataclasses.replace(options, header=bool(options.header))
        # Where lines end in \n, a lone \r is white space, as pasting Windows files together leaves.
        self._newline = "\n" if self.delimiter == "\t" and "\n" in start else ""
        self.quoting = options.quoting or self._find_quoting()
        self.read_layout()

    def records(self) -> Iterator[Record]:
        return self._records(self.quoting)

    def records_to_check(self, width: int, names: list[str]) -> Iterator[tuple[int, Record]]:
        header, count = "".join(names).encode(), 0
        for part in self._parts(self.quoting):
            if not isinstance(part, Run):
                yield (count := count + 1), part
                continue
            sizes = part.sizes()
            chosen = sizes == len(header) + header.count(b'"') * part.has_doubled_quotes
            chosen[np.flatnonzero(sizes)[-1:]] = True
            for at in np.flatnonzero(chosen | (part.widths != width)).tolist():
                yield count + at + 1, (int(part.lines[at]), part.row(at))
            count += len(sizes)

    def blocks(self, columns: Sequence[int]) -> Iterator[Block]:
        """Cut by rows wherever the runs end, since a within-file score depends on its block."""
        size = self.rows_in_a_block(self.path.stat().st_size)
        held, start, left = [], self._first_row, self.row_count
        for piece in self._pieces(columns) if left else ():
            held.append(piece)
            if sum(map(len, held)) < start + min(size, left):
                continue
            arrays = [*map(pa.concat_arrays, zip(*(x.columns for x in held), strict=True))]
            places = [*itertools.chain.from_iterable(x.places for x in held)]
            while left and (stop := start + min(size, left)) <= len(places):
                yield Block([array[start:stop] for array in arrays], places[start:stop])
                start, left = stop, left - (stop - start)
            if not left:
                return
            held, start = [Block([array[start:] for array in arrays], places[start:])], 0
        if left:
            raise self.error("it became shorter while it was read")

    def _pieces(self, columns: Sequence[int]) -> Iterator[Block]:
        for kind, parts in itertools.groupby(self._parts(self.quoting), type):
            if kind is Run:
                for run in cast(Iterator[Run], parts):
                    yield Block(list(map(run.column, columns)), run.lines.tolist())
            else:
                yield from (self.block_of(records, columns) for records in self.batches(parts))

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
        counts = {mark: {line.count(mark) for line in lines} for mark in _DELIMITERS}
        even = [mark for mark, seen in counts.items() if len(seen) == 1 and 0 not in seen]
        # Where one column will do, a file not named as a table is lines unless it shows otherwise.
        columns = self.options.columns
        needs_one = self.options.texts_in_a_row == 1 and self.options.label is None
        may_be_lines = needs_one and suffix != ".csv" and columns in (None, ("1",))

        def splits_header(mark: str, line: str) -> bool:
            is_punctuation = may_be_lines and f"{mark} " in line and mark not in even
            is_split = mark in line and not is_punctuation
            return is_split and has_usual_names(line.split(mark), self.options)

        def in_most_lines(pattern: str) -> bool:
            return 2 * sum(bool(re.search(pattern, line)) for line in lines) > len(lines)

        found = [mark for mark in _DELIMITERS if any(splits_header(mark, x) for x in lines[:10])]
        if not found:
            found = [mark for mark, pattern in _DELIMITERS.items() if in_most_lines(pattern)]
            if may_be_lines and suffix == ".txt" and not columns:
                found = [mark for mark in found if mark == "\t"]
        if may_be_lines and not found:
            return "\n"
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
        if not any(map(_has_opening_quote, self._parts("none"))):
            return "none"
        try:
            quoted = self._widths("csv")
        except InputError:
            return "none"
        is_one_column = self.options.texts_in_a_row == 1 and set(quoted) == {1}
        if is_one_column and not any(_has_needless_quotes(row) for _, row in self._records("none")):
            return "csv"  # as we write one column
        plain = self._widths("none")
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

    def _widths(self, quoting: str) -> collections.Counter[int]:
        widths: collections.Counter[int] = collections.Counter()
        for part in self._parts(quoting):
            if isinstance(part, Run):
                widths += collections.Counter(dict(enumerate(np.bincount(part.widths).tolist())))
            else:
                widths[len(part[1])] += 1
        return widths

    def _records(self, quoting: str) -> Iterator[Record]:
        return cast(Iterator[Record], self._parts(quoting, with_runs=False))

    def _parts(self, quoting: str, with_runs: bool = True) -> Iterator[Record | Run]:
        """Well-formed rows in runs, and the others one by one. Blank lines are not rows."""
        is_utf8 = codecs.lookup(self.options.encoding).name in ("utf-8", "utf-8-sig")
        with_runs &= is_utf8 and self.delimiter in _DELIMITERS
        runs = self._runs(quoting) if with_runs else [THE_REST]
        lines = enumerate(self.lines(self._newline), 1)
        read, done = 0, self._first_line - 1  # `lines` catches up only if it is needed again
        for first, last, run in runs:
            if run and first == done + 1:
                yield run
                done = last
            for line, text in itertools.islice(lines, done - read, None) if done < last else ():
                more = 0
                if quoting == "csv" and '"' in text:
                    row, more = self._quoted_row(line, text, lines)
                    yield line, row
                elif text.strip() or self.delimiter in text.rstrip("\r\n"):
                    yield line, text.rstrip("\r\n").split(self.delimiter)
                if (read := (done := line + more)) >= last:
                    break

    def _runs(self, quoting: str) -> Iterator[tuple[int, int, Run | None]]:
        with tracked(self.path, self.path.open("rb")) as file:
            yield from find_runs(file, self.delimiter, quoting)

    def _quoted_row(
        self, line: int, text: str, rest: Iterator[tuple[int, str]]
    ) -> tuple[list[str], int]:
        """Its cells, and how many lines it took from `rest`."""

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
                reader = csv.reader(texts(), delimiter=self.delimiter, strict=True)
                return next(reader), reader.line_num - 1
            except csv.Error as error:
                advice = "if quotes are text, pass --quoting none"
                raise self.error(f"a quote is not closed or not doubled; {advice}", line) from error
            finally:
                csv.field_size_limit(limit)


def _has_opening_quote(part: Record | Run) -> bool:
    return part.has_opening_quote() if isinstance(part, Run) else any(x[:1] == '"' for x in part[1])


def _has_needless_quotes(row: list[str]) -> bool:
    """Whether an unquoted reading's row is one cell in quotes that would be read well without."""
    enclosed = re.fullmatch(r'"([^"\t\r]*)"', "\t".join(row))
    return bool(enclosed and enclosed[1].strip())
