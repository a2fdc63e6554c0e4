"""Kernel ridge regression, tuned and scored by leave-one-out in closed form.

The kernel is exp(−rate · distance) + 1, where the 1 stands for an intercept.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.linalg import blas, lapack

from mldf.learners.plus.distances import distance_blocks
from mldf.learners.plus.learner import InputWidths, TrainingRows
from mldf.learners.plus.leave_one_out import debias_leave_one_out
from mldf.learners.plus.points import Inputs, Points
from mldf.storage import require, stored

MAX_EXACT_ROWS = 10_000  # above this, Nyström's approximation on random landmarks
N_LANDMARKS = 3000
_TUNING_ROWS = 1500
_RATE_STEPS = range(-3, 7)  # powers of 2, over the mean distance
_PENALTY_STEPS = range(-3, 5)  # powers of 3
# Later layers read leave-one-out scores, whose small differences leak each row's own labels. With a
# weak penalty the regression would fit those, look excellent in training, and fail on new rows.
_PENALTY_STEPS_ON_SCORES = range(0, 5)


@stored("kernel-ridge", role="plus learner")
class KernelRidge(NamedTuple):
    landmarks: Points  # the training rows, or a sample of them
    manhattan: bool  # or else the squared Euclidean distance
    rate: float
    coefficients: np.ndarray  # (n_landmarks, n_labels), float32
    prior: np.ndarray  # (n_labels,), float64

    @staticmethod
    def plan(rows: TrainingRows) -> list[dict[str, Any]]:
        dense, words = rows.inputs.points
        # Among words that are present or absent the two distances are the same.
        if rows.depth == 1 and 4 * dense.size > words.nnz:
            return [{"manhattan": False}, {"manhattan": True}]
        return [{"manhattan": False}]

    @classmethod
    def fit(cls, rows: TrainingRows, manhattan: bool) -> tuple[Self, np.ndarray]:
        points, Y, weights, prior = rows.inputs.points, rows.Y, rows.weights, rows.prior
        targets = (Y - prior).astype(np.float32)
        shuffled = np.random.default_rng(rows.seed).permutation(len(Y))
        some = np.sort(shuffled[:_TUNING_ROWS])
        steps = _PENALTY_STEPS if rows.depth == 1 else _PENALTY_STEPS_ON_SCORES
        rate, penalty = _tune(points.take(some), targets[some], weights[some], manhattan, steps)
        exact = len(Y) <= MAX_EXACT_ROWS
        landmarks = points if exact else points.take(np.sort(shuffled[:N_LANDMARKS]))
        model = cls(landmarks, manhattan, rate, np.empty(0), prior)
        solve = _solve_exactly if exact else _solve_on_landmarks
        # A last target of all ones gives each row's sensitivity to the other rows' labels.
        targets = np.column_stack([targets, np.ones(len(Y), np.float32)])
        coefficients, errors = solve(_gram(model, points), targets, weights / penalty, model)
        model = model._replace(coefficients=np.ascontiguousarray(coefficients[:, :-1], np.float32))
        return model, debias_leave_one_out(Y - errors[:, :-1], Y, weights, 1 - errors[:, -1])

    def scores(self, inputs: Inputs, n_threads: int = 1) -> np.ndarray:
        coefficients = self.coefficients.astype(np.float64)
        blocks = self.kernel_blocks(inputs.points)
        return np.vstack([block @ coefficients for _, block in blocks]) + self.prior

    def kernel_blocks(self, points: Points) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield slices of the rows, and their kernel values, (n_rows_in_slice, n_landmarks)."""
        for rows, distances in distance_blocks(points, self.landmarks, self.manhattan):
            yield rows, np.exp(-self.rate * distances) + 1

    def check(self, widths: InputWidths, n_labels: int) -> None:
        require.valid("points", self.landmarks, widths.n_dense, widths.n_words)
        require.flag(self.manhattan, "a kernel's distance")
        require.number(self.rate, "a kernel's rate")
        shape = len(self.landmarks.dense), n_labels
        require.numbers(self.coefficients, "a kernel's coefficient", np.float32, *shape)
        require.numbers(self.prior, "a frequency", float, n_labels, least=0, most=1 + 1e-9)


