import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

from stsnn.sklearn import SimilarityFeatures, SimilarityRegressor


def test_the_regressor_is_fit_on_the_labels_own_scale(default, labelled):
    pairs, labels = labelled
    regressor = clone(SimilarityRegressor(label_range=(0, 100), device="cpu"))
    with pytest.raises(NotFittedError):
        regressor.predict(pairs)
    predicted = regressor.fit(pairs, 20 * labels).predict(pairs)
    assert_allclose(predicted, 20 * default.fit(pairs, labels).predict(pairs), atol=0.01)


def test_for_yes_and_no_the_regressor_gives_the_chance_of_a_yes(default, labelled):
    pairs = labelled[0]
    is_yes = default.predict(pairs) > np.quantile(default.predict(pairs), 0.8)
    predicted = SimilarityRegressor(label_range="binary").fit(pairs, is_yes).predict(pairs)
    assert predicted.mean() == pytest.approx(is_yes.mean(), abs=0.01)
    assert np.mean((predicted > 0.5) == is_yes) > 0.9


def test_a_grid_search_finds_that_these_labels_need_free_weights(labelled):
    search = GridSearchCV(SimilarityRegressor(), {"alpha": [1e5, 1.0]}, cv=2, error_score="raise")
    assert search.fit(np.array(labelled[0]), labelled[1]).best_params_ == {"alpha": 1.0}


def test_the_transformer_names_its_features_and_works_in_a_pipeline(default, labelled):
    frame = pd.DataFrame(labelled[0], columns=["a", "b"])
    features = clone(SimilarityFeatures()).set_output(transform="pandas").fit_transform(frame)
    assert list(features.columns) == default.feature_names
    assert_allclose(features, default.features(frame), atol=1e-4)
    pipeline = make_pipeline(SimilarityFeatures(), Ridge())
    assert cross_val_score(pipeline, frame, labelled[1], cv=2, error_score="raise").min() > 0.5
