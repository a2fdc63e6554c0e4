"""Removing the trace that a row's own labels leave in its leave-one-out scores."""

import numpy as np


def without_own_trace(
    scores: np.ndarray, Y: np.ndarray, weights: np.ndarray, reach: np.ndarray | float = 1.0
) -> np.ndarray:
    """Leaving a row out lowers the frequency of its labels, and with it their scores.

    Where the signal is weak, a combiner learns to read the scores backwards. So the expected drop
    is added back. `reach` is how far a row's score moves if all other rows' labels move by one.
    """
    prior = np.average(Y, axis=0, weights=weights)
    share = weights / np.maximum(weights.sum() - weights, weights)
    return scores + (reach * share)[:, None] * (Y - prior)
