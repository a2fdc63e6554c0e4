"""What a learner of MLDF+ is. A new one is a file like `evidence.py`, and a line in `layer.py`."""

from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from mldf.learners.plus.points import Inputs
from mldf.trees.kernels.training import TrainingSet


class TrainingRows(NamedTuple):
    """What the learners of one layer are fitted to."""

    inputs: Inputs
    for_trees: TrainingSet  # `inputs.binned` with the labels and weights
    Y: np.ndarray  # (n_rows, n_labels), uint8
    weights: np.ndarray  # (n_rows,), float64, with a mean of 1
    depth: int = 1  # of the layer
    seed: int = 0
    n_threads: int = 1

    @property
    def prior(self) -> np.ndarray:
        """Each label's weighted frequency, (n_labels,)."""
        return np.average(self.Y, axis=0, weights=self.weights)


class InputWidths(NamedTuple):
    """The widths of the `Inputs` that a learner from a model file will be given."""

    n_binned: int
    n_dense: int
    n_words: int


class Learner(Protocol):
    """A fitted learner, stored with the role "plus learner".

    If it has `column_gains`, (n_binned,), they count towards the model's importances.
    """

    @staticmethod
    def plan(rows: TrainingRows) -> list[dict[str, Any]]:
        """Return the keyword arguments of each `fit` for this layer; none, to stay out of it."""

    @classmethod
    def fit(cls, rows: TrainingRows, *settings: Any, **named: Any) -> tuple[Self, np.ndarray]:
        """Return the learner, and its scores of the training rows, (n_rows, n_labels).

        The combiner is fitted to these, so a row's scores must not depend on its own labels.
        """

    def scores(self, inputs: Inputs, n_threads: int = 1) -> np.ndarray:
        """Return new rows' scores, (n_rows, n_labels), of about 0 to 1."""

    def check(self, widths: InputWidths, n_labels: int) -> None:
        """Check a learner from a model file."""
