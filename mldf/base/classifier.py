"""What every classifier shares: its target, and one rule from scores to labels."""

from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags, check_consistent_length

from mldf.base.estimator import Estimator
from mldf.base.inputs import check_gaps, check_labels_to_learn, row_weights
from mldf.core.errors import InputError
from mldf.core.matrices import Matrix
from mldf.encoding.target import TargetEncoder
from mldf.measures import find_measure

# scikit-learn wants multi-label scores strictly between 0 and 1.
_MARGIN = 1e-15


class MultiLabelClassifier(ClassifierMixin, Estimator):
    """A subclass writes `_fit` and `_scores`, and sees only float features and 0/1 labels.

    Attributes
    ----------
    target_encoder_ : TargetEncoder
        What is known of the labels or classes.
    """

    _parameter_constraints: dict[str, Any] = {}  # noqa: RUF012
    _scans_rows = False  # whether it slides windows over the features, which must then stay alike
    _learns_from_gaps = False  # whether `_fit` takes a Y with unknown labels; see `core/gaps.py`
    _bytes_per_score = 0  # the least that a fit takes for each row and label

    def _fit(self, X: Matrix, Y: np.ndarray, sample_weight: np.ndarray | None) -> None:
        """Fit to X, (n_rows, n_features), and Y, (n_rows, n_labels) of uint8 or with gaps."""
        raise NotImplementedError

    def _scores(self, X: Matrix) -> np.ndarray:
        """Return scores from 0 to 1, (n_rows, n_labels)."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array, sparse matrix or data frame of shape (n_rows, n_features)
            NaN means missing. A frame may also hold categories and an identifier.
        y : array, sparse matrix or data frame of shape (n_rows, n_labels)
            The labels, as 0/1, ±1, yes/no or true/false. Or else a list or set of tags for each
            row, or one class value for each row. A label that is NaN, NA or masked is unknown,
            which MLDF+, MLDF and the forest accept.
        sample_weight : array of shape (n_rows,), optional
        """
        self._fit(*self._learn_inputs(X, y, sample_weight))
        self._fitted = True
        return self

    def _learn_inputs(
        self, X: Any, y: Any, sample_weight: Any = None
    ) -> tuple[Matrix, np.ndarray, np.ndarray | None]:
        X = self._learn_features(X, scanned=self._scans_rows)
        Y = self._learn_target(y)
        check_consistent_length(X, Y)
        check_gaps(Y, self.target_encoder_.names, type(self).__name__, self._learns_from_gaps)
        check_labels_to_learn(Y, self._bytes_per_score)
        return X, Y, row_weights(sample_weight, X)

    def _learn_target(self, y: Any) -> np.ndarray:
        self.target_encoder_, Y = TargetEncoder.learn(y)
        return Y

    @property
    def n_labels_(self) -> int:
        """The number of labels, or of classes."""
        return self.target_encoder_.n_labels

    @property
    def classes_(self) -> np.ndarray:
        """The class values, (n_classes,); or each label's absent and present, (n_labels, 2)."""
        target = self.target_encoder_
        if not target.multilabel:
            return target.values
        # One pair per label: scikit-learn's scorers would read a flat [0, 1] as a binary target.
        return np.tile([-1 if target.values[0] == -1 else 0, 1], (target.n_labels, 1))

    @property
    def label_names_(self) -> list[str] | None:
        """The labels' names, after a fit to a data frame or to tags."""
        return self.target_encoder_.label_names

    @label_names_.setter
    def label_names_(self, names: list[str] | None) -> None:
        self.target_encoder_ = self.target_encoder_._replace(label_names=names)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return scores, (n_rows, n_labels). After a fit to class values, each row sums to 1."""
        return self._as_probabilities(self._scores(self._features(X)))

    def predict(self, X: Any) -> np.ndarray:
        """Return each label's decision, (n_rows, n_labels); or the best class, (n_rows,).

        A label is present where its score is above 0.5, or above `thresholds_` if the model has
        them. The values are 0 and 1, or -1 and 1 if the training labels were.
        """
        return self._decide(self.predict_proba(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the share of rows whose known labels are all right. Labels match by name."""
        decided, target = decide(self, self.predict_proba(X)), self.target_encoder_
        if not target.multilabel:
            return float(accuracy_score(y, target.decode(decided), sample_weight=sample_weight))
        if (Y := target.encode(y)).shape != decided.shape:
            raise InputError(f"y has shape {Y.shape}, and the predictions {decided.shape}.")
        return find_measure("subset_accuracy").score(Y, decided, row_weights(sample_weight, Y))

    def _as_probabilities(self, scores: np.ndarray) -> np.ndarray:
        scores = np.clip(np.asarray(scores, np.float64), _MARGIN, 1 - _MARGIN)
        multilabel = self.target_encoder_.multilabel
        return scores if multilabel else scores / scores.sum(axis=1, keepdims=True)

    def _decide(self, scores: np.ndarray) -> np.ndarray:
        return self.target_encoder_.decode(decide(self, scores))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


def decide(model: MultiLabelClassifier, scores: np.ndarray) -> np.ndarray:
    """Return what the model makes of its scores, as 0 and 1 of uint8, (n_rows, n_labels)."""
    return model.target_encoder_.decide(scores, getattr(model, "thresholds_", 0.5))
