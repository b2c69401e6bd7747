"""Keys by which a row is found again after its file has been sorted, edited or converted."""

import hashlib
from collections import Counter
from collections.abc import Sequence

import pyarrow as pa

from stsnn.files.columns import plain
from stsnn.files.tables import Table

KEY_DIGITS = 20

_HALF = KEY_DIGITS // 2
_NO_HALF = "0" * _HALF


class RowKeys:
    """A key is two hashes, in hexadecimal. Review files hold keys, so these may never change.

    The first is of the whole row, and of how many copies of it come before. The second is of the
    compared cells, and finds a row whose other cells have changed. Where several rows have the
    same compared cells, it could find the wrong one, so they have none.
    """

    def __init__(self, table: Table, compared: Sequence[int]) -> None:
        names = list(map(plain, table.source.schema.names))
        columns = [_plain_cells(table.texts(at)) for at in range(len(names))]
        copies: Counter[str] = Counter()
        self._whole, self._compared = [], []
        for cells in zip(*columns, strict=True):
            content = _hash(sorted(f"{n}={x}" for n, x in zip(names, cells, strict=True) if x))
            self._whole.append(_hash([content, str(copies[content])]))
            self._compared.append(_hash(sorted(cells[at] for at in set(compared))))
            copies[content] += 1
        counts = Counter(self._compared)
        self._compared = [key if counts[key] == 1 else _NO_HALF for key in self._compared]
        self._by_whole = {key: row for row, key in enumerate(self._whole)}
        self._by_compared = {key: row for row, key in enumerate(self._compared) if key != _NO_HALF}

    def key_of(self, row: int) -> str:
        return self._whole[row] + self._compared[row]

    def row_of(self, key: str) -> int | None:
        return self._by_whole.get(key[:_HALF], self._by_compared.get(key[_HALF:]))


def _plain_cells(texts: pa.LargeStringArray) -> list[str]:
    """Without the spaces, and a number's outer zeros, which saving in a spreadsheet may change."""
    import pyarrow.compute as pc

    texts = pc.replace_substring_regex(pc.utf8_trim_whitespace(texts), r"\s+", " ")
    for pattern in (r"^0+(\d+)$", r"^(-?\d+)\.0+$", r"^(-?\d+\.\d*[1-9])0+$"):
        texts = pc.replace_substring_regex(texts, pattern, r"\1")
    return list(texts.to_pylist())


def _hash(parts: Sequence[str]) -> str:
    return hashlib.blake2b("\0".join(parts).encode(), digest_size=_HALF // 2).hexdigest()
