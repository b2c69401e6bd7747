"""A regressor and a transformer for scikit-learn. `X` is pairs, as `Scorer.predict` takes them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin
from sklearn.linear_model import LogisticRegression
from sklearn.utils.validation import check_is_fitted

from stsnn.evaluation.labels import LabelRange, bounds_of, yes_or_no
from stsnn.scorer import load

__all__ = ["SimilarityFeatures", "SimilarityRegressor"]


class SimilarityRegressor(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Fine-tunes `model`, a name or a folder, and predicts on the labels' own scale.

    `options` are further arguments of `Scorer.fit`. The tuned scorer is `scorer_`.
    """

    _calibration: LogisticRegression | None = None  # for labels of two values

    def __init__(
        self,
        model: str = "default",
        *,
        method: str = "ridge",
        alpha: float | None = None,
        label_range: LabelRange = None,
        device: str = "auto",
        options: dict[str, Any] | None = None,
    ) -> None:
        self.model = model
        self.method = method
        self.alpha = alpha
        self.label_range = label_range
        self.device = device
        self.options = options

    def fit(self, X: Any, y: Any) -> "SimilarityRegressor":
        self.scorer_ = load(self.model, self.device).fit(
            X, y, self.method, label_range=self.label_range, alpha=self.alpha, **self.options or {}
        )
        labels = np.asarray(y, float)
        self._calibration, self._values = None, np.array([labels.min(), labels.max()])
        if (is_yes := yes_or_no(labels)) is not None:  # which leave the scores on their old scale
            self._calibration = LogisticRegression().fit(self.scorer_.predict(X)[:, None], is_yes)
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        scores = self.scorer_.predict(X)
        if self._calibration is None or len(scores) == 0:
            return np.interp(scores, (0, 5), bounds_of(self.label_range))
        return np.asarray(self._calibration.predict_proba(scores[:, None]) @ self._values)


class SimilarityFeatures(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """The features of `model`, a name or a folder. Fitting only loads it."""

    def __init__(self, model: str = "default", *, device: str = "auto") -> None:
        self.model = model
        self.device = device

    def fit(self, X: Any, y: Any = None) -> "SimilarityFeatures":
        self.scorer_ = load(self.model, self.device)
        return self

    def transform(self, X: Any) -> NDArray[np.float32]:
        check_is_fitted(self)
        return self.scorer_.features(X)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        return np.array(self.scorer_.feature_names, dtype=object)
