"""Whole columns as the cells and lines of a TSV or CSV, without a Python object for each."""

import functools
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.files.runs import RUN_BYTES
from stsnn.runtime.pairs import text_buffers

# After a sign, digits and separators alone are a number, which is not run.
_FORMULA = r"(?s)^\s*([=@].|[+-].*[^\d\s.,%eE+-]|[+-].*\d\s*[+-]\s*\d)"


def six_decimals(scores: pa.FloatArray) -> pa.LargeStringArray:
    """As `format(score, ".6f")` gives each, and empty for a null."""
    values = np.frombuffer(scores.buffers()[1] or b"", np.float32)[scores.offset :][: len(scores)]
    if scores.null_count or not (values < 9).all() or np.signbit(values).any():
        cells = ["" if score is None else f"{score:.6f}" for score in scores.to_pylist()]
        return pa.array(cells, pa.large_string())
    rest = np.rint(values.astype(np.float64) * 1e6).astype(np.uint32)  # the product is exact
    digits = np.full((len(rest), 8), ord("."), np.uint8)
    for place in (7, 6, 5, 4, 3, 2, 0):
        digits[:, place] = rest - 10 * (rest := rest // 10) + ord("0")
    buffers = map(pa.py_buffer, (8 * np.arange(len(rest) + 1, dtype=np.int64), digits))
    return pa.LargeStringArray.from_buffers(len(rest), *buffers)


def holding(cells: pa.LargeStringArray, marks: str, openings: str = "") -> NDArray[np.bool_]:
    """Which cells hold one of the ASCII `marks`, or start with one of the `openings`."""
    data, offsets = text_buffers(cells)
    found = np.zeros(len(cells), bool)
    for start in range(0, len(data) if marks else 0, RUN_BYTES):
        piece = data[start : start + RUN_BYTES]
        is_mark = functools.reduce(np.logical_or, (piece == mark for mark in marks.encode()))
        found[np.searchsorted(offsets, start + np.flatnonzero(is_mark), "right") - 1] = True
    for opening in openings.encode() if len(data) else b"":
        found |= (data.take(offsets[:-1], mode="clip") == opening) & (np.diff(offsets) > 0)
    return found


def blank(cells: pa.LargeStringArray) -> NDArray[np.bool_]:
    """Which cells are empty or only white space."""
    import pyarrow.compute as pc

    return np.asarray(pc.binary_length(pc.utf8_trim_whitespace(cells)).to_numpy() == 0)


def has_formula(cells: pa.LargeStringArray) -> bool:
    """Whether a spreadsheet that opens these cells as text would run one."""
    import pyarrow.compute as pc

    suspects = cells.filter(holding(cells, "", "=+-@\t\r"))
    return bool(pc.any(pc.match_substring_regex(suspects, _FORMULA)).as_py())


def without_formulas(cells: pa.LargeStringArray) -> pa.LargeStringArray:
    """With an apostrophe before each cell that a spreadsheet would run."""
    import pyarrow.compute as pc

    return pc.if_else(pc.match_substring_regex(cells, _FORMULA), joined(["'", cells], ""), cells)


def quoted(cells: pa.LargeStringArray, chosen: NDArray[np.bool_]) -> pa.LargeStringArray:
    import pyarrow.compute as pc  # slow to import, and a run that only prints does without

    if not chosen.any():
        return cells
    inner = pc.replace_substring(cells.filter(chosen), '"', '""')
    return pc.replace_with_mask(cells, chosen, joined(["", inner, ""], '"'))


def as_lines(columns: Sequence[pa.LargeStringArray], delimiter: str, end: str) -> memoryview:
    lines = joined([*columns[:-1], joined([columns[-1], ""], end)], delimiter)
    return text_buffers(lines)[0].data


def joined(parts: Sequence[pa.LargeStringArray | str], between: str) -> pa.LargeStringArray:
    import pyarrow.compute as pc

    typed = (pa.scalar(x, pa.large_string()) if type(x) is str else x for x in (*parts, between))
    return pc.binary_join_element_wise(*typed)
