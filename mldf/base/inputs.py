"""Checks at the door: features, targets and weights as callers pass them, made uniform."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.exceptions import DataConversionWarning
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from mldf.core.errors import InputError
from mldf.core.matrices import Matrix, is_frame

_FEATURE_RULES: dict[str, Any] = {
    "accept_sparse": "csr",
    "dtype": [np.float64, np.float32],
    "ensure_all_finite": "allow-nan",
}


def learn_features(estimator: Any, X: Any) -> Matrix:
    """Return X as floats, and note its columns on the estimator."""
    estimator._columns = None
    if not is_frame(X):
        return _canonical(validate_data(estimator, X, **_FEATURE_RULES))
    from mldf.encoding.columns import Columns

    estimator._columns = Columns.learn(X)
    estimator.n_features_in_ = X.shape[1]
    vars(estimator).pop("feature_names_in_", None)
    if all(isinstance(name, str) for name in X.columns):
        estimator.feature_names_in_ = np.asarray(X.columns, dtype=object)
    return known_features(estimator, X)


def known_features(estimator: Any, X: Any) -> Matrix:
    """Return new rows as floats, in the columns that the estimator was fitted on."""
    columns = estimator._columns
    if columns is not None and is_frame(X):
        return _canonical(check_array(columns.encode(X), input_name="X", **_FEATURE_RULES))
    if columns is not None:
        as_given = [str(name) for name in columns.names] == list(columns.encoded_names)
        if not as_given or len(columns.names) != estimator.n_features_in_:
            raise InputError(
                "The model was fitted on a data frame with categories or an identifier column, "
                "so new rows must be a data frame too."
            )
    return _canonical(validate_data(estimator, X, reset=False, **_FEATURE_RULES))


def _canonical(X: Matrix) -> Matrix:
    if isinstance(X, np.ndarray):
        return X
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return X


def label_matrix(Y: Any) -> np.ndarray:
    """Return rows × labels of 0 and 1, as bytes."""
    if sparse.issparse(Y):
        Y = Y.toarray()
    if isinstance(Y, np.ndarray) and Y.ndim == 2 and Y.dtype.kind in "biuf":
        present = np.asarray(Y == 1)
        if np.count_nonzero(present) == np.count_nonzero(Y):
            return np.ascontiguousarray(present).view(np.uint8)
    from mldf.encoding.labels import parse_labels

    return np.ascontiguousarray(parse_labels(Y if is_frame(Y) else np.asarray(Y)), dtype=np.uint8)


def learn_target(y: Any) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the label matrix, and the class values if y held one class per row."""
    if y is None:
        raise InputError("This estimator requires y to be passed, but the target y is None.")
    if not (sparse.issparse(y) or hasattr(y, "iloc")):
        y = np.asarray(y)
    if y.ndim > 2 or 0 in y.shape:
        raise InputError(f"y must be rows × labels or one class per row; got shape {y.shape}.")
    if y.ndim == 2:
        try:
            return label_matrix(y), None
        except InputError:
            if y.shape[1] > 1 or sparse.issparse(y):
                raise
        warnings.warn(
            "A column-vector y was passed when a 1d array was expected.",
            DataConversionWarning,
            stacklevel=3,
        )
    return one_hot(y)


def one_hot(y: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return rows × classes of 0 and 1, and the class values."""
    if hasattr(y, "isna") and (missing := np.flatnonzero(y.isna())).size:
        raise InputError(f"y has no class in row {missing[0] + 1}: Input y contains NaN.")
    y = check_array(column_or_1d(y), ensure_2d=False, dtype=None, input_name="y")
    check_classification_targets(y)
    classes, positions = np.unique(y, return_inverse=True)
    Y = np.zeros((len(y), len(classes)), np.uint8)
    Y[np.arange(len(y)), positions] = 1
    return Y, classes


def row_weights(sample_weight: Any, X: Matrix) -> np.ndarray | None:
    if sample_weight is None:
        return None
    weights = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weights.ndim != 1:
        raise InputError(f"sample_weight must hold one number per row; got shape {weights.shape}.")
    check_consistent_length(X, weights)
    if (negative := np.flatnonzero(weights < 0)).size:
        raise InputError(f"sample_weight is negative in row {negative[0] + 1}.")
    if not weights.any():
        raise InputError("sample_weight must contain at least one non-zero weight; all are zero.")
    return weights
