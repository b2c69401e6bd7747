"""What a fit aims at: the labels where they speak, and the parent's scores everywhere else.

People label the pairs that they suspect of matching. Among those, a high score can even speak
against a match. So labels are read as a curve over the parent's score, plus what is left, and the
curve is never allowed to undo the parent's order.
"""

import dataclasses

import numpy as np
import torch
from numpy.typing import NDArray

from stsnn.evaluation.labels import yes_or_no
from stsnn.model.similarity import SimilarityModel
from stsnn.runtime.engine import Floats
from stsnn.training.anchors import random_pairs, related_pairs, unrelated_pairs
from stsnn.training.labelled import MIN_PAIRS, Labelled, TooFewPairsError

_YES_NO_STEP = 1.5  # points between a yes and a no that the parent scores alike
_LEAST_SLOPE = 0.25  # of graded labels over the parent's score
_SMOOTHING = 3.0  # rows' worth of weight that keeps the curve straight
_ANCHORS = (300, 100_000)  # the least and the most unrelated ones
_CHECKED = 1000
_COVERED = 0.03  # a band of the scale with this share of the labels needs no anchors


@dataclasses.dataclass(frozen=True)
class Targets:
    """Made from the parent, before any training."""

    labelled: Labelled  # with its head inputs
    scores: Floats  # (labelled,): the parent's head, unclamped
    anchors: Labelled  # rated by the parent
    unrelated: Labelled  # rated by the parent too, to check the fit on

    @classmethod
    def of(cls, model: SimilarityModel, labelled: Labelled, least: int = _ANCHORS[0]) -> "Targets":
        labelled = labelled.with_inputs(model)
        scores, learns = _head_outputs(model, labelled)
        is_taught = (learns & labelled.is_decided()).sum(axis=1) >= MIN_PAIRS
        if not is_taught.any():
            raise TooFewPairsError
        # Not by the fit's seed, so that ridge with a given alpha has one solution
        generator = np.random.default_rng(0)
        count = min(max(len(labelled), least), _ANCHORS[1])

        def rated(*made: Labelled) -> Labelled:
            pairs = Labelled.join(made).with_inputs(model)
            ratings, learns = _head_outputs(model, pairs)
            is_used = pairs.is_decided() & is_taught[learns.argmax(axis=0)]
            if yes_or_no(labelled.labels) is None:
                is_used &= _is_uncovered(ratings, scores[labelled.is_decided()])
            return dataclasses.replace(pairs, labels=ratings).take(np.flatnonzero(is_used))

        anchors = rated(
            random_pairs(labelled, count // 3, generator),
            unrelated_pairs(labelled, count, generator),
            related_pairs(model, labelled, count // 3, generator),
        )
        return cls(labelled, scores, anchors, rated(unrelated_pairs(labelled, _CHECKED, generator)))

    def for_rows(self, rows: NDArray[np.intp]) -> Labelled:
        """To train on: these rows with their targets, and the anchors."""
        from scipy.optimize import isotonic_regression  # slow to import

        own, scores = self.labelled.take(rows), self.scores[rows]
        weights = np.maximum(0, 1 - np.abs(scores.clip(0, 5)[:, None] - np.arange(6)))
        counted = weights * own.is_decided()[:, None]  # (rows, knots)
        curve = _curve(counted, own.labels)
        if yes_or_no(self.labelled.labels) is not None:  # silent on where on the scale a pair lies
            gap = np.ptp(self.labelled.labels)
            targets = scores + _YES_NO_STEP * (own.labels - weights @ curve) / gap
        else:
            slope = _LEAST_SLOPE * np.arange(6)
            rising = (
                isotonic_regression(curve - slope, weights=counted.sum(axis=0) + 1e-6).x + slope
            )
            targets = own.labels + weights @ (rising - curve)
        own = dataclasses.replace(own, labels=targets.astype(np.float32))
        return Labelled.join([own, self.anchors])


def _curve(weights: NDArray[np.float64], labels: Floats) -> NDArray[np.float64]:
    """(knots,): the mean label at each whole score, by least squares with lines between."""
    bends, steps = (np.diff(np.eye(6), order, axis=0) for order in (2, 1))
    system = weights.T @ weights + _SMOOTHING * bends.T @ bends + 1e-3 * steps.T @ steps
    return np.asarray(np.linalg.lstsq(system, weights.T @ labels, rcond=None)[0])


def _is_uncovered(rated: Floats, labelled_scores: Floats) -> NDArray[np.bool_]:
    """Which anchors to use, so that graded labels can recalibrate the bands that they cover."""
    bands, own = (scores.clip(0, 4).astype(np.intp) for scores in (rated, labelled_scores))
    is_open = np.bincount(own, minlength=5) < max(3, _COVERED * len(own))
    return np.asarray(is_open[bands])


@torch.no_grad()
def _head_outputs(model: SimilarityModel, rows: Labelled) -> tuple[Floats, NDArray[np.bool_]]:
    """(rows,) unclamped scores, and (linear parts, rows) which learn from each."""
    scores, learns = [], []
    for inputs, _, _ in rows.head_inputs(model):
        scores.append(model.head(inputs))
        learns.append(torch.stack([part.learns for part in model.head.linear_parts(inputs)]))
    return torch.cat(scores).cpu().numpy(), torch.cat(learns, 1).cpu().numpy()
