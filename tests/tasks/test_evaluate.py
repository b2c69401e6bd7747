import math

import numpy as np
import pytest
from scipy.stats import pearsonr, spearmanr

from stsnn.tasks.evaluate import Agreement, measure, weighted_mean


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


def test_files_count_by_their_size():
    files = [Agreement(1, 2, 1.0, 0.0, 4.0), Agreement(3, 0, 0.0, 1.0, 0.0)]
    assert weighted_mean(files) == Agreement(4, 2, 0.25, 0.75, 1.0)
