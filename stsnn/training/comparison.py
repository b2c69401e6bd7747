"""Comparing a fit with its parent on held-out rows, and shrinking it if that is better."""

import contextlib
import copy
import dataclasses
import functools
from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray

from stsnn.evaluation.binary import measure_binary
from stsnn.evaluation.labels import yes_or_no
from stsnn.evaluation.metrics import measure
from stsnn.model.similarity import SimilarityModel
from stsnn.runtime.engine import Floats, Rows
from stsnn.training.equivalence import tune_equivalence
from stsnn.training.fusion import FusionFit
from stsnn.training.holdout import HELD_OUT, beats_chance, first_gain
from stsnn.training.labelled import Labelled, TooFewPairsError
from stsnn.training.report import ByOutput, FitReport
from stsnn.training.splitting import split_by_text
from stsnn.training.targets import Targets

_SHARES = (1.0, 0.7, 0.5, 0.3, 0.1)  # of a fit's change
_MOST_RISE = 0.3  # of the highest scores of unrelated pairs
_TIE_BREAK = 1e-9


class Fit:
    """A tuned copy of `parent`, which can be moved along the line between the two."""

    def __init__(self, parent: SimilarityModel, model: SimilarityModel) -> None:
        self.model = model
        self._ends = [
            (own.detach(), start.detach(), own.detach().clone())
            for start, own in zip(parent.parameters(), model.parameters(), strict=True)
            if start is not own and not torch.equal(start, own)
        ]

    def at(self, share: float) -> SimilarityModel:
        for own, start, end in self._ends:
            torch.lerp(start, end, share, out=own)
        return self.model


def compare_and_shrink(
    parent: SimilarityModel,
    final: Fit,
    targets: Targets,
    train: Callable[[Rows], Fit],
    folds: int,
    seed: int,
    fusion: FusionFit,
) -> FitReport:
    """Leaves `final` at the share that it reports, with its equivalence fitted to yes/no labels.

    An encoder is part of every score that is compared, and `fusion` is left with its new weights.
    """
    labelled, shares = targets.labelled, _calibrated_shares(final, targets.unrelated)
    is_yes, splits, fits = yes_or_no(labelled.labels), [], []
    judged = np.zeros(0, np.intp)
    for fold in range(folds):  # not by the seed, or trying seeds would get a poor fit through
        rows, held_out = split_by_text(labelled.pairs, HELD_OUT, fold)
        if len(new := np.setdiff1d(held_out, judged)):  # a row counts once
            judged = np.append(judged, new)
            splits.append((rows, new))
            fits.append(Fit(parent, parent))
            with contextlib.suppress(TooFewPairsError):
                fits[-1] = train(rows)
    trials = [(fit, labelled.take(new)) for fit, (_, new) in zip(fits, splits, strict=True)]
    labels = labelled.labels[judged]

    @functools.cache
    def own_at(share: float) -> Floats:
        return np.concatenate([rows.scores(fit.at(share)) for fit, rows in trials])

    @functools.cache
    def scores_at(share: float) -> Floats:
        return (fusion.cross_validated if share else fusion.scores)(own_at(share), judged)

    def figures(share: float) -> list[float]:
        if is_yes is None:
            return [-float(np.linalg.norm(scores_at(share) - labels))]
        # A parent with a perfect AUC can still gain, by setting the answers further apart.
        apart = np.nan_to_num(measure(scores_at(share), labels).pearson)
        return [measure_binary(scores_at(share), is_yes[judged]).auc + _TIE_BREAK * apart]

    is_informed = beats_chance(scores_at(shares[0]), labels)
    kept = first_gain(shares if is_informed else shares[-1:], figures, figures(0.0)) or 0.0
    before, after = (measure(scores_at(share), labels) for share in (0.0, kept))
    report = FitReport(before, after, kept, is_informed and kept == shares[0])
    parents_fusion = copy.copy(fusion)
    if kept:
        fusion.learn(own_at(kept), judged)
    for fit in (final, *fits):
        fit.at(kept)
    if is_yes is None:
        return report

    # The trials stand for the model in the report, so they change only if it does.
    tuned = tune_equivalence(final.model, labelled.pairs, is_yes, splits, seed)
    for fit, costs in zip(fits, tuned, strict=False):
        if fit.model is not parent:
            costs.write_to(fit.model)
    old, whole = labelled.outputs(parent), labelled.outputs(final.model)
    unseen = np.concatenate([rows.outputs(fit.model) for fit, rows in trials])
    old[:, 0], whole[:, 0] = parents_fusion.scores(old[:, 0]), fusion.scores(whole[:, 0])
    unseen[:, 0] = scores_at(kept)
    both = (
        _by_output(old, old[judged], is_yes, judged),
        _by_output(whole, unseen, is_yes, judged),
    )
    accuracy = float(np.mean((unseen[:, 0] >= both[1]["score"].threshold) == is_yes[judged]))
    return dataclasses.replace(report, yes_no=both, accuracy=accuracy)


def stay_low(unrelated: Labelled, model: SimilarityModel) -> bool:
    """Whether `model` scores these pairs little above the highest that its parent gave them."""
    if len(unrelated) == 0:
        return True
    old = unrelated.labels.clip(0, 5)
    ceilings = np.maximum(old, np.quantile(old, 0.9)) + _MOST_RISE
    return bool((unrelated.scores(model) <= ceilings).all())


def _calibrated_shares(fit: Fit, unrelated: Labelled) -> list[float]:
    """Those at which unrelated pairs stay low, largest first."""
    for share in (tenths / 10 for tenths in range(10, 1, -1)):  # a slight excess costs little
        if stay_low(unrelated, fit.at(share)):
            return [share, *(smaller for smaller in _SHARES if smaller < share)]
    return list(_SHARES[-1:])


def _by_output(whole: Floats, unseen: Floats, is_yes: NDArray[np.bool_], judged: Rows) -> ByOutput:
    """Thresholds come from all rows' outputs, and figures from those of the `judged` rows."""
    return {
        name: measure_binary(own, is_yes[judged], measure_binary(every, is_yes).threshold)
        for name, every, own in zip(("score", "equivalence"), whole.T, unseen.T, strict=False)
    }
