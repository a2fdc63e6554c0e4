"""Thresholds that aim at a precision, and what to expect of any thresholds.

Both come from out-of-fold scores: each training row's, by learners that were not fitted on it.
`Y` and `scores` are (n_rows, n_labels), and `Y` may have gaps. `weights` is (n_rows,) or None.
"""

from typing import NamedTuple, Self

import numpy as np

from mldf.core.gaps import known_cells, positives
from mldf.measures.values import ratio
from mldf.storage import require, stored

NEVER = 1.0  # the threshold that no score is above
# Of many cuts, the lowest that just meets an aim has mostly done so by luck. So a cut must meet it
# with this many standard errors to spare. `benchmarks/precision.py` shows the effect.
MARGIN = 1.28
_LUCK = MARGIN / 2  # of that margin, about half is lost on new rows


class AimWarning(UserWarning):
    """Some labels cannot reach the precision that was asked for."""


def thresholds_for(
    aim: float,
    Y: np.ndarray,
    scores: np.ndarray,
    weights: np.ndarray | None = None,
    margin: float = MARGIN,
) -> np.ndarray:
    """Return each label's threshold, (n_labels,): the most recall at this precision, or NEVER."""
    weights = np.ones(len(Y)) if weights is None else weights / weights.max()
    true, known = positives(Y), known_cells(Y)
    thresholds = np.empty(Y.shape[1])
    for label in range(Y.shape[1]):
        rows = slice(None) if known is None else known[:, label]
        columns = true[rows, label], scores[rows, label], weights[rows]
        thresholds[label] = _best_cut(aim, *columns, margin)
    return thresholds


def _best_cut(
    aim: float, true: np.ndarray, scores: np.ndarray, weights: np.ndarray, margin: float
) -> float:
    order = np.argsort(-scores, kind="stable")
    scores, weights = scores[order], weights[order]
    hits, predicted = np.cumsum(weights * true[order]), np.cumsum(weights)
    error = _standard_error(aim, np.cumsum(weights**2))
    below = np.append(scores[1:], 0)[: len(scores)]
    meets = hits - aim * predicted >= margin * error - 1e-9 * predicted
    cuts = np.flatnonzero(meets & (scores > below))  # tied rows go together
    if not len(cuts):
        return NEVER
    best = cuts[hits[cuts].argmax()]  # the first: going lower would add only wrong rows
    last, first_out = scores[best], below[best]
    return float(min((last + first_out) / 2, np.nextafter(last, 0)))


def _standard_error(aim: float, squared_weights: np.ndarray) -> np.ndarray:
    """The spread of the hits if the precision were exactly the aim, as in Wilson's interval."""
    return np.sqrt(aim * (1 - aim) * squared_weights)


@stored("expectation")
class Expectation(NamedTuple):
    """What a model's thresholds make of its out-of-fold scores, in the known cells."""

    aim: float | None  # the precision that was asked for
    thresholds: np.ndarray  # (n_labels,)
    counts: np.ndarray  # (3, n_labels), weighted: hits to expect, true rows and predicted rows
    without_label: float  # the share of rows that get no label

    @classmethod
    def of(
        cls,
        aim: float | None,
        thresholds: np.ndarray,
        Y: np.ndarray,
        scores: np.ndarray,
        weights: np.ndarray | None,
    ) -> Self:
        true, known, decided = positives(Y) > 0, known_cells(Y), scores > thresholds
        cells = (true & decided, true, decided if known is None else decided & known)
        counts = [each.sum(axis=0) if weights is None else weights @ each for each in cells]
        if aim is not None:
            squares = counts[2] if weights is None else weights**2 @ cells[2]
            counts[0] = np.maximum(counts[0] - _LUCK * _standard_error(aim, squares), 0)
        empty = float(np.average(~decided.any(axis=1), weights=weights))
        return cls(aim, thresholds.copy(), np.array(counts, float), empty)

    @property
    def reached(self) -> np.ndarray:
        return self.thresholds < NEVER

    def by_label(self) -> dict[str, np.ndarray]:
        """Return columns of (n_labels,). A label that is never predicted has no precision."""
        hits, true, predicted = self.counts
        columns = {"threshold": self.thresholds, "precision": ratio(hits, predicted)}
        columns["recall"] = ratio(hits, true)
        return columns if self.aim is None else columns | {"reached": self.reached}

    def pooled(self) -> dict[str, float]:
        """Return the precision and the recall of all labels together."""
        hits, true, predicted = self.counts.sum(axis=1)
        return {"precision": float(ratio(hits, predicted)), "recall": float(ratio(hits, true))}

    def check(self, n_labels: int) -> None:
        if self.aim is not None:
            require.number(self.aim, "the precision aimed at", most=1)
        require.numbers(self.thresholds, "a threshold", float, n_labels, least=0, most=1)
        require.numbers(self.counts, "a count of rows", float, 3, n_labels, least=0, most=np.inf)
        require.number(self.without_label, "the share of rows without a label", most=1)
