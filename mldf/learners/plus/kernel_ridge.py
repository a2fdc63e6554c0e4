"""Kernel ridge regression with the kernel exp(−rate · distance), tuned by leave-one-out."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np

from mldf.learners.plus import kernel_fits
from mldf.learners.plus.distances import Landmarks, Points
from mldf.learners.plus.inputs import Inputs, InputWidths, has_few_words
from mldf.learners.plus.learner import Fitted, Labels, TrainingRows
from mldf.learners.plus.solvers import panels
from mldf.storage import require, stored

MAX_EXACT_ROWS = 6500  # above this, Nyström's approximation on random landmarks
N_LANDMARKS = 3000
_LANDMARKS_ON_SCORES = 1000  # later layers fit smooth functions, for which few are enough
_TUNING_ROWS = 1500
_TUNING_LABELS = 256
_TUNING_LABELS_WITH_GAPS = 12  # each needs a fit of its own, on half as many rows
_RATE_STEPS = range(-3, 7)  # powers of 2, over the mean distance
_PENALTY_STEPS = range(-3, 5)  # powers of 3
# Later layers read leave-one-out scores, whose small differences leak each row's own labels. With a
# weak penalty the regression would fit those, look excellent in training, and fail on new rows.
_PENALTY_STEPS_ON_SCORES = range(0, 5)
VIEWS = ("features", "embedding", "both")


@stored("kernel-learner", role="plus learner")
class KernelRidge(NamedTuple):
    view: str  # one of `VIEWS`: what it reads
    landmarks: Landmarks  # the training rows, or a sample of them
    rate: float
    coefficients: np.ndarray  # (n_landmarks, n_labels), float32
    intercepts: np.ndarray  # (n_labels,), float64

    @staticmethod
    def plan(rows: TrainingRows) -> list[dict[str, Any]]:
        _, dense, words, embedding = rows.inputs
        # Landmarks cannot stand for many more words than themselves. The linear learners can.
        few_words = has_few_words(np.bincount(words.indices))
        beyond_landmarks = rows.n_rows > MAX_EXACT_ROWS and rows.inputs.nearly_all_words
        views = [] if beyond_landmarks and not few_words else ["features"]
        if embedding.size:
            views += ["embedding", "both"] if views and (dense.size or words.nnz) else ["embedding"]
        plans = [{"view": view, "manhattan": False} for view in views]
        # Among words that are present or absent the two distances are the same.
        if rows.depth == 1 and not rows.inputs.nearly_all_words:
            plans.append({"view": "features", "manhattan": True})
        return plans

    @classmethod
    def fit(cls, rows: TrainingRows, view: str, manhattan: bool) -> Fitted:
        points, labels, first = _points(rows.inputs, view), rows.labels, rows.depth == 1
        shuffled = np.random.default_rng(rows.seed).permutation(rows.n_rows)
        steps = _PENALTY_STEPS if first else _PENALTY_STEPS_ON_SCORES
        rate, penalty = _tune(points, labels, shuffled, manhattan, steps)
        n_landmarks = N_LANDMARKS if first else _LANDMARKS_ON_SCORES
        exact = rows.n_rows <= MAX_EXACT_ROWS * n_landmarks / N_LANDMARKS
        chosen = np.sort(shuffled[: None if exact else n_landmarks])
        landmarks = Landmarks.of(points.take(chosen), manhattan)

        def kernel(some: np.ndarray | slice) -> np.ndarray:
            return _decay(landmarks.distances(points.take(some)), rate)

        problem = kernel, labels, _ridge(penalty, labels.weights)
        if labels.known is not None:
            solution = kernel_fits.fit_with_gaps(*problem, chosen, rows.folds)
        elif exact:
            solution = kernel_fits.fit_exactly(*problem)
        else:
            solution = kernel_fits.fit_on_landmarks(*problem, chosen)
        coefficients = np.ascontiguousarray(solution.coefficients, np.float32)
        gains = None
        if view == "embedding":
            gains = {"embedding": np.square(points.dense.T @ labels.centred()).sum(axis=1)}
        model = cls(view, landmarks, rate, coefficients, solution.intercepts)
        return Fitted(model, solution.left_out, gains)

    def scores(self, inputs: Inputs, n_threads: int = 1) -> np.ndarray:
        # Sums in float64 keep a row's float32 scores from depending on its batch.
        points, coefficients = _points(inputs, self.view), self.coefficients.astype(np.float64)
        scores = np.empty((len(points.dense), len(self.intercepts)), np.float32)
        for rows in panels(len(scores)):
            distances = self.landmarks.distances(points.take(rows), np.float64)
            scores[rows] = _decay(distances, self.rate) @ coefficients + self.intercepts
        return scores

    def check(self, widths: InputWidths, n_labels: int) -> None:
        require.that(type(self.view) is str and self.view in VIEWS, "a kernel reads nothing known")
        n_dense, n_words = (0, 0) if self.view == "embedding" else (widths.n_dense, widths.n_words)
        n_dense += 0 if self.view == "features" else widths.n_embedded
        size = require.valid("landmarks", self.landmarks, n_dense, n_words)
        require.number(self.rate, "a kernel's rate")
        require.numbers(self.coefficients, "a kernel's coefficient", np.float32, size, n_labels)
        require.numbers(self.intercepts, "a kernel's intercept", float, n_labels)


def _points(inputs: Inputs, view: str) -> Points:
    if view == "features":
        return Points(inputs.dense, inputs.words)
    if view == "embedding":
        return Points(inputs.embedding, inputs.words[:, :0])
    return Points(np.hstack([inputs.dense, inputs.embedding]), inputs.words)


def _decay(distances: np.ndarray, rate: float) -> np.ndarray:
    """Overwrite distances with kernel values. None is so small that products are subnormal."""
    distances *= -rate
    return np.exp(np.maximum(distances, -20, out=distances), out=distances)


def _ridge(penalty: float, weights: np.ndarray) -> np.ndarray:
    return np.clip(penalty / weights, 1e-6, 1e9).astype(np.float32)


def _tuning_sets(labels: Labels, shuffled: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return some rows and labels that are known together; with gaps, one label at a time."""
    by_information = np.argsort(-labels.totals * labels.prior * (1 - labels.prior), kind="stable")
    if labels.known is None:
        return [(np.sort(shuffled[:_TUNING_ROWS]), by_information[:_TUNING_LABELS])]
    chosen = by_information[:_TUNING_LABELS_WITH_GAPS, None]
    sets = [(shuffled[labels.known[shuffled, one[0]]][: _TUNING_ROWS // 2], one) for one in chosen]
    return [(rows, one) for rows, one in sets if len(rows)] or [(shuffled[:2], chosen[0])]


def _tune(
    points: Points, labels: Labels, shuffled: np.ndarray, manhattan: bool, penalty_steps: range
) -> tuple[float, float]:
    """Return a rate and a penalty, by a local grid search on the leave-one-out squared error."""
    problems = []
    for rows, columns in _tuning_sets(labels, shuffled):
        some = points.take(rows)
        landmarks = Landmarks.of(some, manhattan)
        distances = np.vstack([landmarks.distances(some.take(part)) for part in panels(len(rows))])
        problems.append((distances, labels.centred(rows)[:, columns], labels.weights[rows]))
    # The floors keep a rate from magnifying rounding errors, where the rows are all but alike.
    floor = max(0.05 * float(landmarks.squared_lengths.mean()), 1e-6)
    unit = 1 / max(float(problems[0][0].mean()), floor)

    def setting(steps: tuple[int, int]) -> tuple[float, float]:
        return unit * 2.0 ** steps[0], 3.0 ** steps[1]

    @cache
    def loss(steps: tuple[int, int]) -> float:
        if steps[0] not in _RATE_STEPS or steps[1] not in penalty_steps:
            return np.inf
        (rate, penalty), total = setting(steps), 0.0
        for distances, targets, weights in problems:
            gram = _decay(distances.copy(), rate)
            _, errors = kernel_fits.leave_one_out(gram, targets, _ridge(penalty, weights))
            # A score beyond 0 or 1, on the right side, is no error.
            total += weights @ np.square(errors * (errors * targets > 0)).sum(axis=1)
        return total

    here, best = None, (1, max(-1, penalty_steps[0]))
    while best != here:
        here = best
        moves = (0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)
        best = min(((here[0] + a, here[1] + b) for a, b in moves), key=loss)
    return setting(best)
