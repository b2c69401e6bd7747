"""Pairs in memory: from whatever the caller holds to Arrow columns."""

import bisect
import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.errors import InputError, RowError
from stsnn.runtime.chunks import MAX_TEXT_BYTES
from stsnn.runtime.extension import extension

_SIDES = ("first", "second")
_TEXT_TYPES = (pa.string(), pa.large_string(), pa.string_view(), pa.null())


@dataclasses.dataclass(frozen=True)
class Pairs:
    """Two equally long `large_string` columns. A null is a missing text."""

    left: pa.LargeStringArray
    right: pa.LargeStringArray

    def __len__(self) -> int:
        return len(self.left)

    @classmethod
    def join(cls, groups: Sequence["Pairs"]) -> "Pairs":
        return cls(
            pa.concat_arrays([pairs.left for pairs in groups]),
            pa.concat_arrays([pairs.right for pairs in groups]),
        )

    def take(self, rows: NDArray[np.intp]) -> "Pairs":
        if len(rows) and (np.diff(rows) == 1).all():  # a slice shares this object's memory
            run = slice(rows[0], rows[-1] + 1)
            return Pairs(self.left[run], self.right[run])
        return Pairs(self.left.take(rows), self.right.take(rows))

    def sizes(self) -> NDArray[np.int64]:
        """Each text's bytes: (2, rows)."""
        return np.stack([text_sizes(side) for side in (self.left, self.right)])

    def content(self) -> Iterator[memoryview]:
        """Bytes that differ whenever the pairs do."""
        yield np.where(self.unusable(), -1, self.sizes()).data
        yield from (_data(side).data for side in (self.left, self.right))

    def unusable(self, sizes: NDArray[np.int64] | None = None) -> NDArray[np.bool_]:
        """Which rows have a missing or an over-long text. A caller may have the `sizes` at hand."""
        sizes = self.sizes() if sizes is None else sizes
        is_unusable: NDArray[np.bool_] = sizes.max(axis=0) > MAX_TEXT_BYTES
        for side in (self.left, self.right):
            if side.null_count:
                is_unusable |= side.is_null().to_numpy(zero_copy_only=False)
        return is_unusable

    def check(self) -> None:
        """Raise a `RowError` for the first unusable row."""
        for row in np.flatnonzero(self.unusable())[:1].tolist():
            for side, column in zip(_SIDES, (self.left, self.right), strict=True):
                if not column[row].is_valid:
                    raise RowError(row, f"the {side} text is missing")
                if (size := column[row].as_buffer().size) > MAX_TEXT_BYTES:
                    reason = (
                        f"the {side} text has {size:,} bytes, over the limit of {MAX_TEXT_BYTES:,}"
                    )
                    raise RowError(row, reason)


def text_sizes(texts: pa.LargeStringArray) -> NDArray[np.int64]:
    offsets = _offsets(texts)
    return offsets[1:] - offsets[:-1]


def unusable_texts(texts: pa.LargeStringArray) -> NDArray[np.bool_]:
    """Which are missing or over-long."""
    return Pairs(texts, texts).unusable()


def emptied(texts: pa.LargeStringArray) -> tuple[pa.LargeStringArray, int]:
    """The texts with each missing or over-long one made empty, and how many those were."""
    is_unusable = unusable_texts(texts)
    if count := int(is_unusable.sum()):
        texts = texts.take(pa.array(np.arange(len(texts)), mask=is_unusable)).fill_null("")
    return texts, count


def text_buffers(texts: pa.LargeStringArray) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """A column's bytes, not copied, and its offsets from 0."""
    offsets = _offsets(texts)
    return _data(texts), offsets - offsets[0]


def as_pairs(pairs: Any) -> Pairs:
    """Two-string rows, or a two-column array, DataFrame or Arrow table, taken by position."""
    if isinstance(pairs, Pairs):
        return pairs
    if isinstance(pairs, list | tuple) and extension() and (buffers := extension().unzip(pairs)):
        left, right = (
            pa.LargeStringArray.from_buffers(len(pairs), *map(pa.py_buffer, side))
            for side in (buffers[:2], buffers[2:])
        )
        return Pairs(left, right)
    if isinstance(pairs, pa.RecordBatchReader):
        _check_width(len(pairs.schema))  # before it is used up
        left, right = pairs.read_all().columns
    elif isinstance(pairs, pa.Table | pa.RecordBatch):
        _check_width(pairs.num_columns)
        left, right = pairs.columns
    elif hasattr(pairs, "iloc") and pairs.ndim == 2:  # pandas
        _check_width(pairs.shape[1])
        left, right = pairs.iloc[:, 0], pairs.iloc[:, 1]
    elif hasattr(pairs, "__arrow_c_stream__") and hasattr(pairs, "columns"):  # such as Polars
        return as_pairs(pa.table(pairs))
    elif isinstance(pairs, np.ndarray) and pairs.ndim == 2:
        _check_width(pairs.shape[1])
        left, right = pairs.T.tolist()
    else:
        left, right = _unzip(pairs)
    return Pairs(_text_column(left, "first text"), _text_column(right, "second text"))


