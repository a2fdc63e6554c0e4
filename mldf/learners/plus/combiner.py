"""Joining the learners' scores into calibrated probabilities.

One logistic regression over all (row, label) pairs weighs the learners. Each label then gets a
small correction of its own, which stays near zero where the label is too rare to learn one.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from mldf.storage import require, stored

N_CONTEXT_TERMS = 5
_SHARED_PENALTY = 5.0
_LABEL_PENALTY = 20.0
_MAX_EASY_PAIRS = 100_000


@stored("combiner")
class Combiner(NamedTuple):
    prior: np.ndarray  # (n_labels,), float64
    shared: np.ndarray  # (2 * n_learners + N_CONTEXT_TERMS,), float64: the same for all labels
    own: np.ndarray  # (1 + n_learners, n_labels), float64: each label's intercept and weights

    def scores(self, learners: Sequence[np.ndarray]) -> np.ndarray:
        logits = _weighted_sum(self.shared, _terms(learners, self.prior))
        return expit(logits + _weighted_sum(self.own, _disagreements(learners)))

    def check(self, n_learners: int, n_labels: int) -> None:
        require.numbers(self.shared, "a combiner's weight", float, 2 * n_learners + N_CONTEXT_TERMS)
        require.numbers(self.own, "a label's correction", float, 1 + n_learners, n_labels)
        require.numbers(self.prior, "a frequency", float, n_labels, least=0, most=1 + 1e-9)


def fit_combiner(
    learners: Sequence[np.ndarray], Y: np.ndarray, weights: np.ndarray, per_label: bool = True
) -> Combiner:
    """Fit to each learner's out-of-sample scores of the training rows, (n_rows, n_labels)."""
    prior = np.average(Y, axis=0, weights=weights)
    # With many labels nearly all pairs are plain negatives, and a sample of those is enough.
    easy = (Y == 0) & (np.mean(learners, axis=0) < 0.05)
    one_in = max(1, int(np.count_nonzero(easy)) // _MAX_EASY_PAIRS)
    used = ~easy | (np.random.default_rng(0).integers(one_in, size=Y.shape) == 0)
    terms = np.array([np.broadcast_to(term, Y.shape)[used] for term in _terms(learners, prior)])
    pair_weights = (weights[:, None] * np.where(easy, one_in, 1))[used]
    # With little data it stays near the plain mean of the logits.
    shared = np.zeros(len(terms))
    shared[: len(learners)] = 1 / len(learners)
    shared += _logistic(terms, Y[used], pair_weights, shared @ terms, _SHARED_PENALTY)

    own = np.zeros((1 + len(learners), Y.shape[1]))
    logits = _weighted_sum(shared, _terms(learners, prior))
    for label in range(Y.shape[1] if per_label else 0):
        terms = np.array(list(_disagreements([scores[:, label] for scores in learners])))
        own[:, label] = _logistic(terms, Y[:, label], weights, logits[:, label], _LABEL_PENALTY)
    # A label that never varied has nothing to calibrate, and is all but certain.
    own[0] += 5 * (Y.all(axis=0).astype(float) - ~Y.any(axis=0) * (logits.max(axis=0) > -4))
    return Combiner(prior, shared, own)


def _soft_logit(scores: np.ndarray, margin: float = 0.01) -> np.ndarray:
    """Return a logit that stays finite at 0 and 1."""
    scores = np.clip(scores, 0, 1)
    return np.log((scores + margin) / (1 + margin - scores))


def _terms(learners: Sequence[np.ndarray], prior: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the shared regression's inputs, which each broadcast to (n_rows, n_labels)."""
    yield from map(_soft_logit, learners)
    yield from (4 * scores - 2 for scores in learners)
    mean = np.mean([np.clip(scores, 0, 1) for scores in learners], axis=0)
    frequency = _soft_logit(prior, 1e-3)
    top = mean.max(axis=1, keepdims=True)
    second = np.partition(mean, -2, axis=1)[:, -2:-1] if len(prior) > 1 else top
    yield np.ones(1)
    yield frequency
    yield (frequency - frequency.mean()) * _soft_logit(mean) / 3
    yield _soft_logit(top)
    yield np.where(mean == top, _soft_logit(second), _soft_logit(top))  # the best other label


def _disagreements(learners: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
    """Yield the inputs of a label's correction: 1, then each learner's logit minus their mean."""
    logits = [_soft_logit(scores) for scores in learners]
    mean = np.mean(logits, axis=0)
    yield np.ones_like(mean)
    yield from (logit - mean for logit in logits)


def _weighted_sum(weights: np.ndarray, terms: Iterator[np.ndarray]) -> np.ndarray:
    return np.asarray(sum(weight * term for weight, term in zip(weights, terms, strict=True)))


def _logistic(
    terms: np.ndarray, y: np.ndarray, weights: np.ndarray, offset: np.ndarray, penalty: float
) -> np.ndarray:
    """Penalised logistic regression on top of given logits, by Newton's method."""

    def loss(coefficients: np.ndarray) -> float:
        logits = offset + coefficients @ terms
        fit = weights @ (np.logaddexp(0, logits) - y * logits)
        return fit + penalty / 2 * coefficients @ coefficients

    coefficients = np.zeros(len(terms))
    current = loss(coefficients)
    for _ in range(30):
        p = expit(offset + coefficients @ terms)
        gradient = terms @ (weights * (p - y)) + penalty * coefficients
        hessian = (terms * (weights * p * (1 - p))) @ terms.T + penalty * np.eye(len(terms))
        move = np.linalg.solve(hessian, gradient)
        if move @ gradient < 1e-4:
            break
        while (lower := loss(coefficients - move)) > current:
            move /= 2
        coefficients, current = coefficients - move, lower
    return coefficients
