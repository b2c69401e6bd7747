import dataclasses
import math

import numpy as np
import pytest
from sklearn import metrics

from stsnn.evaluation.binary import measure_binary
from stsnn.evaluation.labels import yes_or_no

NAN = math.nan


@pytest.mark.parametrize(("seed", "share"), [(0, 0.02), (1, 0.3), (2, 0.5), (3, 0.9)])
def test_agrees_with_scikit_learn_where_scores_tie(seed, share):
    generator = np.random.default_rng(seed)
    is_positive = generator.random(300) < share
    scores = (is_positive + generator.normal(size=300)).round(1).astype(np.float32)
    result = measure_binary(scores, is_positive)
    assert result.auc == pytest.approx(metrics.roc_auc_score(is_positive, scores))
    assert result.average_precision == pytest.approx(
        metrics.average_precision_score(is_positive, scores)
    )
    said = scores >= result.threshold
    assert result.precision == pytest.approx(metrics.precision_score(is_positive, said))
    assert result.recall == pytest.approx(metrics.recall_score(is_positive, said))
    best = max(metrics.f1_score(is_positive, scores >= cut) for cut in np.unique(scores)[1:])
    assert metrics.f1_score(is_positive, said) == pytest.approx(best)
    assert result.threshold == pytest.approx((scores[said].min() + scores[~said].max()) / 2)


@pytest.mark.parametrize(
    ("scores", "answers", "threshold", "expected"),
    [
        ([1, 2, NAN], [0, 1, 1], None, (1, 1, 1.5, 1, 1)),
        ([1, 2], [0, 1], 1, (1, 1, 1, 0.5, 1)),
        ([1, 2], [0, 1], 3, (1, 1, 3, NAN, 0)),
        ([2, 2], [0, 1], None, (0.5, 0.5, NAN, NAN, NAN)),
        ([1, 2], [1, 1], None, (NAN, 1, NAN, NAN, NAN)),
        ([1, 2], [0, 0], 2, (NAN, NAN, 2, 0, NAN)),
        ([1e-30, 4e-25, 0.2, 0.6], [0, 1, 0, 1], None, (0.75, 5 / 6, 0.4, 1, 0.5)),
        ([1e-30, 4e-25], [0, 1], None, (1, 1, NAN, NAN, NAN)),
        ([], [], None, (NAN,) * 5),
    ],
)
def test_given_thresholds_and_undefined_figures(scores, answers, threshold, expected):
    result = measure_binary(np.array(scores, float), np.array(answers, bool), threshold)
    assert dataclasses.astuple(result) == pytest.approx(expected, nan_ok=True)


def test_any_two_values_are_yes_and_no():
    assert yes_or_no(np.array([1, 4, NAN, 1])).tolist() == [False, True, False, False]
    assert yes_or_no(np.array([0.0, 1, 5])) is yes_or_no(np.array([5, NAN])) is None
