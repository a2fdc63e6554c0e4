"""Random draws. Each tree has a stream of its own, so threads cannot change the outcome."""

import numpy as np

from mldf._compile import step
from mldf.trees.training import TrainingSet, Workspace


@step
def random_bits(work: Workspace) -> np.uint64:
    """SplitMix64 (Steele, Lea and Flood 2014)."""
    work.random_state[0] += np.uint64(0x9E3779B97F4A7C15)
    mixed = work.random_state[0]
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))


@step
def random_below(work: Workspace, bound: int) -> np.uint64:
    return ((random_bits(work) >> np.uint64(32)) * np.uint64(bound)) >> np.uint64(32)


@step
def draw_rows(data: TrainingSet, rows: np.ndarray, bootstrap: bool, work: Workspace) -> int:
    """List a tree's distinct rows in `work.rows`. A row drawn twice weighs twice as much."""
    for row in rows:
        work.row_weight[row] = 0 if bootstrap else 1
    if bootstrap:
        for _ in range(len(rows)):
            work.row_weight[rows[random_below(work, len(rows))]] += np.float32(1)
    size = 0
    for row in rows:
        work.row_weight[row] *= data.weights[row]
        work.rows[size] = row
        size += work.row_weight[row] > 0
    return size
