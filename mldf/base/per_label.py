"""Single-output estimators on a label matrix."""

import copy
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit

from mldf.core.errors import InputError
from mldf.core.matrices import Matrix


class _Constant(NamedTuple):
    value: int

    def predict(self, X: Any) -> np.ndarray:
        return np.full(X.shape[0], self.value)


class PerLabel:
    """One copy of an estimator per label.

    Unlike scikit-learn's wrappers, it takes any estimator that gives scores in some form, and
    labels that are constant in training.
    """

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


def label_scores(estimator: Any, X: Matrix, n_labels: int) -> np.ndarray:
    """Return any fitted multi-output estimator's scores as rows × labels in [0, 1]."""
    if hasattr(estimator, "predict_proba"):
        scores = estimator.predict_proba(X)
        if isinstance(scores, list):
            pairs = zip(scores, estimator.classes_, strict=True)
            scores = np.column_stack([_share_of_ones(*pair) for pair in pairs])
        elif n_labels == 1 and np.ndim(getattr(estimator, "classes_", None)) == 1:
            scores = _share_of_ones(scores, estimator.classes_)
    elif hasattr(estimator, "decision_function"):
        scores = expit(estimator.decision_function(X))
    else:
        scores = estimator.predict(X)
    scores = np.asarray(scores.toarray() if hasattr(scores, "toarray") else scores, np.float64)
    if scores.ndim == 1:
        scores = scores[:, None]
    name = type(estimator).__name__
    if scores.shape != (X.shape[0], n_labels):
        raise InputError(f"{name} gave scores of shape {scores.shape} for {n_labels} labels.")
    if np.isnan(scores).any():
        raise InputError(f"{name} gave scores that are not numbers.")
    return np.clip(scores, 0, 1)


def _share_of_ones(probabilities: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """A label that was constant in training has one class, which may be either."""
    if len(classes) == 1:
        return np.full(len(probabilities), float(classes[0]))
    return probabilities[:, -1]
