"""Runs of well-formed rows, cut into cells on their raw bytes without a Python object for each."""

import dataclasses
import sys
from collections.abc import Iterator
from io import BufferedReader

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

RUN_BYTES = 2**19  # stays in cache through the passes over it
TOP_BYTES = 2**14  # left to the caller: it may hold a byte-order mark, and is all of a small file
THE_REST = (0, sys.maxsize, None)

_MOST_COLUMNS = 1000  # a call for each column of so few rows would be the slower way
_QUOTE, _RETURN, _NEWLINE = b'"\r\n'

Positions = NDArray[np.intp]


@dataclasses.dataclass(frozen=True)
class Run:
    data: NDArray[np.uint8]
    bounds: Positions  # (cells, 2): where each starts and stops, inside any quotes
    firsts: Positions  # (rows,): each row's first cell
    widths: Positions  # (rows,)
    lines: Positions  # (rows,)
    has_doubled_quotes: bool

    def row(self, at: int) -> list[str]:
        bounds = self.bounds[self.firsts[at] :][: self.widths[at]].tolist()
        cells = [self.data[start:stop].tobytes().decode() for start, stop in bounds]
        return [cell.replace('""', '"') for cell in cells] if self.has_doubled_quotes else cells

    def column(self, at: int) -> pa.LargeStringArray:
        """Null where a row is too short."""
        buffers = map(pa.py_buffer, (self.bounds, self.data))
        cells_and_gaps = pa.LargeStringArray.from_buffers(self.bounds.size - 1, *buffers)
        cells = cells_and_gaps.take(pa.array(2 * (self.firsts + at), mask=self.widths <= at))
        if not self.has_doubled_quotes:
            return cells
        import pyarrow.compute as pc

        return pc.replace_substring(cells, '""', '"')

    def sizes(self) -> Positions:
        """The bytes in each row's cells, as written."""
        return np.add.reduceat(self.bounds[:, 1] - self.bounds[:, 0], self.firsts)

    def has_opening_quote(self) -> bool:
        return bool((self.data[self.bounds[:, 0]] == _QUOTE).any())


def find_runs(
    file: BufferedReader, delimiter: str, quoting: str
) -> Iterator[tuple[int, int, Run | None]]:
    """Each stretch's first and last line, and its rows if all are well formed.

    From a very long line, a lone carriage return, a NUL or invalid UTF-8 on, all is `THE_REST`.
    """
    last = 0
    while chunk := file.read(RUN_BYTES if last else TOP_BYTES) + file.readline(2**20):
        chunk += b"" if file.peek(1) or chunk.endswith(b"\n") else b"\n"
        data = np.frombuffer(chunk, np.uint8)
        has_lone_return = b"\r" in chunk and (data[1:][data[:-1] == _RETURN] != _NEWLINE).any()
        if has_lone_return or data[-1] != _NEWLINE or b"\0" in chunk or not _is_utf8(chunk):
            yield THE_REST
            return
        is_newline = data == _NEWLINE
        first, last = last + 1, last + int(np.count_nonzero(is_newline))
        stops = np.flatnonzero(is_newline | (data == ord(delimiter)))
        quotes = np.flatnonzero(data == _QUOTE) if quoting == "csv" else stops[:0]
        is_ready = first > 1 and _are_paired(data, quotes, ord(delimiter))
        yield first, last, _cut(data, stops, quotes, first) if is_ready else None


def _is_utf8(chunk: bytes) -> bool:
    buffers = map(pa.py_buffer, (np.array([0, len(chunk)], np.int64), chunk))
    try:
        pa.LargeStringArray.from_buffers(1, *buffers).validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _are_paired(data: NDArray[np.uint8], quotes: Positions, delimiter: int) -> bool:
    """Whether each quote opens a cell, closes one, or is doubled inside one."""
    outside = np.concatenate([data[quotes[0::2] - 1], data[quotes[1::2] + 1]])
    return len(quotes) % 2 == 0 and set(outside.tobytes()) <= {delimiter, *b'"\r\n'}


def _cut(data: NDArray[np.uint8], stops: Positions, quotes: Positions, line: int) -> Run | None:
    """`stops` are the delimiters and line breaks. None if a line of one cell may be blank."""
    is_break = data[stops] == _NEWLINE
    lines_after = line + np.cumsum(is_break)
    if len(quotes):
        is_outside = np.searchsorted(quotes, stops) % 2 == 0
        stops, is_break, lines_after = (x[is_outside] for x in (stops, is_break, lines_after))
    starts, lasts = np.append(0, stops[:-1] + 1), np.flatnonzero(is_break)
    stops = stops - (data[stops - 1] == _RETURN)
    firsts, lines = np.append(0, lasts[:-1] + 1), np.append(line, lines_after[lasts[:-1]])
    is_row = stops[lasts] > starts[firsts]
    widths = (lasts + 1 - firsts)[is_row]
    if len(widths) == 0 or widths.min() == 1 or widths.max() > _MOST_COLUMNS:
        return None
    is_quoted = (data[starts] == _QUOTE) & (len(quotes) > 0)
    bounds = np.column_stack([starts + is_quoted, stops - is_quoted])
    has_doubled_quotes = len(quotes) > 2 * np.count_nonzero(is_quoted)
    return Run(data, bounds, firsts[is_row], widths, lines[is_row], bool(has_doubled_quotes))