def as_texts(texts: Any, role: str, skip_errors: bool = False) -> pa.LargeStringArray:
    """A sequence, array or column of strings, each of which must be usable unless skipped."""
    if isinstance(texts, list) and len(texts) == 1 and _is_short_ascii(texts[0]):
        return pa.array(texts, pa.large_string())  # the checks cost a tenth of a search
    if isinstance(texts, pa.RecordBatchReader):
        if (width := len(texts.schema)) != 1:
            raise InputError(f"expected one column of strings, not {width}; select the texts")
        texts = texts.read_all()[0]
    if not is_ordered(type(texts)) or getattr(texts, "ndim", 1) != 1:
        raise InputError(f"expected a sequence of strings, not {type(texts).__name__}")
    column = _text_column(texts if hasattr(texts, "__len__") else list(texts), role)
    try:
        if not skip_errors:
            Pairs(column, column).check()
    except RowError as error:
        raise RowError(error.row, error.reason.replace("first text", role)) from None
    return column


def is_text_type(arrow_type: pa.DataType) -> bool:
    if pa.types.is_dictionary(arrow_type):
        arrow_type = arrow_type.value_type
    return arrow_type in _TEXT_TYPES


def _is_short_ascii(text: Any) -> bool:
    return isinstance(text, str) and text.isascii() and len(text) <= MAX_TEXT_BYTES


def _check_width(columns: int) -> None:
    if columns != 2:
        raise InputError(
            f"pairs must have two columns, not {columns}; select the two with the texts"
        )


def _unzip(pairs: Any) -> tuple[list[Any], list[Any]]:
    if not is_ordered(type(pairs)):
        raise InputError(f"pairs must be a sequence of two-string rows, not {type(pairs).__name__}")
    rows = pairs if isinstance(pairs, list | tuple) else list(pairs)
    if not (set(map(type, rows)) <= {tuple, list} and set(map(len, rows)) <= {2}):
        for index, row in enumerate(rows):
            if not is_ordered(type(row)) or not hasattr(row, "__len__"):
                raise RowError(index, f"expected a pair of texts, not {type(row).__name__}")
            if len(row) != 2:
                raise RowError(index, f"expected a pair of texts, not {len(row)} values")
    return [left for left, _ in rows], [right for _, right in rows]


def is_ordered(kind: type) -> bool:
    return issubclass(kind, Iterable) and not issubclass(kind, str | bytes | Mapping | Set)


def _text_column(values: Any, side: str) -> pa.LargeStringArray:
    try:
        column = values
        if not isinstance(values, pa.Array | pa.ChunkedArray):
            column = pa.array(values, from_pandas=True)  # NaN and pd.NA become null
        _check_buffers(column, side)
        if is_text_type(column.type) or column.null_count == len(column):
            if pa.types.is_dictionary(column.type):  # Arrow cannot decode Polars' string views
                column = column.cast(pa.dictionary(column.type.index_type, pa.large_string()))
            if column.type != pa.large_string():  # a cast imports pyarrow.compute, which is slow
                column = column.cast(pa.large_string())
            return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
        values = column.to_pylist() if column is values else values
    except (pa.ArrowException, UnicodeEncodeError, OverflowError):
        pass  # Arrow does not say which value it refused.
    return _checked_text_column(list(values), side)


def _check_buffers(column: pa.Array | pa.ChunkedArray, side: str) -> None:
    """Arrow takes buffers on trust, and bad offsets would crash its own functions too."""
    if _is_sound(column):
        return
    if pa.types.is_dictionary(column.type):
        raise InputError(f"the {side}'s dictionary column has invalid UTF-8, offsets or indices")
    row = bisect.bisect(range(len(column)), False, key=lambda n: not _is_sound(column[: n + 1]))
    raise RowError(row, f"the {side} has invalid UTF-8 or offsets")


def _is_sound(column: pa.Array | pa.ChunkedArray) -> bool:
    try:
        column.validate(full=True)
    except pa.ArrowException:
        return False
    return True


def _checked_text_column(values: Sequence[Any], side: str) -> pa.LargeStringArray:
    texts: list[bytes | None] = []
    for row, value in enumerate(values):
        if isinstance(value, str):
            try:
                texts.append(value.encode())
            except UnicodeEncodeError as error:
                raise RowError(row, f"the {side} holds a lone surrogate") from error
        elif is_missing(value):
            texts.append(None)
        else:
            raise RowError(row, f"the {side} is {type(value).__name__}, not a string")
    return pa.array(texts, pa.large_string())


def is_missing(value: Any) -> bool:
    if isinstance(value, float | np.floating):
        return bool(np.isnan(value))
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def _data(texts: pa.LargeStringArray) -> NDArray[np.uint8]:
    offsets = _offsets(texts)
    return np.frombuffer(texts.buffers()[2] or b"", dtype=np.uint8)[offsets[0] : offsets[-1]]


def _offsets(texts: pa.LargeStringArray) -> NDArray[np.int64]:
    if len(texts) == 0:  # an empty column may have no buffer
        return np.zeros(1, dtype=np.int64)
    return np.frombuffer(texts.buffers()[1], np.int64, len(texts) + 1, 8 * texts.offset)
