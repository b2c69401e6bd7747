"""JSON objects, one after another or in an array."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from stsnn.files.columns import has_usual_names
from stsnn.files.source import MAX_ROW, TOO_LONG, Block, InputFile, ReadOptions
from stsnn.files.values import DECODER, JsonFloat, as_json

_GAP = re.compile(r"[\s,]*")
_LINE_BREAK = re.compile(r"\n\s*")  # JSON has none inside a string
_SURROGATE = re.compile("[\ud800-\udfff]")
_NUMBERS = {(int,): pa.int64(), (float,): pa.float64(), (float, int): pa.float64()}
_TYPES = {(bool,): pa.bool_(), **_NUMBERS}
_ADVICE = 'write an object for each row, as pandas does with orient="records"'


class JsonFile(InputFile):
    """A key whose values have no one Arrow type is read as text, with non-strings as their JSON."""

    def __init__(self, path: Path, name: str, options: ReadOptions) -> None:
        super().__init__(path, name, options)
        types: dict[str, set[type]] = {}
        self.row_count = 0
        for place, _, record in self._records():
            self.row_count += 1
            for key, value in record.items():
                if key not in types and _SURROGATE.search(key):
                    raise self.error(f"the key {key!r} holds a lone surrogate", place)
                seen = types.setdefault(key, set())
                if value is not None:
                    seen.add(_type_of(value))
        kinds = {key: tuple(sorted(seen, key=str)) for key, seen in types.items()}
        self.schema = pa.schema({key: _TYPES.get(kinds[key], pa.large_string()) for key in kinds})
        self.nested = [at for at, seen in enumerate(types.values()) if seen & {dict, list}]
        self.text_like = [at for at, seen in enumerate(types.values()) if str in seen or not seen]
        self.number_like = [at for at, kind in enumerate(kinds.values()) if kind in _NUMBERS]
        is_named = options.columns or has_usual_names(list(types), options)
        if self.row_count == 1 and self.nested and not (self.text_like and is_named):
            raise self.error(f"this is one object that holds others, or lists; {_ADVICE}")

    def blocks(self, columns: Sequence[int]) -> Iterator[Block]:
        for block in self.batches(self._records()):
            places, texts, objects = zip(*block, strict=True)
            arrays = []
            for field in map(self.schema.field, columns):
                values = [record.get(field.name) for record in objects]
                try:
                    if field.type == pa.large_string():
                        values = list(map(_as_text, values))
                    arrays.append(pa.array(values, field.type, from_pandas=True))
                except RecursionError as error:
                    raise self.error(f"{field.name!r} is nested too deeply") from error
                except UnicodeEncodeError as error:
                    place = places[values.index(error.object)]
                    raise self.error(f"{field.name!r} holds a lone surrogate", place) from error
            yield Block(arrays, places, [_LINE_BREAK.sub(" ", text) for text in texts])

    def _records(self) -> Iterator[tuple[int, str, dict[str, Any]]]:
        """Each object's place, text and value, read through a window that holds the longest row."""
        with self.open_text(None) as file:
            text = file.read(2 * MAX_ROW)
            is_array = bool(re.match(r"\s*\[\s*[]{]", text))
            self.place_word = "item" if is_array else "line"
            start, end, place = 0, text.index("[") + 1 if is_array else 0, int(not is_array)
            while gap := _GAP.match(text, end):
                place += 1 if is_array else text.count("\n", start, gap.end())
                start = gap.end()
                if start > MAX_ROW:
                    text, start = text[start:] + file.read(start), 0
                if text[start : start + 1] == "]" * is_array and not text[start + 1 :].strip():
                    return
                try:
                    record, end = DECODER.raw_decode(text, start)
                except (ValueError, RecursionError) as error:
                    reason = f"not one JSON object of at most {MAX_ROW:,} characters"
                    raise self.error(f"{reason} ({getattr(error, 'msg', error)})", place) from error
                if end - start > MAX_ROW:
                    raise self.error(TOO_LONG, place)
                if not isinstance(record, dict):
                    raise self.error(f"expected an object; {_ADVICE}", place)
                yield place, text[start:end], record


def _type_of(value: Any) -> type:
    """`object` for a number that a float would round, so that its column is text."""
    if type(value) is JsonFloat:
        return object if value.is_rounded() else float
    return object if type(value) is int and abs(value) >= 2**53 else type(value)


def _as_text(value: Any) -> str | None:
    return value if value is None or type(value) is str else as_json(value)
