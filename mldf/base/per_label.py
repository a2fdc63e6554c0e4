"""Single-output estimators on a label matrix."""

import copy
from typing import Any, NamedTuple, Self

import numpy as np

from mldf.base.estimator import label_scores


class _Constant(NamedTuple):
    value: int

    def predict(self, X: Any) -> np.ndarray:
        return np.full(X.shape[0], self.value)


class PerLabel:
    """One copy of an estimator per label.

    Unlike scikit-learn's wrappers, it takes any estimator that gives scores in some form, and
    labels that are constant in training.
    """

    _multilabel = True

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Any, Y: np.ndarray, **options: Any) -> Self:
        self.models = [self._fit_one(X, y, options) for y in Y.astype(np.int64).T]
        return self

    def _fit_one(self, X: Any, y: np.ndarray, options: dict[str, Any]) -> Any:
        if y.min() == y.max():
            return _Constant(y[0])
        model = copy.deepcopy(self.estimator)
        model.fit(X, y, **options)
        return model

    def predict_proba(self, X: Any) -> np.ndarray:
        return np.column_stack([_scores(model, X) for model in self.models])

    def predict(self, X: Any) -> np.ndarray:
        return np.column_stack(
            [
                model.predict(X) if hasattr(model, "predict") else _scores(model, X) > 0.5
                for model in self.models
            ]
        )


def _scores(model: Any, X: Any) -> np.ndarray:
    if hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(X)).reshape(X.shape[0], -1)[:, -1]
    return label_scores(model, X, 1)[:, 0]
