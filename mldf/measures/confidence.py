"""The confidence of each measure. Every function takes units × scores and returns log α per unit.

The ranking confidence is a product of as many factors as the unit has scores, and underflows on a
long one, so all four are kept as logarithms.
"""

import numpy as np


def log_decisiveness(P: np.ndarray) -> np.ndarray:
    """For Hamming loss: the mean of max(p, 1 − p)."""
    return np.log(np.maximum(P, 1 - P).mean(axis=1))


def log_top_score(P: np.ndarray) -> np.ndarray:
    """For one-error: the highest score."""
    with np.errstate(divide="ignore"):
        return np.log(P.max(axis=1))


def log_shallowness(P: np.ndarray) -> np.ndarray:
    """For coverage: one minus the expected position of the last relevant label, over k."""
    rising = np.sort(P, axis=1)
    k = P.shape[1]
    none_lower = np.ones_like(rising)
    np.cumprod(1 - rising[:, :-1], axis=1, out=none_lower[:, 1:])
    expected_position = (rising * none_lower * np.arange(k, 0, -1)).sum(axis=1)
    with np.errstate(divide="ignore"):
        return np.log(np.maximum(1 - expected_position / k, 0))


def log_perfect_order(P: np.ndarray) -> np.ndarray:
    """For the ranking measures: the chance that no irrelevant item outranks a relevant one."""
    falling = np.sort(P, axis=1)[:, ::-1]
    terms = np.zeros((len(P), P.shape[1] + 1))
    with np.errstate(divide="ignore"):
        np.cumsum(np.log(falling), axis=1, out=terms[:, 1:])
        terms[:, :-1] += np.cumsum(np.log1p(-falling)[:, ::-1], axis=1)[:, ::-1]
    largest = terms.max(axis=1)
    return largest + np.log(np.exp(terms - largest[:, None]).sum(axis=1))
