"""A layer of MLDF+. Every learner scores its own training rows without refitting."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from mldf.cascade.forest_layer import ForestLayer, join_previous
from mldf.cascade.loop import LayerInput
from mldf.core.threads import thread_map
from mldf.learners.plus.combiner import Combiner, fit_combiner
from mldf.learners.plus.embedding import Embedding, Inputs, Points
from mldf.learners.plus.evidence import Evidence, fit_evidence
from mldf.learners.plus.kernel_ridge import KernelRidge, fit_kernel_ridge
from mldf.learners.plus.leave_one_out import without_own_trace
from mldf.storage import require, stored
from mldf.trees.forest import UNLIMITED_DEPTH, Forest, grow_forest, tree_seeds
from mldf.trees.training import Growth, TrainingSet

N_TREES = 200
PARTS = frozenset({"forests", "kernels", "evidence", "combiner", "label corrections"})


@stored("plus-layer", role="layer")
class PlusLayer(NamedTuple):
    forests: ForestLayer  # one fit of each kind
    kernels: list[KernelRidge]
    evidence: Evidence | None
    combiner: Combiner | None  # None, for the ablation, is the plain mean

    def transform(self, inputs: Inputs, previous: np.ndarray | None, n_threads: int) -> np.ndarray:
        points, learners = _points(inputs, previous), []
        if kinds := len(self.forests.forests):
            learners += np.hsplit(self.forests.transform(inputs.binned, previous, n_threads), kinds)
        learners += [kernel.scores(points) for kernel in self.kernels]
        if self.evidence is not None:
            learners.append(self.evidence.scores(points.words))
        return self.combine(learners, previous)

    def combine(self, learners: list[np.ndarray], previous: np.ndarray | None) -> np.ndarray:
        learners = _with_previous(learners, previous)
        scores = self.combiner.scores(learners) if self.combiner else np.mean(learners, axis=0)
        return np.clip(scores, 0, 1).astype(np.float32)

    def gains(self, encoder: Embedding) -> np.ndarray:
        return self.forests.gains(encoder.bins)

    def check(self, given: LayerInput) -> int:
        embedding, _, n_previous, n_labels = given
        require.that(type(embedding) is Embedding, "a layer of MLDF+ has no embedding")
        require.that(type(self.forests) is ForestLayer, "a layer of MLDF+ has no forests")
        require.that(n_previous in (0, n_labels), "a layer of MLDF+ follows one of another kind")
        self.forests.check(given._replace(encoder=embedding.bins))
        n_dense, n_words = len(embedding.fill), int(embedding.is_word.sum())
        if n_previous:
            n_dense, n_words = n_previous, 0
        for kernel in require.items(self.kernels, "kernels"):
            require.valid("kernel-ridge", kernel, n_dense, n_words, n_labels)
        n_learners = len(self.forests.forests) + len(self.kernels) + (n_previous > 0)
        if self.evidence is not None:
            require.valid("evidence", self.evidence, n_words, n_labels)
            n_learners += 1
        require.valid("combiner", self.combiner, n_learners, n_labels)
        return n_labels


def _points(inputs: Inputs, previous: np.ndarray | None) -> Points:
    """After the first layer, rows are near if their scores are: by Hellinger's distance."""
    return inputs.points if previous is None else Points.without_words(np.sqrt(previous))


def _with_previous(learners: list[np.ndarray], previous: np.ndarray | None) -> list[np.ndarray]:
    every = learners if previous is None else [*learners, previous]
    return [np.asarray(scores, np.float64) for scores in every]


@dataclass(frozen=True)
class PlusTrainer:
    encoder: Embedding
    inputs: Inputs
    data: TrainingSet
    Y: np.ndarray
    weights: np.ndarray  # with a mean of 1
    seed: int
    n_threads: int
    parts: frozenset[str] = PARTS

    def fit_layer(self, depth: int, previous: np.ndarray | None) -> tuple[PlusLayer, np.ndarray]:
        data, previous_bins = join_previous(self.data, previous, self.n_threads)
        tasks = self._tasks(depth, data, _points(self.inputs, previous))
        # With one thread each, the linear algebra rounds alike whatever `n_jobs` is.
        with threadpool_limits(1, "blas"):
            fits = thread_map(lambda task: task(), tasks, self.n_threads)
            learners = [scores for _, scores in fits]
            combiner = None
            if "combiner" in self.parts:
                per_label = "label corrections" in self.parts
                every = _with_previous(learners, previous)
                combiner = fit_combiner(every, self.Y, self.weights, per_label)
        models = [model for model, _ in fits]
        layer = PlusLayer(
            ForestLayer(previous_bins, [[model] for model in models if isinstance(model, Forest)]),
            [model for model in models if isinstance(model, KernelRidge)],
            next((model for model in models if isinstance(model, Evidence)), None),
            combiner,
        )
        return layer, layer.combine(learners, previous)

    def _tasks(
        self, depth: int, data: TrainingSet, points: Points
    ) -> list[Callable[[], tuple[Any, np.ndarray]]]:
        tasks: list[Callable[[], tuple[Any, np.ndarray]]] = []
        if "forests" in self.parts:
            root = max(1, math.isqrt(data.X.n_columns))
            # In wide data few features matter to any one label, so this forest looks at more.
            many = min(max(root, data.X.n_columns // 5), 8 * root)
            kinds = [(True, root), (False, many)] if depth == 1 else [(False, root)]
            tasks += [partial(self._fit_forest, data, depth, *kind) for kind in kinds]
        if "kernels" in self.parts:
            # Among words that are present or absent the two distances are the same.
            both = depth == 1 and 4 * points.dense.size > points.words.nnz
            fit = partial(fit_kernel_ridge, points, self.Y, self.weights)
            tasks += [
                partial(fit, manhattan, depth > 1, self.seed)
                for manhattan in (False, True)[: 1 + both]
            ]
        if "evidence" in self.parts and points.words.nnz > points.dense.size:
            tasks.append(partial(fit_evidence, points.words, self.Y, self.weights))
        return tasks

    def _fit_forest(
        self, data: TrainingSet, depth: int, best: bool, n_candidates: int
    ) -> tuple[Forest, np.ndarray]:
        growth = Growth(best, n_candidates, UNLIMITED_DEPTH, bootstrap=True)
        seeds = tree_seeds((self.seed, depth, best), N_TREES)
        in_bag = np.zeros((N_TREES, len(self.Y)), bool)
        forest = grow_forest(data, growth, seeds, None, self.n_threads, in_bag)
        scores = forest.scores(data.X, None, self.n_threads, in_bag)
        return forest, without_own_trace(scores, self.Y, self.weights)
