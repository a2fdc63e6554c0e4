"""Three ways to fit kernel ridge regression, and to score each training row without its labels.

Each takes the rows' `ridge`, (n_rows,) of float32: the penalty over the row's weight.
"""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np

from mldf.learners.plus.learner import Labels
from mldf.learners.plus.leave_one_out import debias_leave_one_out
from mldf.learners.plus.solvers import inverse_factor, panels, solve, solve_on_subsets, whiten

# Given some training rows, it returns their kernel values, (len(rows), n_landmarks) of float32.
Kernel: TypeAlias = Callable[[np.ndarray | slice], np.ndarray]

_BLOCK_ROWS = 2048
_LANDMARK_RIDGE = 0.01  # keeps landmarks that are nearly alike apart
_LABELS_AT_ONCE = 32


class Solution(NamedTuple):
    """A new row's scores are its kernel values @ coefficients + intercepts."""

    coefficients: np.ndarray  # (n_landmarks, n_labels)
    intercepts: np.ndarray  # (n_labels,)
    left_out: np.ndarray  # (n_rows, n_labels): the training rows' scores


def leave_one_out(
    gram: np.ndarray, targets: np.ndarray, ridge: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the coefficients and leave-one-out errors for the kernel `gram` + 1. Overwrites it."""
    gram += 1  # stands for an intercept
    # The floor keeps a heavily weighted row within float32's reach.
    inverse = inverse_factor(gram, np.maximum(ridge, 2e-6 * len(gram)))
    coefficients = solve(inverse, targets)
    return coefficients, coefficients / np.einsum("ij,ij->j", inverse, inverse)[:, None]


def fit_exactly(kernel: Kernel, labels: Labels, ridge: np.ndarray) -> Solution:
    """Every row is a landmark. Time grows with the cube of the rows."""
    coefficients, errors = leave_one_out(_gram(kernel, len(ridge)), _targets(labels), ridge)
    coefficients = coefficients[:, :-1]
    return Solution(coefficients, labels.prior + coefficients.sum(0), _scores(labels, errors))


def fit_on_landmarks(
    kernel: Kernel, labels: Labels, ridge: np.ndarray, landmarks: np.ndarray
) -> Solution:
    """Nyström's approximation, in two passes over the rows that keep only a block of them."""
    among = _gram(lambda rows: kernel(landmarks[rows]), len(landmarks))
    centre, targets = among.mean(axis=0), _targets(labels)

    def features(rows: slice) -> np.ndarray:
        """Centred, so that float32 can sum their products; with a 1 for the intercept."""
        block = np.ones((rows.stop - rows.start, len(centre) + 1), np.float32)
        np.subtract(kernel(rows), centre, out=block[:, :-1])
        return block

    scatter = np.zeros((len(centre) + 1,) * 2)
    moments = np.zeros((len(scatter), targets.shape[1]))
    for rows in panels(len(ridge), _BLOCK_ROWS):
        roots, block = ridge[rows, None] ** -0.5, features(rows)
        block *= roots
        scatter += block.T @ block
        moments += block.T @ (targets[rows] * roots)
    rounding = 2e-5 * scatter.diagonal()[:-1].mean()
    scatter[:-1, :-1] += among
    del among
    inverse = inverse_factor(
        scatter, np.append(np.full(len(centre), _LANDMARK_RIDGE + rounding), 1)
    )
    solution, inverse = solve(inverse, moments).astype(np.float32), inverse.astype(np.float32)
    del scatter
    for rows in panels(len(ridge), _BLOCK_ROWS):
        block = features(rows)
        leverage = np.square(whiten(block, inverse)).sum(axis=1) / ridge[rows]
        targets[rows] -= block @ solution
        targets[rows] /= 1 - np.minimum(leverage, 0.999)[:, None]
    coefficients = solution[:-1, :-1]
    intercepts = labels.prior + solution[-1, :-1] - centre.astype(float) @ coefficients
    return Solution(coefficients, intercepts, _scores(labels, targets))


def fit_with_gaps(
    kernel: Kernel, labels: Labels, ridge: np.ndarray, landmarks: np.ndarray, folds: np.ndarray
) -> Solution:
    """Fit each label on its known rows: once without each fold, and once on them all."""
    assert labels.known is not None
    n_rows, n_labels = labels.Y.shape
    among, exact = (
        _gram(lambda rows: kernel(landmarks[rows]), len(landmarks)),
        len(landmarks) == n_rows,
    )
    among += 1
    features = among  # or, on landmarks, rows whose products are the kernel
    if not exact:
        whitening = inverse_factor(among.astype(float), _LANDMARK_RIDGE).astype(np.float32)
        features = np.empty((n_rows, len(landmarks)), np.float32)
        for block in panels(n_rows, _BLOCK_ROWS):
            features[block] = whiten(kernel(block) + 1, whitening)

    n_fits, centred = folds.max() + 2, labels.centred()
    left_out = np.empty((n_rows, n_labels), np.float32)
    coefficients = np.empty((len(landmarks), n_labels), np.float32)
    for some in panels(n_labels, _LABELS_AT_ONCE):
        # Neighbouring labels are often known on the same rows, and the others need no work.
        rows = np.flatnonzero(labels.known[:, some].any(axis=1))
        part = features if len(rows) == n_rows else features[np.ix_(rows, rows) if exact else rows]

        def times_gram(duals: np.ndarray, part: np.ndarray = part) -> np.ndarray:
            return _product(part, duals if exact else _product(part.T, duals))

        fitted_on = folds[rows, None] != np.arange(n_fits)
        used = np.hstack([fit[:, None] & labels.known[rows, some] for fit in fitted_on.T])
        duals = np.zeros((n_rows, used.shape[1]), np.float32)
        targets = np.tile(centred[rows, some], n_fits)
        duals[rows] = solve_on_subsets(times_gram, ridge[rows], targets, used)
        weights = duals if exact else _product(features.T, duals)
        by_fit = _product(features, weights).reshape(n_rows, n_fits, -1)
        left_out[:, some] = by_fit[np.arange(n_rows), folds] + labels.prior[some]
        whole = weights.reshape(len(weights), n_fits, -1)[:, -1]
        coefficients[:, some] = whole if exact else whitening.T @ whole
    return Solution(coefficients, labels.prior + coefficients.sum(axis=0, dtype=float), left_out)


def _gram(kernel: Kernel, size: int) -> np.ndarray:
    gram = np.empty((size, size), np.float32)
    for rows in panels(size):
        gram[rows] = kernel(rows)
    return gram


def _product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    parts = [left[rows] @ right for rows in panels(len(left), 1 + (1 << 23) // (1 + len(right)))]
    return np.vstack(parts or [left @ right])


def _targets(labels: Labels) -> np.ndarray:
    """A last target of all ones gives each row's sensitivity to the other rows' labels."""
    return np.column_stack([labels.centred(), np.ones(len(labels.Y), np.float32)])


def _scores(labels: Labels, errors: np.ndarray) -> np.ndarray:
    return debias_leave_one_out(labels.Y - errors[:, :-1], labels, 1 - errors[:, -1])
