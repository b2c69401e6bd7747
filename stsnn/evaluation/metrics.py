"""How well scores agree with gold scores."""

import dataclasses
import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Values = NDArray[np.float64]
FIGURES = ("pearson", "spearman", "rmse")


@dataclasses.dataclass(frozen=True)
class Metrics:
    """A correlation is NaN where the scores or the labels are all equal."""

    pairs: int
    left_out: int  # rows with no gold score or no texts, and skipped rows
    pearson: float
    spearman: float
    rmse: float
    resampled: Values  # (resamples, figures): the figures on bootstrap samples of the pairs

    def intervals(self) -> dict[str, tuple[float, float]]:
        """The 95% bootstrap interval of each figure, over the resamples in which it is defined."""
        return {
            name: tuple(np.percentile(column[~np.isnan(column)], [2.5, 97.5]).tolist())
            for name, column in zip(FIGURES, self.resampled.T, strict=True)
            if not np.isnan(column).all()
        }


def measure(
    scores: NDArray[np.floating], labels: NDArray[np.floating], resamples: int = 0
) -> Metrics:
    """Agreement over the rows where neither is NaN."""
    both = np.stack([scores, labels]).astype(np.float64)
    both = both[:, ~np.isnan(both).any(axis=0)]
    pairs = both.shape[1]

    def figures(rows: NDArray[np.intp]) -> tuple[float, float, float]:
        first, second = both[:, rows]
        return *_correlations(first, second), float(np.sqrt(np.mean((first - second) ** 2)))

    generator = np.random.default_rng(pairs)  # files of different sizes get independent samples
    resampled = [figures(generator.integers(0, pairs, [pairs])) for _ in range(resamples)]
    return Metrics(
        pairs, len(scores) - pairs, *figures(np.arange(pairs)), np.reshape(resampled, (-1, 3))
    )


def weighted_mean(results: Sequence[Metrics]) -> Metrics:
    """Each figure averaged over files by their number of pairs, as SemEval does."""
    sizes = [result.pairs for result in results]
    figures = [(result.pearson, result.spearman, result.rmse) for result in results]
    pearson, spearman, rmse = np.average(figures, axis=0, weights=sizes).tolist()
    resampled = np.tensordot(
        np.divide(sizes, sum(sizes)), [result.resampled for result in results], 1
    )
    return Metrics(
        sum(sizes), sum(result.left_out for result in results), pearson, spearman, rmse, resampled
    )


def _correlations(first: Values, second: Values) -> tuple[float, float]:
    """Pearson's and Spearman's."""
    from scipy import stats  # slow to import, and scoring does not need it

    if np.ptp(first) == 0 or np.ptp(second) == 0:
        return math.nan, math.nan
    # Correlation ignores a shift, and SciPy warns of values that vary little about a large mean.
    pearson = stats.pearsonr(first - first[0], second - second[0]).statistic
    return float(pearson), float(stats.spearmanr(first, second).statistic)
