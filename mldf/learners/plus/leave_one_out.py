"""Correcting the bias of leave-one-out and out-of-bag scores."""

import numpy as np

from mldf.learners.plus.learner import Labels


def debias_leave_one_out(
    scores: np.ndarray, labels: Labels, sensitivity: np.ndarray | float = 1.0
) -> np.ndarray:
    """Return the scores, (n_rows, n_labels), plus the drop that leaving each row out causes.

    Leaving a row out lowers the frequency of its labels, and with it their scores. Where the signal
    is weak, a combiner would learn from this that a low score means a true label. `sensitivity`,
    (n_rows,), is how far a row's score moves if all other rows' labels move by one.
    """
    weights = labels.weights[:, None]
    totals = labels.totals[:1] if labels.known is None else labels.totals
    drop = labels.centred()
    drop *= np.reshape(sensitivity, (-1, 1)) * weights / np.maximum(totals - weights, weights)
    drop += scores
    return drop
