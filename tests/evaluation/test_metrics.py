import math

import numpy as np
import pytest
from scipy.stats import bootstrap, pearsonr, spearmanr

from stsnn.evaluation.metrics import Metrics, measure, weighted_mean


def test_agrees_with_scipy_where_values_tie():
    generator = np.random.default_rng(0)
    labels = generator.integers(0, 6, 300).astype(float)
    scores = (labels + generator.normal(size=300)).clip(0, 5)
    result = measure(scores, labels)
    assert result.pearson == pytest.approx(pearsonr(scores, labels)[0])
    assert result.spearman == pytest.approx(spearmanr(scores, labels)[0])
    assert result.rmse == pytest.approx(np.linalg.norm(scores - labels) / 300**0.5)


def test_equal_labels_have_no_correlation():
    result = measure(np.array([1.0, 5.0, 2.0]), np.array([3.0, 3.0, math.nan]))
    assert (result.pairs, result.left_out, result.rmse) == (2, 1, 2)
    assert math.isnan(result.pearson)
    assert math.isnan(result.spearman)


def test_one_pair_and_nearly_equal_scores_raise_no_warning():
    assert math.isnan(measure(np.ones(1), np.ones(1), resamples=3).pearson)
    result = measure(5 - np.arange(3) * 2.0**-50, np.arange(3.0))
    assert (result.pearson, result.spearman) == pytest.approx((-1, -1))


def test_files_count_by_their_size():
    files = [
        Metrics(1, 2, 1.0, 0.0, 4.0, np.ones((2, 3))),
        Metrics(3, 0, 0.0, 1.0, 0.0, np.zeros((2, 3))),
    ]
    mean = weighted_mean(files)
    assert (mean.pairs, mean.left_out, mean.pearson, mean.spearman, mean.rmse) == (
        4,
        2,
        0.25,
        0.75,
        1,
    )
    assert mean.intervals()["rmse"] == (0.25, 0.25)


@pytest.mark.parametrize(("name", "correlation"), [("pearson", pearsonr), ("spearman", spearmanr)])
def test_intervals_agree_with_scipys_bootstrap(name, correlation):
    labels, noise = np.random.default_rng(0).normal(size=(2, 200))
    expected = bootstrap(
        (labels + noise, labels),
        lambda a, b: correlation(a, b)[0],
        paired=True,
        vectorized=False,
        n_resamples=1000,
        method="percentile",
        random_state=1,
    )
    interval = measure(labels + noise, labels, resamples=1000).intervals()[name]
    assert interval == pytest.approx(expected.confidence_interval, abs=0.015)
