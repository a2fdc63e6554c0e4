"""Each measure's value per unit (a row or a label), with NaN where the unit is left out."""

import numpy as np

from mldf.core.jit import kernel

THRESHOLD = 0.5


def hamming_loss(Y: np.ndarray, P: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    return np.average((P > THRESHOLD) != Y, axis=0, weights=weights)


def one_error(Y: np.ndarray, P: np.ndarray) -> np.ndarray:
    return _rankable(Y, 1.0 - Y[np.arange(len(Y)), P.argmax(axis=1)])


def coverage(Y: np.ndarray, P: np.ndarray) -> np.ndarray:
    worst = P.min(axis=1, where=Y.astype(bool), initial=np.inf, keepdims=True)
    return _rankable(Y, (np.count_nonzero(worst <= P, axis=1) - 1) / Y.shape[1])


def ranking_loss(Y: np.ndarray, P: np.ndarray) -> np.ndarray:
    return _rank_values(Y, P)[:, 0]


def average_precision(Y: np.ndarray, P: np.ndarray) -> np.ndarray:
    return _rank_values(Y, P)[:, 1]


def macro_auc(Y: np.ndarray, P: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    values = np.full(Y.shape[1], np.nan)
    for label in range(Y.shape[1]):
        relevant = Y[:, label].astype(bool)
        positives, negatives = P[relevant, label], P[~relevant, label]
        if weights is None:
            negatives.sort()
            below, positive_weights = np.arange(len(negatives) + 1), np.ones(len(positives))
        else:
            order = negatives.argsort()
            negatives, positive_weights = negatives[order], weights[relevant]
            below = np.append(0, weights[~relevant][order].cumsum())
        if pairs := below[-1] * positive_weights.sum():
            beaten = below[negatives.searchsorted(positives, "left")]
            beaten_or_tied = below[negatives.searchsorted(positives, "right")]
            values[label] = ((beaten + beaten_or_tied) * positive_weights).sum() / (2 * pairs)
    return values


def _rankable(Y: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.where(Y.any(axis=1) & ~Y.all(axis=1), values, np.nan)


def _rank_values(Y: np.ndarray, P: np.ndarray) -> np.ndarray:
    values = np.empty((len(Y), 2))
    _count_ranks(np.ascontiguousarray(Y, np.uint8), np.ascontiguousarray(P, np.float64), values)
    return values


@kernel
def _count_ranks(Y: np.ndarray, P: np.ndarray, values: np.ndarray) -> None:
    """Write each row's ranking loss and average precision. A relevant label costs one row scan."""
    n_rows, n_labels = Y.shape
    for row in range(n_rows):
        n_relevant, misordered, precision = 0, 0, 0.0
        for label in range(n_labels):
            if Y[row, label]:
                rank, relevant_rank = 0, 0
                for other in range(n_labels):
                    at_least = P[row, other] >= P[row, label]
                    rank += at_least
                    relevant_rank += at_least & (Y[row, other] != 0)
                n_relevant += 1
                misordered += rank - relevant_rank
                precision += relevant_rank / rank
        pairs = n_relevant * (n_labels - n_relevant)
        values[row, 0] = misordered / pairs if pairs else np.nan
        values[row, 1] = precision / n_relevant if pairs else np.nan
