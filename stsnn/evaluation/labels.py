"""Gold labels: their scale, and whether they are grades or answer yes or no."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stsnn.errors import InputError, RowError

LabelRange = tuple[float, float] | str | None  # lowest and highest; "binary"; or None for 0 to 5


def yes_or_no(labels: NDArray[np.floating]) -> NDArray[np.bool_] | None:
    """Which rows say yes, or None for grades. Of just two values, NaN aside, the higher is yes."""
    values = np.unique(labels[~np.isnan(labels)])
    return labels == values[1] if len(values) == 2 else None


def check_range(values: NDArray[np.float64], label_range: LabelRange) -> None:
    low, high = bounds_of(label_range)
    is_allowed = (
        np.isin(values, [0, 1]) if label_range == "binary" else (values >= low) & (values <= high)
    )
    for row in np.flatnonzero(~is_allowed)[:1].tolist():
        allowed = (
            "0 or 1" if label_range == "binary" else f"from {low:g} to {high:g}; set label_range"
        )
        reason = "is missing" if np.isnan(values[row]) else f"is {values[row]:g}, not {allowed}"
        raise RowError(row, f"the label {reason}")


def bounds_of(label_range: LabelRange) -> tuple[float, float]:
    if label_range is None:
        return 0.0, 5.0
    if isinstance(label_range, str) and label_range == "binary":
        return 0.0, 1.0
    try:
        low, high = (
            (math.nan, math.nan) if isinstance(label_range, str) else map(float, label_range)
        )
    except (TypeError, ValueError):
        low = high = math.nan
    if not -math.inf < low < high < math.inf:
        raise InputError(
            f"the label range must be (lowest, highest) or 'binary', not {label_range!r}"
        )
    return low, high


def to_scores(labels: NDArray[np.float64], label_range: LabelRange) -> NDArray[np.float64]:
    low, high = bounds_of(label_range)
    return (labels - low) * (5 / (high - low))


def as_numbers(labels: Any) -> NDArray[np.float64]:
    cells = np.asarray(
        labels if hasattr(labels, "__len__") or not np.iterable(labels) else list(labels)
    )
    if cells.ndim != 1:
        raise InputError(f"labels must be one number for each pair, not of shape {cells.shape}")
    if cells.dtype.kind in "biuf":
        return cells.astype(np.float64)
    values = np.empty(len(cells))
    for row, cell in enumerate(cells.tolist()):
        try:
            values[row] = float(cell)
        except (TypeError, ValueError) as error:
            raise RowError(row, f"the label is {cell!r}, not a number") from error
    return values
