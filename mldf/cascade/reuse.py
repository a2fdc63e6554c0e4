"""Measure-aware feature reuse: where a layer is unsure, the previous layer's scores are kept.

A rule compares the out-of-fold representations of two layers, `fresh` and `previous`. It returns a
`Reuse`, which then applies to training rows and new rows alike, or None to reuse nothing.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np

from mldf.cascade.representation import Judge, mean_scores
from mldf.measures import MEASURES
from mldf.storage import require, stored

_ROUNDING = 1e-12  # equal values of a measure can differ by this, summed in another order


class Reuse(Protocol):
    def apply(self, fresh: np.ndarray, previous: np.ndarray) -> np.ndarray:
        """Return the representation to pass on: `fresh` itself if nothing changes."""

    def share(self, fresh: np.ndarray) -> float:
        """Return the share of rows or labels that keep the previous layer's scores."""


ReuseRule: TypeAlias = Callable[[Judge, np.ndarray, np.ndarray], Reuse | None]


@stored("row-reuse", role="reuse rule")
class RowReuse(NamedTuple):
    """Any row whose confidence is below the threshold keeps its previous scores."""

    measure: str
    n_labels: int
    log_threshold: float

    def unsure(self, fresh: np.ndarray) -> np.ndarray:
        scores = mean_scores(fresh, self.n_labels)
        return MEASURES[self.measure].log_confidence(scores) < self.log_threshold

    def apply(self, fresh: np.ndarray, previous: np.ndarray) -> np.ndarray:
        unsure = self.unsure(fresh)
        return np.where(unsure[:, None], previous, fresh) if unsure.any() else fresh

    def share(self, fresh: np.ndarray) -> float:
        return float(self.unsure(fresh).mean())

    def check(self, n_labels: int) -> None:
        measure = MEASURES.get(self.measure) if type(self.measure) is str else None
        require.that(measure and measure.unit == "row", "a reuse rule has no measure of rows")
        require.integer(self.n_labels, "a reuse rule's number of labels", n_labels, n_labels)
        require.number(self.log_threshold, "a reuse rule's threshold", -np.inf, np.inf)


@stored("label-reuse", role="reuse rule")
class LabelReuse(NamedTuple):
    """The labels that were unsure in training keep their previous scores.

    A label's confidence is not taken on new rows, or a row's scores would depend on its batch.
    """

    unsure: np.ndarray  # (n_labels,), bool

    def apply(self, fresh: np.ndarray, previous: np.ndarray) -> np.ndarray:
        columns = np.tile(self.unsure, fresh.shape[1] // len(self.unsure))
        return np.where(columns, previous, fresh) if columns.any() else fresh

    def share(self, fresh: np.ndarray) -> float:
        return float(self.unsure.mean())

    def check(self, n_labels: int) -> None:
        require.array(self.unsure, "the list of reused labels", bool, n_labels)


def reuse_below_mean(judge: Judge, fresh: np.ndarray, previous: np.ndarray) -> Reuse | None:
    """The published rule: the threshold is the mean confidence of whatever got worse."""
    measure, n_labels = judge.measure, judge.Y.shape[1]
    worse = measure.sign * (judge.values(previous) - judge.values(fresh)) > _ROUNDING
    if not worse.any():
        return None
    log_confidence = measure.log_confidence(mean_scores(fresh, n_labels))
    largest = log_confidence[worse].max()
    if largest == -np.inf:
        return None
    weights = judge.weights[worse] if judge.weights is not None and measure.unit == "row" else None
    relative = np.average(np.exp(log_confidence[worse] - largest), weights=weights)
    log_threshold = float(largest + np.log(relative))
    if measure.unit == "row":
        return RowReuse(measure.name, n_labels, log_threshold)
    return LabelReuse(log_confidence < log_threshold)


def reuse_if_better(judge: Judge, fresh: np.ndarray, previous: np.ndarray) -> Reuse | None:
    """The published rule, but only in the layers where it improves the measure."""
    reuse = reuse_below_mean(judge, fresh, previous)
    if reuse is None:
        return None
    improvement = judge.score(reuse.apply(fresh, previous)) - judge.score(fresh)
    return reuse if judge.measure.sign * improvement > _ROUNDING else None


REUSE_RULES: dict[str | None, ReuseRule | None] = {
    "guarded": reuse_if_better,
    "mean": reuse_below_mean,
    None: None,
}
