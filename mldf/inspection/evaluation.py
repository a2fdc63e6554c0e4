"""Scoring a caller's predictions."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse

from mldf.core.errors import InputError
from mldf.core.matrices import is_frame, unmasked
from mldf.encoding.labels import label_matrix
from mldf.measures import MEASURES, find_measure


def evaluate(
    Y: Any, scores: Any, predictions: Any = None, *, measures: Iterable[str] | None = None
) -> dict[str, float]:
    """Return each measure of the scores against the true labels, by its name.

    Parameters
    ----------
    Y : array or data frame of shape (n_rows, n_labels)
        The true labels, as 0 and 1. One that is NaN, NA or masked is unknown, and does not count.
    scores : array or data frame of shape (n_rows, n_labels)
        Higher means likelier. Only "brier" needs them to lie between 0 and 1. If `Y` is a data
        frame too, columns are matched by name.
    predictions : array or data frame of shape (n_rows, n_labels), optional
        0 and 1, for Hamming loss, the F1 measures and subset accuracy. The default is
        `scores > 0.5`.
    measures : list of str, optional
        The default is "hamming_loss", "one_error", "coverage", "ranking_loss",
        "average_precision" and "macro_auc". There are also "micro_f1", "macro_f1", "row_f1",
        "subset_accuracy", "micro_auc", "micro_average_precision", "macro_average_precision",
        "brier", and for any K "precision_at_K", "recall_at_K" and "ndcg_at_K".

    Returns
    -------
    dict of str to float
        A measure is NaN only if it leaves out every row, or every label.

    Examples
    --------
    >>> from mldf import evaluate
    >>> Y = [[1, 0, 1], [0, 1, 0]]
    >>> scores = [[0.9, 0.2, 0.4], [0.6, 0.7, 0.1]]
    >>> evaluate(Y, scores)["average_precision"]
    1.0
    >>> evaluate(Y, scores, measures=["subset_accuracy", "precision_at_2"])
    {'subset_accuracy': 0.0, 'precision_at_2': 0.75}
    """
    names = MEASURES if measures is None else [measures] if isinstance(measures, str) else measures
    chosen = [find_measure(name) for name in names]
    if np.ndim(Y) != 2:
        raise InputError(f"Y must be rows × labels; got shape {np.shape(Y)}.")
    scores, predictions = _in_order_of(Y, scores), _in_order_of(Y, predictions)
    Y = label_matrix(Y, missing=True)
    P = np.asarray(scores.toarray() if sparse.issparse(scores) else unmasked(scores), np.float64)
    decided = P if predictions is None else label_matrix(predictions)
    for name, matrix in (("scores", P), ("predictions", decided)):
        if matrix.shape != Y.shape or not Y.size:
            raise InputError(f"Y has shape {Y.shape}, and {name} {matrix.shape}.")
    if (bad := np.argwhere(~np.isfinite(P))).size:
        row, label = bad[0]
        raise InputError(f"scores holds {P[row, label]} in row {row + 1}, column {label + 1}.")
    for measure in chosen:
        if measure.takes == "probabilities" and not 0 <= P.min() <= P.max() <= 1:
            raise InputError(
                f"{measure.name} needs probabilities; scores runs from {P.min():g} to {P.max():g}."
            )
    return {
        measure.name: measure.score(Y, decided if measure.takes == "predictions" else P)
        for measure in chosen
    }


def _in_order_of(Y: Any, table: Any) -> Any:
    """Two frames with the same column names are matched by name."""
    if is_frame(Y) and is_frame(table) and set(Y.columns) == set(table.columns):
        return table[Y.columns]
    return table
