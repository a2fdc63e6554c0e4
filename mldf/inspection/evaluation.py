"""Scoring a caller's predictions on all six measures."""

from typing import Any

import numpy as np
from scipy import sparse

from mldf.core.errors import InputError
from mldf.core.matrices import is_frame
from mldf.encoding.labels import label_matrix
from mldf.measures.measure import MEASURES


def evaluate(Y: Any, scores: Any, predictions: Any = None) -> dict[str, float]:
    """Return the six measures of rows × labels `scores` against the true labels `Y`.

    Hamming loss is taken on `predictions` if they are given, and otherwise on `scores > 0.5`.
    A measure is NaN only if it leaves out every row, or every label.
    """
    if np.ndim(Y) != 2:
        raise InputError(f"Y must be rows × labels; got shape {np.shape(Y)}.")
    scores, predictions = _in_order_of(Y, scores), _in_order_of(Y, predictions)
    Y = label_matrix(Y)
    P = np.asarray(scores.toarray() if sparse.issparse(scores) else scores, np.float64)
    decided = P if predictions is None else label_matrix(predictions)
    for name, matrix in (("scores", P), ("predictions", decided)):
        if matrix.shape != Y.shape or not Y.size:
            raise InputError(f"Y has shape {Y.shape}, and {name} {matrix.shape}.")
    if (bad := np.argwhere(~np.isfinite(P))).size:
        row, label = bad[0]
        raise InputError(f"scores holds {P[row, label]} in row {row + 1}, column {label + 1}.")
    return {
        name: measure.score(Y, decided if name == "hamming_loss" else P)
        for name, measure in MEASURES.items()
    }


def _in_order_of(Y: Any, table: Any) -> Any:
    """Two frames with the same column names are matched by name."""
    if is_frame(Y) and is_frame(table) and set(Y.columns) == set(table.columns):
        return table[Y.columns]
    return table
