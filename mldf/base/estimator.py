"""What every estimator shares: checked inputs, class values, and one rule from scores to labels."""

import os
from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags, check_consistent_length, check_random_state
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import check_is_fitted

from mldf.base.inputs import known_features, label_matrix, learn_features, learn_target, row_weights
from mldf.core.errors import InputError
from mldf.core.matrices import Matrix, is_frame

# scikit-learn wants multi-label scores strictly between 0 and 1.
_MARGIN = 1e-15

POSITIVE_INTEGER = Interval(Integral, 1, None, closed="left")
COMMON_PARAMETERS: dict[str, Any] = {"n_jobs": [Integral, None], "random_state": ["random_state"]}


def draw_seed(random_state: Any) -> int:
    return int(check_random_state(random_state).randint(2**31 - 1))


class Estimator(BaseEstimator):
    """Takes sparse rows, missing values and label matrices, and sets `_fitted` when a fit ends.

    `mldf.storage` says which estimators its files can hold.
    """

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to one file, which `mldf.load_model` reads."""
        from mldf.storage import save_model

        save_model(self, path)

    def __sklearn_is_fitted__(self) -> bool:
        return getattr(self, "_fitted", False)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = True
        return tags


class MultiLabelClassifier(ClassifierMixin, Estimator):
    """A subclass writes `_fit` and `_scores`, and sees only float features and 0/1 labels."""

    _parameter_constraints: dict[str, Any] = {}  # noqa: RUF012

    def _fit(self, X: Matrix, Y: np.ndarray, sample_weight: np.ndarray | None) -> None:
        raise NotImplementedError

    def _scores(self, X: Matrix) -> np.ndarray:
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to a rows × labels matrix, or to one class value per row."""
        self._fitted = False
        self._validate_params()
        X = learn_features(self, X)
        Y = self._learn_target(y)
        check_consistent_length(X, Y)
        self._fit(X, Y, row_weights(sample_weight, X))
        self._fitted = True
        return self

    def _learn_target(self, y: Any) -> np.ndarray:
        Y, classes = learn_target(y)
        self.n_labels_ = Y.shape[1]
        self._multilabel = classes is None
        # One pair per label: scikit-learn's scorers would read a flat [0, 1] as a binary target.
        self.classes_ = np.tile([0, 1], (self.n_labels_, 1)) if classes is None else classes
        self.label_names_ = [str(name) for name in y] if is_frame(y) and classes is None else None
        numeric = isinstance(y, np.ndarray) and y.dtype.kind in "biuf"
        self._label_dtype = y.dtype.name if numeric else "int64"
        return Y

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return rows × labels of scores. After a fit to class values, each row sums to 1."""
        return self._as_probabilities(self._scores(self._features(X)))

    def predict(self, X: Any) -> np.ndarray:
        """Return 1 where a score is above 0.5; after a fit to class values, the best class."""
        return self._decide(self.predict_proba(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the share of rows predicted exactly."""
        predictions = self.predict(X)
        truth = label_matrix(y) if self._multilabel else y
        return float(accuracy_score(truth, predictions, sample_weight=sample_weight))

    def _features(self, X: Any) -> Matrix:
        check_is_fitted(self)
        return known_features(self, X)

    def _as_probabilities(self, scores: np.ndarray) -> np.ndarray:
        scores = np.clip(np.asarray(scores, np.float64), _MARGIN, 1 - _MARGIN)
        return scores if self._multilabel else scores / scores.sum(axis=1, keepdims=True)

    def _decide(self, scores: np.ndarray) -> np.ndarray:
        if self._multilabel:
            return (scores > 0.5).astype(self._label_dtype)
        return self.classes_[scores.argmax(axis=1)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


def label_scores(estimator: Any, X: Matrix, n_labels: int) -> np.ndarray:
    """Return any fitted multi-output estimator's scores as rows × labels in [0, 1]."""
    if hasattr(estimator, "predict_proba"):
        scores = estimator.predict_proba(X)
        if isinstance(scores, list):
            pairs = zip(scores, estimator.classes_, strict=True)
            scores = np.column_stack([_share_of_ones(*pair) for pair in pairs])
        elif n_labels == 1 and not getattr(estimator, "_multilabel", False):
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
