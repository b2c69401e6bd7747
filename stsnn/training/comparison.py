"""Comparing a fit with its parent on held-out rows, and shrinking it if that is better."""

import contextlib
import dataclasses
import math
from collections.abc import Callable

import numpy as np
import torch

from stsnn.evaluation.binary import measure_binary
from stsnn.evaluation.metrics import measure
from stsnn.model.similarity import SimilarityModel
from stsnn.runtime.engine import Floats, Rows
from stsnn.training.equivalence import tune_equivalence
from stsnn.training.labelled import Labelled, TooFewPairsError
from stsnn.training.report import ByOutput, FitReport
from stsnn.training.splitting import CERTAINTY, split_by_text
from stsnn.training.targets import Targets

_HELD_OUT = 0.2
_ENOUGH_HELD_OUT = (20, 200)  # rows to pass a fit, and to fail one, without another split
_SHARES = (1.0, 0.7, 0.5, 0.3, 0.1)  # of a fit's change
_MOST_RISE = 0.3  # of the highest scores of unrelated pairs


class Fit:
    """A tuned copy of `parent`, which can be moved along the line between the two."""

    def __init__(self, parent: SimilarityModel, model: SimilarityModel) -> None:
        self.model = model
        self._ends = [
            (own.detach(), start.detach(), own.detach().clone())
            for start, own in zip(parent.parameters(), model.parameters(), strict=True)
            if not torch.equal(start, own)
        ]

    def at(self, share: float) -> SimilarityModel:
        for own, start, end in self._ends:
            torch.lerp(start, end, share, out=own)
        return self.model


@dataclasses.dataclass(frozen=True)
class _Trial:
    fit: Fit
    train: Labelled
    held_out: Labelled


def compare_and_shrink(
    parent: SimilarityModel,
    final: Fit,
    targets: Targets,
    train: Callable[[Rows], Fit],
    most_trials: int,
    seed: int,
) -> FitReport:
    """Leaves `final` at the share that it reports, with its equivalence fitted to yes/no labels."""
    labelled, shares = targets.labelled, _calibrated_shares(final, targets.unrelated)
    trials: list[_Trial] = []
    is_held = np.zeros(len(labelled), bool)
    for number in range(most_trials):
        # Not by the seed, or trying seeds would get a poor fit through
        rows, held_out = split_by_text(labelled.pairs, _HELD_OUT, number)
        if len(new := held_out[~is_held[held_out]]) == 0:
            break
        fit, is_held[new] = Fit(parent, parent), True
        with contextlib.suppress(TooFewPairsError):
            fit = train(rows)
        trials.append(_Trial(fit, labelled.take(rows), labelled.take(new)))
        report = _judge(parent, trials, shares, labelled.is_binary())
        if is_held.sum() >= _ENOUGH_HELD_OUT[not report.is_better]:
            break
    final.at(report.kept)
    if labelled.is_binary():
        return _with_yes_no(report, parent, final.model, labelled, trials, seed)
    return report


def _judge(
    parent: SimilarityModel, trials: list[_Trial], shares: list[float], is_binary: bool
) -> FitReport:
    """Leaves the trials at the share that it reports."""
    judged = Labelled.join([trial.held_out for trial in trials])
    before, labels = judged.scores(parent), judged.labels

    def scores_at(share: float) -> Floats:
        return np.concatenate([trial.held_out.scores(trial.fit.at(share)) for trial in trials])

    def gains(scores: Floats) -> bool:
        if is_binary:
            return _auc(scores, labels) > _auc(before, labels)
        return bool(np.linalg.norm(scores - labels) < np.linalg.norm(before - labels))

    after = scores_at(shares[0])
    is_informed = _follows(after, labels)
    kept, is_better = shares[0], is_informed and gains(after)
    if not is_better:
        # Noise lowers the RMSE too, by flattening the scores.
        smaller = shares[1:] if is_informed else shares[-1:]
        kept = next((share for share in smaller if gains(scores_at(share))), 0.0)
        after = scores_at(kept)
    return FitReport(measure(before, labels), measure(after, labels), kept, is_better)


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


def _auc(scores: Floats, labels: Floats) -> float:
    return measure_binary(scores, labels == labels.max()).auc


def _follows(scores: Floats, labels: Floats) -> bool:
    """Whether their rank correlation is too high for chance."""
    return measure(scores, labels).spearman * math.sqrt(len(labels) - 1) > CERTAINTY


def _with_yes_no(
    report: FitReport,
    parent: SimilarityModel,
    model: SimilarityModel,
    labelled: Labelled,
    trials: list[_Trial],
    seed: int,
) -> FitReport:
    yes = labelled.labels.max()
    # The trials stand for the model in the report, so they change only if it does.
    if tune_equivalence(model, labelled.pairs, labelled.labels == yes, seed):
        for trial in trials:
            if (own := trial.fit.model) is not parent:
                tune_equivalence(own, trial.train.pairs, trial.train.labels == yes, seed)
    is_yes = np.concatenate([trial.held_out.labels for trial in trials]) == yes

    def figures(held_out: Floats, by: SimilarityModel) -> ByOutput:
        everything, found = labelled.outputs(by), {}
        for column, name in enumerate(["score", "equivalence"][: held_out.shape[1]]):
            threshold = measure_binary(everything[:, column], labelled.labels == yes).threshold
            found[name] = measure_binary(held_out[:, column], is_yes, threshold)
        return found

    before = np.concatenate([trial.held_out.outputs(parent) for trial in trials])
    after = np.concatenate([trial.held_out.outputs(trial.fit.model) for trial in trials])
    both = figures(before, parent), figures(after, model)
    accuracy = float(np.mean((after[:, 0] >= both[1]["score"].threshold) == is_yes))
    return dataclasses.replace(report, yes_no=both, accuracy=accuracy)
