"""A representation is rows × (learners · labels) of float32: each learner's scores side by side."""

from typing import NamedTuple

import numpy as np

from mldf.measures import Measure


def mean_scores(representation: np.ndarray, n_labels: int) -> np.ndarray:
    return representation.reshape(len(representation), -1, n_labels).mean(axis=1, dtype=np.float64)


class Judge(NamedTuple):
    """Takes one measure on representations of the training rows."""

    measure: Measure
    Y: np.ndarray
    weights: np.ndarray | None = None

    def values(self, representation: np.ndarray) -> np.ndarray:
        scores = mean_scores(representation, self.Y.shape[1])
        return self.measure.values(self.Y, scores, self.weights)

    def score(self, representation: np.ndarray) -> float:
        return self.measure.mean(self.values(representation), self.weights)
