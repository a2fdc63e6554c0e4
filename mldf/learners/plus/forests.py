"""Forests without a depth limit, which score their own training rows out of bag."""

import math
from typing import Any, NamedTuple, Self

import numpy as np

from mldf.learners.plus.learner import InputWidths, TrainingRows
from mldf.learners.plus.leave_one_out import debias_leave_one_out
from mldf.learners.plus.points import Inputs
from mldf.storage import require, stored
from mldf.trees.forest import UNLIMITED_DEPTH, Forest, grow_forest, tree_seeds
from mldf.trees.kernels.training import Growth

N_TREES = 200


@stored("out-of-bag-forest", role="plus learner")
class OutOfBagForest(NamedTuple):
    forest: Forest

    @staticmethod
    def plan(rows: TrainingRows) -> list[dict[str, Any]]:
        n_columns = rows.inputs.binned.n_columns
        few = max(1, math.isqrt(n_columns))
        # In wide data few features matter to any one label, so the second forest looks at more.
        many = min(max(few, n_columns // 5), 8 * few)
        kinds = [(True, few), (False, many)] if rows.depth == 1 else [(False, few)]
        return [{"n_trees": N_TREES, "best_cuts": best, "n_candidates": n} for best, n in kinds]

    @classmethod
    def fit(
        cls, rows: TrainingRows, n_trees: int, best_cuts: bool, n_candidates: int
    ) -> tuple[Self, np.ndarray]:
        growth = Growth(best_cuts, n_candidates, UNLIMITED_DEPTH, bootstrap=True)
        seeds = tree_seeds((rows.seed, rows.depth, best_cuts), n_trees)
        in_bag = np.zeros((n_trees, len(rows.Y)), bool)
        forest = grow_forest(rows.for_trees, growth, seeds, None, rows.n_threads, in_bag)
        scores = forest.scores(rows.inputs.binned, None, rows.n_threads, in_bag)
        return cls(forest), debias_leave_one_out(scores, rows.Y, rows.weights)

    def scores(self, inputs: Inputs, n_threads: int = 1) -> np.ndarray:
        return self.forest.scores(inputs.binned, n_threads=n_threads).astype(np.float32)

    @property
    def column_gains(self) -> np.ndarray:
        return self.forest.column_gains

    def check(self, widths: InputWidths, n_labels: int) -> None:
        require.valid("forest", self.forest, widths.n_binned, n_labels)
