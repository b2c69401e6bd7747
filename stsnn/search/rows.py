"""An index's texts and ids, by row.

A text's `corpus_id` counts the texts that were added before it. That is also its row's number,
until compaction drops the removed rows.
"""

import copy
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
    """A change gives a new object, and leaves this one's answers as they were."""

    def __init__(self, arrays: Arrays | None = None) -> None:
        arrays = arrays or {
            "text_bytes": np.empty(0, np.uint8),
            "text_offsets": np.zeros(1, np.int64),
            "is_present": np.empty(0, bool),
            "ids": np.frombuffer(b"[[], []]", np.uint8),
        }
        self._bytes, self._offsets = Growing(arrays["text_bytes"]), Growing(arrays["text_offsets"])
        self._is_present = Growing(arrays["is_present"])
        # Of the rows that the last compaction kept, and of the next. Later rows' rise by 1.
        self._corpus_ids: Rows = arrays.get("corpus_ids", np.zeros(1, np.int64))
        self._compacted = len(self._corpus_ids) - 1
        self._dropped = int(self._corpus_ids[-1]) - self._compacted
        # Only the ids that were given. Any other row's id is its `corpus_id`. Versions share both
        # dicts, so an entry counts only while its row is present.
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
        return self._ids[row] if row in self._ids else self.corpus_id(row)

    def corpus_id(self, row: int) -> int:
        """Also of a row that is yet to be added."""
        return row + self._dropped if row >= self._compacted else int(self._corpus_ids[row])

    def buffers(self) -> tuple[np.typing.NDArray[np.uint8], Rows]:
        """All the texts' bytes, and their offsets."""
        return self._bytes.values, self._offsets.values

    def sizes(self, rows: Rows) -> Rows:
        """In bytes."""
        return np.asarray(self._offsets.values[rows + 1] - self._offsets.values[rows])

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
            start = self.corpus_id(len(self))
            for own in range(start, start + count) if self._rows else ():
                if self._row_of(own) is not None:
                    raise RowError(own - start, f"its position, {own}, is another text's id")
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

    def added(self, texts: pa.LargeStringArray, ids: list[Id] | None) -> "IndexRows":
        while self._ids and next(reversed(self._ids)) >= len(self):  # from an add that failed
            self._ids.popitem()
        for row, given in enumerate(ids or (), len(self)):
            self._ids[row], self._rows[given] = given, row
        new, (content, offsets) = copy.copy(self), text_buffers(texts)
        new._offsets = self._offsets.appended(offsets[1:] + len(self._bytes.values))
        new._bytes = self._bytes.appended(content)
        new._is_present = self._is_present.appended(np.ones(len(texts), bool))
        new.present += len(texts)
        new._view()
        return new

    def without(self, rows: Rows) -> "IndexRows":
        new = copy.copy(self)
        new._is_present = self._is_present.with_value(rows, False)
        new.present -= len(rows)
        return new

    def compacted(self) -> "IndexRows":
        """With only the present rows, numbered anew."""
        rows, arrays = np.flatnonzero(self.is_present), self.arrays()
        named, ids = json.loads(arrays["ids"].tobytes())
        listed = json.dumps([rows.searchsorted(named).tolist(), ids]).encode()
        ends = np.append(rows, len(self))
        return IndexRows(
            {
                "text_bytes": arrays["text_bytes"],
                "text_offsets": arrays["text_offsets"][ends],
                "is_present": np.ones(len(rows), bool),
                "ids": np.frombuffer(listed, np.uint8),
                "corpus_ids": np.fromiter(map(self.corpus_id, ends.tolist()), np.int64),
            }
        )

    def arrays(self) -> Arrays:
        """Without the removed rows' texts and ids."""
        sizes, content = np.diff(self._offsets.values), self._bytes.values
        is_present = self.is_present.tolist() if self._ids else []
        named = [row for row in self._ids if row < len(is_present) and is_present[row]]
        ids = json.dumps([named, [self._ids[row] for row in named]]).encode()
        return {
            "text_bytes": content[self.is_present.repeat(sizes)],
            "text_offsets": np.append(0, (sizes * self.is_present).cumsum()),
            "is_present": self.is_present,
            "ids": np.frombuffer(ids, np.uint8),
            **({"corpus_ids": self._corpus_ids} if self._dropped else {}),
        }

    def _row_of(self, wanted: Id) -> int | None:
        for row in (self._rows.get(wanted), self._row_at(wanted)):
            if row is not None and self._has(row) and self.id_of(row) == wanted:
                return row
        return None

    def _row_at(self, corpus_id: Id) -> int | None:
        """The only row that may have this `corpus_id`."""
        if isinstance(corpus_id, str) or corpus_id < 0:
            return None
        if corpus_id >= self._compacted + self._dropped:
            return corpus_id - self._dropped
        return int(self._corpus_ids.searchsorted(corpus_id))

    def _has(self, row: int) -> bool:
        return 0 <= row < len(self) and bool(self.is_present[row])

    def _view(self) -> None:
        buffers = map(pa.py_buffer, (self._offsets.values, self._bytes.values))
        self.texts = pa.LargeStringArray.from_buffers(len(self), *buffers)
