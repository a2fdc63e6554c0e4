"""A layer of MLDF+: learners that are each fitted once, and a combiner of their scores."""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from mldf.cascade.forest_layer import check_previous_bins, gains_by_input, join_previous
from mldf.cascade.loop import LayerInput
from mldf.core.threads import thread_map
from mldf.learners.plus.combiner import Combiner, fit_combiner
from mldf.learners.plus.evidence import Evidence
from mldf.learners.plus.forests import OutOfBagForest
from mldf.learners.plus.kernel_ridge import KernelRidge
from mldf.learners.plus.learner import InputWidths, Learner, TrainingRows
from mldf.learners.plus.points import Inputs, PointEncoder, Points
from mldf.storage import require, stored
from mldf.trees.binning import Bins

# The one list of learners. Each decides for itself which layers and which data it takes part in.
LEARNERS: dict[str, type[Learner]] = {
    "forests": OutOfBagForest,
    "kernels": KernelRidge,
    "evidence": Evidence,
}
PARTS = (*LEARNERS, "combiner", "label corrections")


@stored("combined-layer", role="layer")
class PlusLayer(NamedTuple):
    previous_bins: Bins | None  # for the previous layer's scores
    learners: list[Learner]
    combiner: Combiner | None  # None, for the ablation, is the plain mean

    def transform(self, inputs: Inputs, previous: np.ndarray | None, n_threads: int) -> np.ndarray:
        if self.previous_bins is not None and previous is not None:
            binned = inputs.binned.after(self.previous_bins.code(previous, n_threads))
            inputs = Inputs(binned, _score_points(previous))
        scores = [learner.scores(inputs, n_threads) for learner in self.learners]
        return self.combine(_with_previous(scores, previous))

    def combine(self, scores: list[np.ndarray]) -> np.ndarray:
        combined = self.combiner.scores(scores) if self.combiner else np.mean(scores, axis=0)
        return np.clip(combined, 0, 1).astype(np.float32)

    def gains(self, encoder: PointEncoder) -> np.ndarray:
        every = [each.column_gains for each in self.learners if hasattr(each, "column_gains")]
        if not every:  # AttributeError is what `hasattr(model, "feature_importances_")` expects
            raise AttributeError("No learner of this layer has importances.")
        return gains_by_input(np.sum(every, axis=0), encoder.bins, self.previous_bins)

    def check(self, given: LayerInput) -> int:
        encoder, _, n_previous, n_labels = given
        require.that(type(encoder) is PointEncoder, "a layer of MLDF+ has another kind's encoder")
        require.that(n_previous in (0, n_labels), "a layer of MLDF+ follows one of another kind")
        n_binned = len(encoder.bins.features) + check_previous_bins(self.previous_bins, n_previous)
        widths = InputWidths(n_binned, len(encoder.fill), int(encoder.is_word.sum()))
        if n_previous:
            widths = InputWidths(n_binned, n_dense=n_previous, n_words=0)
        for learner in require.items(self.learners, "learners"):
            require.valid("plus learner", learner, widths, n_labels)
        require.valid("combiner", self.combiner, len(self.learners) + (n_previous > 0), n_labels)
        return n_labels


@dataclass(frozen=True)
class PlusTrainer:
    encoder: PointEncoder
    rows: TrainingRows  # of the first layer
    without: str | None = None  # one of `PARTS`, for an ablation

    @property
    def n_threads(self) -> int:
        return self.rows.n_threads

    @property
    def settings(self) -> dict[str, Any]:
        """What each learner chose to fit in the first layer, which no parameter shows."""
        return {f"first_layer_{name}": kind.plan(self.rows) for name, kind in LEARNERS.items()}

    def fit_layer(self, depth: int, previous: np.ndarray | None) -> tuple[PlusLayer, np.ndarray]:
        for_trees, previous_bins = join_previous(self.rows.for_trees, previous, self.n_threads)
        points = self.rows.inputs.points if previous is None else _score_points(previous)
        inputs = Inputs(for_trees.X, points)
        rows = self.rows._replace(inputs=inputs, for_trees=for_trees, depth=depth)
        kinds = [kind for name, kind in LEARNERS.items() if name != self.without]
        fits = [partial(kind.fit, rows, **each) for kind in kinds for each in kind.plan(rows)]
        # With one thread each, the linear algebra rounds alike whatever `n_jobs` is.
        with threadpool_limits(1, "blas"):
            fitted = thread_map(lambda fit: fit(), fits, self.n_threads)
            scores, combiner = _with_previous([scores for _, scores in fitted], previous), None
            if self.without != "combiner":
                per_label = self.without != "label corrections"
                combiner = fit_combiner(scores, rows.Y, rows.weights, per_label)
        layer = PlusLayer(previous_bins, [learner for learner, _ in fitted], combiner)
        return layer, layer.combine(scores)


def _score_points(previous: np.ndarray) -> Points:
    """Return the points of a layer after the first, (n_rows, n_labels).

    They are the square roots of the previous layer's scores, so that distance is Hellinger's.
    """
    return Points.without_words(np.sqrt(previous))


def _with_previous(scores: list[np.ndarray], previous: np.ndarray | None) -> list[np.ndarray]:
    """Return the combiner's inputs in float64: the previous layer counts as one more learner."""
    every = scores if previous is None else [*scores, previous]
    return [np.asarray(each, np.float64) for each in every]
