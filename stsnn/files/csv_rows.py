"""Python's CSV reader, without its limit on the size of a cell."""

import csv
import threading
from collections.abc import Iterable, Iterator

_LIMIT_LOCK = threading.Lock()  # or one thread could restore the limit that another has raised


class CsvRows(Iterator[list[str]]):
    """An over-long text is refused later, by row.

    The limit belongs to the whole process, so it is lifted only while a row is read.
    """

    def __init__(self, lines: Iterable[str], delimiter: str, strict: bool = False) -> None:
        self._reader = csv.reader(lines, delimiter=delimiter, strict=strict)

    @property
    def lines_read(self) -> int:
        return self._reader.line_num

    def __next__(self) -> list[str]:
        with _LIMIT_LOCK:
            limit = csv.field_size_limit(2**31 - 1)
            try:
                return next(self._reader)
            finally:
                csv.field_size_limit(limit)
