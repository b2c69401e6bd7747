"""An index's texts and ids. A row's number is its `corpus_id`, which no later text takes."""

import json
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np
import pyarrow as pa

from stsnn.errors import InputError, RowError
from stsnn.runtime.engine import Rows
from stsnn.runtime.pairs import text_buffers
from stsnn.search.growing import Growing
from stsnn.storage.arrays import Arrays

Id = str | int


def as_ids(ids: Any) -> list[Id]:
    if not isinstance(ids, Iterable) or isinstance(ids, str | bytes | Mapping):
        raise InputError(f"expected a sequence of ids, not {type(ids).__name__}")
    found = ids.to_pylist() if hasattr(ids, "to_pylist") else list(ids)
    found = [each.item() if isinstance(each, np.generic) else each for each in found]
    for row, each in enumerate(found):
        if isinstance(each, bool) or not isinstance(each, str | int):
            raise RowError(row, f"an id is a string or an integer, not {each!r}")
    return found


class IndexRows:
    def __init__(self, arrays: Arrays | None = None) -> None:
        arrays = arrays or {
            "text_bytes": np.empty(0, np.uint8),
            "text_offsets": np.zeros(1, np.int64),
            "is_present": np.empty(0, bool),
            "ids": np.frombuffer(b"[[], []]", np.uint8),
        }
        self._bytes, self._offsets = Growing(arrays["text_bytes"]), Growing(arrays["text_offsets"])
        self._is_present = Growing(arrays["is_present"])
        # Only the ids that were given. Any other row's id is its number.
        self._ids: dict[int, Id] = dict(zip(*json.loads(arrays["ids"].tobytes()), strict=True))
        self._rows = {given: row for row, given in self._ids.items()}
        self.present = int(self.is_present.sum())
        self._view()

    def __len__(self) -> int:
        """With the removed rows."""
        return len(self.is_present)

    @property
    def is_present(self) -> np.typing.NDArray[np.bool_]:
        return self._is_present.values

    def id_of(self, row: int) -> Id:
        return self._ids.get(row, row)

    def rows_of(self, ids: Any) -> Rows:
        rows = set()
        for wanted in as_ids(ids):
            if (row := self._row_of(wanted)) is None:
                raise InputError(f"the index has no id {wanted!r}; nothing was removed")
            rows.add(row)
        return np.array(sorted(rows), np.intp)

    def new_ids(self, ids: Any, count: int) -> list[Id] | None:
        """Checks the ids of `count` texts that are to be added."""
        if ids is None:
            for row in range(len(self), len(self) + count) if self._rows else ():
                if row in self._rows:
                    raise RowError(row - len(self), f"its position, {row}, is another text's id")
            return None
        if isinstance(ids, Set):
            raise InputError("the ids must be in the order of the texts, which a set lacks")
        if len(new := as_ids(ids)) != count:
            raise InputError(f"there are {count} texts but {len(new)} ids")
        first: dict[Id, int] = {}
        for row, each in enumerate(new):
            if first.setdefault(each, row) != row:
                raise RowError(row, f"the id {each!r} repeats that of row {first[each]}")
            if self._row_of(each) is not None:
                raise RowError(row, f"the index has the id {each!r} already; remove it first")
        return new

    def add(self, texts: pa.LargeStringArray, ids: list[Id] | None) -> None:
        for row, given in enumerate(ids or (), len(self)):
            self._ids[row], self._rows[given] = given, row
        content, offsets = text_buffers(texts)
        self._offsets.append(offsets[1:] + len(self._bytes.values))
        self._bytes.append(content)
        self._is_present.append(np.ones(len(texts), bool))
        self.present += len(texts)
        self._view()

    def remove(self, rows: Rows) -> None:
        self._is_present.writable()[rows] = False
        self.present -= len(rows)
        for row in rows.tolist():
            if row in self._ids:
                del self._rows[self._ids.pop(row)]

    def arrays(self) -> Arrays:
        """Without the removed rows' texts."""
        sizes, content = np.diff(self._offsets.values), self._bytes.values
        ids = json.dumps([list(self._ids), list(self._ids.values())]).encode()
        return {
            "text_bytes": content[self.is_present.repeat(sizes)],
            "text_offsets": np.append(0, (sizes * self.is_present).cumsum()),
            "is_present": self.is_present,
            "ids": np.frombuffer(ids, np.uint8),
        }

    def _row_of(self, wanted: Id) -> int | None:
        if wanted in self._rows or isinstance(wanted, str):
            return self._rows.get(wanted)
        is_own = 0 <= wanted < len(self) and self.is_present[wanted] and wanted not in self._ids
        return wanted if is_own else None

    def _view(self) -> None:
        buffers = map(pa.py_buffer, (self._offsets.values, self._bytes.values))
        self.texts = pa.LargeStringArray.from_buffers(len(self), *buffers)
