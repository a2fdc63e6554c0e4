"""Forests, which score their own training rows out of bag."""

import math
from typing import Any, NamedTuple

import numpy as np

from mldf.learners.plus.inputs import Inputs, InputWidths
from mldf.learners.plus.learner import Fitted, TrainingRows
from mldf.learners.plus.leave_one_out import debias_leave_one_out
from mldf.storage import require, stored
from mldf.trees.forest import UNLIMITED_DEPTH, Forest, grow_forest, tree_seeds
from mldf.trees.kernels.training import Growth

N_TREES = 200
MOST_ROWS = 4000  # that one tree is grown on


@stored("out-of-bag-forest", role="plus learner")
class OutOfBagForest(NamedTuple):
    forests: list[Forest]

    @staticmethod
    def plan(rows: TrainingRows) -> list[dict[str, Any]]:
        n_columns = rows.inputs.binned.n_columns
        if not n_columns:
            return []
        few = max(1, math.isqrt(n_columns))
        # In wide data few features matter to any one label, so the second forest looks at more.
        many = min(max(few, n_columns // 5), 8 * few)
        kinds = [(True, few), (False, many)] if rows.depth == 1 else [(False, few)]
        return [{"n_trees": N_TREES, "best_cuts": best, "n_candidates": n} for best, n in kinds]

    @classmethod
    def fit(cls, rows: TrainingRows, n_trees: int, best_cuts: bool, n_candidates: int) -> Fitted:
        growth = Growth(best_cuts, n_candidates, UNLIMITED_DEPTH, bootstrap=True)
        seeds = tree_seeds((rows.seed, rows.depth, best_cuts), n_trees)
        n_parts = min(-(-rows.n_rows // MOST_ROWS), 10)
        part_of = np.random.default_rng(rows.seed).permutation(rows.n_rows) % n_parts
        forests, sums, counts = [], 0, 0
        for part in range(n_parts):
            own = seeds[part::n_parts]
            in_bag = np.zeros((len(own), rows.n_rows), bool)
            forest = grow_forest(
                rows.for_trees, growth, own, np.flatnonzero(part_of == part), rows.n_threads, in_bag
            )
            count = (~in_bag).sum(axis=0)[:, None]
            sums += (
                forest.scores(rows.inputs.binned, None, rows.n_threads, in_bag) * count
            ).astype(np.float32)
            counts += count
            forests.append(forest)
        scores = debias_leave_one_out(sums / np.maximum(counts, 1), rows.labels)
        return Fitted(cls(forests), scores, {"binned": sum(f.column_gains for f in forests)})

    def scores(self, inputs: Inputs, n_threads: int = 1) -> np.ndarray:
        return sum(f.scores(inputs.binned, n_threads=n_threads) for f in self.forests) / len(
            self.forests
        )

    def check(self, widths: InputWidths, n_labels: int) -> None:
        for forest in require.items(self.forests, "forests"):
            require.valid("forest", forest, widths.n_binned, n_labels)
