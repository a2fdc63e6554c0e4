"""Forests, which score their own training rows out of bag."""

import math
from typing import Any, NamedTuple

import numpy as np

from mldf.learners.plus.inputs import FEW_ROWS, Inputs, InputWidths
from mldf.learners.plus.learner import Fitted, TrainingRows
from mldf.learners.plus.leave_one_out import debias_leave_one_out
from mldf.storage import require, stored
from mldf.trees.forest import UNLIMITED_DEPTH, Forest, grow_forest, tree_seeds
from mldf.trees.kernels.training import Growth

MOST_TREES, LEAST_TREES = 200, 32
_FEW_CELLS = 1_500_000
_DEPTH = 64  # words peel a few rows off at a time, so that depth would grow with the rows


@stored("out-of-bag-forest", role="plus learner")
class OutOfBagForest(NamedTuple):
    forest: Forest

    @staticmethod
    def plan(rows: TrainingRows) -> list[dict[str, Any]]:
        n_columns, n_rows = rows.inputs.binned.n_columns, rows.n_rows
        if not n_columns:
            return []
        few = math.isqrt(n_columns)
        kinds = [(rows.depth == 1, few)]
        # In wide data few features matter to any one label, so a second forest looks at more.
        # Among words the linear learners find those for far less.
        costly = rows.inputs.mostly_words and n_rows * n_columns > _FEW_CELLS
        if rows.depth == 1 and not costly:
            kinds.append((False, min(max(few, n_columns // 5), 8 * few)))
        n_trees = max(LEAST_TREES, int(MOST_TREES * min(1, FEW_ROWS / n_rows) ** 0.6))
        size = {"n_trees": n_trees, "max_depth": _DEPTH if n_rows > FEW_ROWS else None}
        return [size | {"best_cuts": best, "n_candidates": n} for best, n in kinds]

    @classmethod
    def fit(
        cls,
        rows: TrainingRows,
        n_trees: int,
        max_depth: int | None,
        best_cuts: bool,
        n_candidates: int,
    ) -> Fitted:
        growth = Growth(best_cuts, n_candidates, max_depth or UNLIMITED_DEPTH, bootstrap=True)
        seeds = tree_seeds((rows.seed, rows.depth, best_cuts), n_trees)
        in_bag = np.zeros((n_trees, rows.n_rows), bool)
        forest = grow_forest(rows.for_trees, growth, seeds, None, rows.n_threads, in_bag)
        scores = forest.scores(rows.inputs.binned, None, rows.n_threads, in_bag)
        scores = debias_leave_one_out(scores, rows.labels)
        return Fitted(cls(forest), scores, {"binned": forest.column_gains})

    def scores(self, inputs: Inputs, n_threads: int = 1) -> np.ndarray:
        return self.forest.scores(inputs.binned, n_threads=n_threads).astype(np.float32)

    def check(self, widths: InputWidths, n_labels: int) -> None:
        require.valid("forest", self.forest, widths.n_binned, n_labels)
