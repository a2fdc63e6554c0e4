"""Correcting the bias of leave-one-out and out-of-bag scores."""

import numpy as np


def debias_leave_one_out(
    scores: np.ndarray, Y: np.ndarray, weights: np.ndarray, sensitivity: np.ndarray | float = 1.0
) -> np.ndarray:
    """Return the scores, (n_rows, n_labels), plus the drop that leaving each row out causes.

    Leaving a row out lowers the frequency of its labels, and with it their scores. Where the signal
    is weak, a combiner would learn from this that a low score means a true label. `sensitivity`,
    (n_rows,), is how far a row's score moves if all other rows' labels move by one.
    """
    prior = np.average(Y, axis=0, weights=weights)
    share = weights / np.maximum(weights.sum() - weights, weights)
    return scores + (sensitivity * share)[:, None] * (Y - prior)
