"""JSON Lines: an object a line."""

import itertools
import json
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from stsnn.files.source import Block, InputFile, ReadOptions


class JsonLinesFile(InputFile):
    """A key whose values have no one Arrow type is read as text, with non-strings as their JSON."""

    def __init__(self, path: Path, name: str, options: ReadOptions) -> None:
        super().__init__(path, name, options)
        types: dict[str, set[type]] = {}
        self.row_count = 0
        for _, _, record in self._records():
            self.row_count += 1
            for key, value in record.items():
                seen = types.setdefault(key, set())
                if not _is_null(value):
                    is_huge = type(value) is int and abs(value) >= 2**53  # a float would round it
                    seen.add(object if is_huge else type(value))
        self.schema = pa.schema([(key, _arrow_type(seen)) for key, seen in types.items()])
        self.text_like = [n for n, seen in enumerate(types.values()) if str in seen or not seen]
        self.number_like = [
            n for n, seen in enumerate(types.values()) if seen and seen <= {int, float}
        ]

    def blocks(self, columns: Sequence[int]) -> Iterator[Block]:
        records = self._records()
        count = self.rows_in_a_block(self.path.stat().st_size)
        while block := list(itertools.islice(records, count)):
            lines, texts, objects = zip(*block, strict=True)
            arrays = [self._column(self.schema[column], objects, lines) for column in columns]
            yield Block(arrays, lines, list(texts))

    def _column(
        self, field: pa.Field, objects: Sequence[dict[str, Any]], lines: Sequence[int]
    ) -> pa.Array:
        key = field.name
        values = [record.get(key) for record in objects]
        if field.type == pa.large_string():
            values = [value if type(value) is str else _as_text(value) for value in values]
        try:
            return pa.array(values, field.type, from_pandas=True)
        except UnicodeEncodeError as error:
            line = lines[values.index(error.object)]
            raise self.error(f"{key!r} holds a lone surrogate", line) from error

    def _records(self) -> Iterator[tuple[int, str, dict[str, Any]]]:
        with self.open_text(newline="") as file:
            for line, text in enumerate(map(str.strip, file), 1):
                if not text:
                    continue
                try:
                    record = json.loads(text)
                except (ValueError, RecursionError) as error:
                    reason = getattr(error, "msg", error)
                    raise self.error(f"not one JSON object a line ({reason})", line) from error
                if not isinstance(record, dict):
                    raise self.error('expected an object such as {"text1": …, "text2": …}', line)
                yield line, text, record


def _arrow_type(seen: set[type]) -> pa.DataType:
    if seen == {bool}:
        return pa.bool_()
    if seen == {int}:
        return pa.int64()
    return pa.float64() if seen and seen <= {int, float} else pa.large_string()


def _is_null(value: Any) -> bool:
    return value is None or (type(value) is float and math.isnan(value))


def _as_text(value: Any) -> str | None:
    return None if _is_null(value) else json.dumps(value, ensure_ascii=False)