def _gram(model: KernelRidge, points: Points) -> np.ndarray:
    gram = np.empty((len(points.dense), len(model.landmarks.dense)), np.float32)
    for rows, block in model.kernel_blocks(points):
        gram[rows] = block
    return gram


def _tune(
    points: Points, targets: np.ndarray, weights: np.ndarray, manhattan: bool, penalty_steps: range
) -> tuple[float, float]:
    """Return a rate and a penalty, by a local grid search on the leave-one-out squared error."""
    blocks = [block for _, block in distance_blocks(points, points, manhattan)]
    distances = np.vstack(blocks, dtype=np.float32)
    unit = 1 / max(float(distances.mean()), 1e-6)

    def setting(steps: tuple[int, int]) -> tuple[float, float]:
        return unit * 2.0 ** steps[0], 3.0 ** steps[1]

    @cache
    def loss(steps: tuple[int, int]) -> float:
        if steps[0] not in _RATE_STEPS or steps[1] not in penalty_steps:
            return np.inf
        rate, penalty = setting(steps)
        _, errors = _solve_exactly(np.exp(-rate * distances) + 1, targets, weights / penalty)
        # A score beyond 0 or 1, on the right side, is no error.
        return float(weights @ np.square(errors * (errors * targets > 0)).sum(axis=1))

    here, best = None, (1, max(-1, penalty_steps[0]))
    while best != here:
        here = best
        moves = (0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)
        best = min(((here[0] + a, here[1] + b) for a, b in moves), key=loss)
    return setting(best)


def _inverse_factor(matrix: np.ndarray, diagonal: np.ndarray | float) -> np.ndarray:
    """Return L⁻¹, where LLᵀ is the matrix plus a diagonal. Overwrites the matrix."""
    matrix[np.diag_indices(len(matrix))] += diagonal
    factorise, invert = lapack.get_lapack_funcs(("potrf", "trtri"), (matrix,))
    factor, failure = factorise(matrix.T, lower=True, overwrite_a=True)
    if failure:
        raise np.linalg.LinAlgError("The kernel matrix is not positive definite.")
    return invert(factor, lower=True, overwrite_c=True)[0]


def _solve_exactly(
    gram: np.ndarray, targets: np.ndarray, precisions: np.ndarray, _: KernelRidge | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the coefficients and the leave-one-out errors, both in the shape of `targets`.

    `precisions`, (n_rows,), is each row's weight over the penalty. Overwrites `gram`.
    """
    # The floor keeps a heavily weighted row within float32's reach.
    inverse = _inverse_factor(gram, np.clip(1 / precisions, 2e-6 * len(gram), 1e12))
    coefficients = inverse.T @ (inverse @ targets)
    return coefficients, coefficients / np.einsum("ij,ij->j", inverse, inverse)[:, None]


def _solve_on_landmarks(
    gram: np.ndarray, targets: np.ndarray, precisions: np.ndarray, model: KernelRidge
) -> tuple[np.ndarray, np.ndarray]:
    """As `_solve_exactly`, by ridge regression on the whitened (n_rows, n_landmarks) kernel."""

    def times(triangle: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return blas.strmm(1, triangle.astype(np.float32), rows.T, lower=True, overwrite_b=True).T

    whitening = _inverse_factor(_gram(model, model.landmarks).astype(np.float64), 0.01)
    features = times(whitening, gram)
    scatter = np.zeros_like(whitening)
    for start in range(0, len(features), 2048):
        rows = slice(start, start + 2048)
        block = features[rows] * np.sqrt(precisions[rows, None])
        scatter += block.T @ block
    inverse = _inverse_factor(scatter, 1.0)
    features = times(inverse, features)
    solution = features.T @ (targets * precisions[:, None].astype(np.float32))
    leverage = np.minimum(precisions * np.einsum("ij,ij->i", features, features), 0.999)
    errors = (targets - features @ solution) / (1 - leverage[:, None])
    return whitening.T @ (inverse.T @ solution), errors
