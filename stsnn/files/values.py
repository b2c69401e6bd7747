"""Cells as Python values and as text, with the digits that they were given."""

import decimal
import json
import math
from collections.abc import Callable
from typing import Any

import pyarrow as pa

_ENCODER = json.JSONEncoder(ensure_ascii=False)


class JsonFloat(float):
    """A JSON number with a point or an exponent, which is written again as it was read."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text

    def is_rounded(self) -> bool:
        if repr(self) == self.text or not (digits := _digits(self.text)):
            return False
        return _digits(f"{self:.{len(digits) - 1}e}") != digits


def _digits(number: str) -> str:
    return number.lower().partition("e")[0].replace(".", "").strip("-0")


DECODER = json.JSONDecoder(
    parse_float=JsonFloat, parse_constant=lambda name: None if name == "NaN" else float(name)
)


def as_json(value: Any) -> str:
    """JSON has no NaN or infinity, so they are null. Other types that it lacks are strings."""
    if isinstance(value, dict):
        members = zip(map(as_json, value), map(as_json, value.values()), strict=True)
        return f"{{{', '.join(map(': '.join, members))}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(as_json, value))}]"
    if isinstance(value, JsonFloat):
        return value.text
    if isinstance(value, float):
        return repr(value) if math.isfinite(value) else "null"
    return _ENCODER.encode(value if value is None or isinstance(value, int) else as_cell(value))


def as_cell(value: Any) -> str:
    if value is None or type(value) is str:
        return value or ""
    if isinstance(value, bool | dict | list | JsonFloat):
        return as_json(value)
    return f"{value:f}" if isinstance(value, decimal.Decimal) else str(value)


def python_values(column: pa.Array) -> list[Any]:
    """A float32 keeps its shortest digits, and a time that Python cannot hold is text."""
    kind = column.type
    for stage in (pa.string(), pa.float64()):
        column = column.cast(with_leaves(kind, lambda x: x == pa.float32(), stage))
    try:
        return list(column.to_pylist())
    except (OverflowError, ValueError):  # a year after 9999, say, or nanoseconds
        texts = column.cast(with_leaves(column.type, pa.types.is_temporal, pa.string()))
        return list(map(_value_or_text, column, texts))


def _value_or_text(value: pa.Scalar, text: pa.Scalar) -> Any:
    try:
        return value.as_py()
    except (OverflowError, ValueError):
        return text.as_py()


def with_leaves(
    kind: pa.DataType, is_chosen: Callable[[pa.DataType], bool], leaf: pa.DataType
) -> pa.DataType:
    """The type with `leaf` in place of each chosen type, at any depth."""
    if is_chosen(kind):
        return leaf
    fields = list(map(kind.field, range(kind.num_fields)))
    changed = [field.with_type(with_leaves(field.type, is_chosen, leaf)) for field in fields]
    if changed == fields:
        return kind
    if pa.types.is_struct(kind):
        return pa.struct(changed)
    if pa.types.is_map(kind):
        return pa.map_(*changed[0].type)
    if pa.types.is_fixed_size_list(kind):
        return pa.list_(changed[0], kind.list_size)
    if pa.types.is_large_list(kind):
        return pa.large_list(changed[0])
    return pa.list_(changed[0]) if pa.types.is_list(kind) else kind
