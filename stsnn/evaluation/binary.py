"""How well scores tell yes from no."""

import dataclasses
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stsnn.evaluation.metrics import Values

# Results are promised only to within this, so a lower threshold would decide by rounding.
_LEAST_THRESHOLD = 1e-4


@dataclasses.dataclass(frozen=True)
class BinaryMetrics:
    """A figure is NaN where it is undefined, as the AUC is if the labels are all equal."""

    auc: float
    average_precision: float
    threshold: float  # a score at or above it means yes
    precision: float  # these two are the threshold's
    recall: float


class Curve(NamedTuple):
    """How many yes and no rows reach each distinct score, from the highest score down."""

    scores: Values
    positives: NDArray[np.int64]
    negatives: NDArray[np.int64]

    @classmethod
    def of(cls, scores: NDArray[np.floating], is_positive: NDArray[np.bool_]) -> "Curve":
        """Rows whose score is NaN are left out."""
        known = ~np.isnan(scores)
        values, levels = np.unique(scores[known].astype(np.float64), return_inverse=True)
        positives, negatives = (
            np.bincount(levels[chosen], minlength=len(values))[::-1].cumsum()
            for chosen in (is_positive[known], ~is_positive[known])
        )
        return cls(values[::-1], positives, negatives)

    def precisions(self) -> Values:
        return self.positives / (self.positives + self.negatives)


def measure_binary(
    scores: NDArray[np.floating], is_positive: NDArray[np.bool_], threshold: float | None = None
) -> BinaryMetrics:
    """Over the rows that have a score. Without a threshold, it takes the one with the best F1."""
    curve = Curve.of(scores, is_positive)
    positives, negatives = np.append(0, curve.positives), np.append(0, curve.negatives)
    if threshold is None:
        threshold = _best_f1(curve) if positives[-1] and negatives[-1] else math.nan
    cut = np.count_nonzero(curve.scores >= threshold)
    area = float(np.diff(negatives) @ (positives[1:] + positives[:-1])) / 2
    return BinaryMetrics(
        auc=_ratio(area, positives[-1] * negatives[-1]),
        average_precision=_ratio(float(np.diff(positives) @ curve.precisions()), positives[-1]),
        threshold=float(threshold),
        precision=_ratio(positives[cut], positives[cut] + negatives[cut]),
        recall=math.nan if math.isnan(threshold) else _ratio(positives[cut], positives[-1]),
    )


def _best_f1(curve: Curve) -> float:
    """The threshold with the best F1, midway between two scores. A tie goes to the higher one.

    It is NaN if all the scores are equal.
    """
    cuts = (curve.scores[:-1] + curve.scores[1:]) / 2
    usable = np.flatnonzero((cuts <= 0) | (cuts >= _LEAST_THRESHOLD))
    half_f1 = curve.positives / (curve.positives + curve.negatives + curve.positives[-1])
    return float(cuts[usable[half_f1[usable].argmax()]]) if len(usable) else math.nan


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan
