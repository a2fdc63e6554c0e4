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
    if not exact:
        whitening = inverse_factor(among.astype(float), _LANDMARK_RIDGE).astype(np.float32)
        features = np.empty((n_rows, len(landmarks)), np.float32)
        for rows in panels(n_rows, _BLOCK_ROWS):
            features[rows] = whiten(kernel(rows) + 1, whitening)

    def project(duals: np.ndarray) -> np.ndarray:
        return sum(features[rows].T @ duals[rows] for rows in panels(n_rows, _BLOCK_ROWS))

    def times_gram(duals: np.ndarray) -> np.ndarray:
        left, right = (among, duals) if exact else (features, project(duals))
        return np.vstack([left[rows] @ right for rows in panels(n_rows, _BLOCK_ROWS)])

    fitted_on = folds[:, None] != np.arange(folds.max() + 2)  # (n_rows, n_fits)
    centred, left_out = labels.centred(), np.empty((n_rows, n_labels), np.float32)
    coefficients = np.empty((len(landmarks), n_labels), np.float32)
    for some in panels(n_labels, _LABELS_AT_ONCE):
        used = (fitted_on[:, :, None] & labels.known[:, None, some]).reshape(n_rows, -1)
        duals = solve_on_subsets(
            times_gram, ridge, np.tile(centred[:, some], fitted_on.shape[1]), used
        )
        by_fit = times_gram(duals).reshape(*fitted_on.shape, -1)
        left_out[:, some] = by_fit[np.arange(n_rows), folds] + labels.prior[some]
        duals = duals.reshape(by_fit.shape)[:, -1]
        coefficients[:, some] = duals if exact else whitening.T @ project(duals)
    return Solution(coefficients, labels.prior + coefficients.sum(axis=0, dtype=float), left_out)


def _gram(kernel: Kernel, size: int) -> np.ndarray:
    gram = np.empty((size, size), np.float32)
    for rows in panels(size):
        gram[rows] = kernel(rows)
    return gram


def _targets(labels: Labels) -> np.ndarray:
    """A last target of all ones gives each row's sensitivity to the other rows' labels."""
    return np.column_stack([labels.centred(), np.ones(len(labels.Y), np.float32)])


def _scores(labels: Labels, errors: np.ndarray) -> np.ndarray:
    return debias_leave_one_out(labels.Y - errors[:, :-1], labels, 1 - errors[:, -1])
