"""Whether two rows are duplicates: each of their columns must agree."""

import functools
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from stsnn.runtime import fingerprints
from stsnn.runtime.engine import Analysis, Floats, Rows
from stsnn.runtime.runner import Collection, Runner

THRESHOLD, MIN_EQUIVALENCE = 4.5, 0.5  # unless the caller says otherwise

_FEW_PAIRS = 256  # cost less than a second call does
_MIXER = 0x5851F42D4C957F2D


def usual_min_equivalence(runner: Runner) -> float:
    """Without an equivalence head, the two need only show no contrast."""
    return MIN_EQUIVALENCE * runner.engine.has_equivalence


def agreeing_scores(both: Floats, threshold: float, min_equivalence: float) -> Floats:
    """The one test of a duplicate and of a cache's hit: a pair's score, or 0 if it fails.

    `both` is from `Runner.compare_both`.
    """
    return both[:, 0] * ((both[:, 0] >= threshold) & (both[:, 1] >= min_equivalence))


class Agreement:
    """Two empty cells agree, and an empty and a filled one do not."""

    def __init__(
        self,
        runner: Runner,
        columns: Sequence[pa.LargeStringArray],
        domain: int,
        threshold: float,
        min_equivalence: float | None,
    ) -> None:
        """Without `min_equivalence`, the score alone decides."""
        self.runner, self.columns = runner, [runner.collect(column) for column in columns]
        self.threshold, self._min_equivalence, self._domain = threshold, min_equivalence, domain
        parts = [runner.each_part(one, self._identity_and_fingerprints) for one in self.columns]
        identities = [part[:, 0] for part in parts]
        self.fingerprints = _of_whole_rows([part[:, 1:] for part in parts])
        self._is_filled = np.stack(identities) != 0  # (columns, rows)
        self.identities = _mixed(identities)  # equal for copies, and 0 for an empty row
        self._passing_share = 0.0  # of the last pairs, those that reached the threshold

    def _identity_and_fingerprints(self, analysis: Analysis) -> NDArray[np.int64]:
        engine = self.runner.engine
        return np.column_stack([engine.identities(analysis), engine.fingerprints(analysis)])

    def keys(self) -> NDArray[np.int64]:
        """(rows,): two whose keys differ agree only as respellings do: threefold, three-fold."""
        parts = list(self._is_filled.astype(np.int64))
        if self._min_equivalence is not None:
            parts += [self.runner.search_keys(one, self._min_equivalence) for one in self.columns]
        return _mixed(parts)

    def scores(self, left: Rows, right: Rows) -> Floats:
        """(pairs,): the lowest of the columns' scores, and 0 where any column disagrees."""
        lowest = np.full(len(left), 5, np.float32)
        lowest[(self._is_filled[:, left] != self._is_filled[:, right]).any(axis=0)] = 0
        for column, is_filled in zip(self.columns, self._is_filled, strict=True):
            if len(pairs := np.flatnonzero((lowest > 0) & is_filled[left])):
                scores = self._column_scores(column, left[pairs], right[pairs])
                lowest[pairs] = np.minimum(lowest[pairs], scores * (scores >= self.threshold))
        return lowest

    def _column_scores(self, column: Collection, left: Rows, right: Rows) -> Floats:
        """With 0 for a pair that reaches the threshold but is not equivalent."""
        if self._min_equivalence is None:
            return self.runner.compare(column, left, right, self._domain)
        # Equivalence costs as much again as the score, so it pays to weed pairs out by the score
        # alone, unless most of them pass.
        scores, pairs = np.zeros(len(left), np.float32), np.arange(len(left))
        if self._passing_share < 0.5 and len(left) > _FEW_PAIRS:
            pairs = pairs[self.runner.compare(column, left, right, self._domain) >= self.threshold]
        both = self.runner.compare_both(column, left[pairs], right[pairs], self._domain)
        self._passing_share = np.count_nonzero(both[:, 0] >= self.threshold) / len(left)
        scores[pairs] = agreeing_scores(both, self.threshold, self._min_equivalence)
        return scores


def _of_whole_rows(columns: Sequence[NDArray[np.int64]]) -> NDArray[np.int64]:
    """The columns' fingerprints, with their hashes mixed and their counts summed."""
    whole = _mixed(columns)
    for count in (fingerprints.ACRONYMS, fingerprints.SHORT_WORDS, fingerprints.LENGTH):
        whole[:, count] = sum(column[:, count] for column in columns)
    return whole


def _mixed(hashes: Sequence[NDArray[np.int64]]) -> NDArray[np.int64]:
    """One hash of several, which is 0 where all are."""
    return functools.reduce(lambda mixed, one: (mixed ^ (mixed >> 29)) * _MIXER + one, hashes)
