"""Learning how much an encoder counts, from scores of rows that the tuned model has not seen."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stsnn.evaluation.labels import yes_or_no
from stsnn.model.similarity import SimilarityModel
from stsnn.runtime.engine import Floats, Rows
from stsnn.runtime.fused_engine import FusedEngine, FusedRunner
from stsnn.runtime.tensor_engine import TensorEngine
from stsnn.storage.fusion import StoredFusion
from stsnn.training.labelled import Labelled

_ALPHA = 5.0  # holds the weights near their current values, as some ten rows would
_FOLDS = 5


class FusionFit:
    """`rows` are places among the labelled ones, and `own` has the model's scores of those.

    For a model without an encoder, the scores come back as they are.
    """

    def __init__(
        self, stored: StoredFusion | None, parent: SimilarityModel, labelled: Labelled
    ) -> None:
        self.stored, self._labels = stored, labelled.labels
        if stored is not None:
            engine = FusedEngine(TensorEngine(parent), stored)
            inputs = FusedRunner(engine).run(labelled.pairs, "head_inputs")
            self._fusion, self._opinion = (
                engine.fusion,
                engine.fusion.opinion(inputs[:, -3], inputs),
            )
            self._is_binary = yes_or_no(labelled.labels) is not None

    def scores(self, own: Floats, rows: Rows | slice = slice(None)) -> Floats:
        """With the weights that `stored` has now."""
        if self.stored is None:
            return own
        return self._fusion.scores(own, self._opinion.take(rows), self.stored.arrays["weights"])

    def cross_validated(self, own: Floats, rows: Rows) -> Floats:
        """Each row's score, with weights that were learnt on the others."""
        scores, folds = own.copy(), np.arange(len(rows)) % _FOLDS
        for fold in range(_FOLDS) if self.stored else ():
            seen, unseen = folds != fold, folds == fold
            weights = self._learnt(own[seen], rows[seen])
            opinion = self._opinion.take(rows[unseen])
            scores[unseen] = self._fusion.scores(own[unseen], opinion, weights)
        return scores

    def learn(self, own: Floats, rows: Rows) -> None:
        if self.stored is not None:
            arrays = self.stored.arrays | {"weights": self._learnt(own, rows).astype(np.float32)}
            self.stored = dataclasses.replace(self.stored, arrays=arrays)

    def _learnt(self, own: Floats, rows: Rows) -> NDArray[Any]:
        """By ridge. There is no bias, so a pair that both find unrelated stays at 0."""
        from scipy.optimize import least_squares  # slow to import

        start = self._fusion.weights.astype(np.float64).clip(0, 1)
        opinion, labels = self._opinion.take(rows), self._labels[rows]
        if opinion.is_heard.sum() < _FOLDS:
            return start

        def weights_of(free: NDArray[Any]) -> NDArray[Any]:
            """Yes/no labels are silent on the scale, so they only move the two weights together."""
            return np.asarray(start + free).clip(0, 1)

        def misses(free: NDArray[Any]) -> NDArray[Any]:
            scores = self._fusion.scores(own, opinion, weights_of(free))[opinion.is_heard]
            return np.append(self._misses(scores, labels[opinion.is_heard]), _ALPHA**0.5 * free)

        return weights_of(least_squares(misses, np.zeros(1 if self._is_binary else 2)).x)

    def _misses(self, scores: NDArray[Any], labels: Floats) -> NDArray[Any]:
        if not self._is_binary:
            return np.asarray(scores - labels)
        scores, labels = scores - scores.mean(), labels - labels.mean()
        return np.asarray(max(scores @ labels, 0) / (scores @ scores + 1e-9) * scores - labels)
