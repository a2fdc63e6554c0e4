"""Two labels in scikit-learn's StackingClassifier.

Given scores with two columns, the stack takes them for the no and the yes of one class, and drops
the first label's without a word. It reads a list with one such pair per label rightly. It tells an
estimator nothing of itself, but it does clone it, so that is where we find out.
"""

import inspect

import numpy as np

_STACK = "sklearn.ensemble._stacking"


def called_by_a_stack() -> bool:
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__name__") != _STACK:
        frame = frame.f_back
    return frame is not None


def as_pairs(scores: np.ndarray) -> list[np.ndarray]:
    """Turn (n_rows, n_labels) into each label's no and yes, (n_rows, 2)."""
    return [np.column_stack([1 - column, column]) for column in scores.T]


def as_matrix(scores: np.ndarray | list[np.ndarray]) -> np.ndarray:
    return np.column_stack([pair[:, 1] for pair in scores]) if isinstance(scores, list) else scores
