"""A node's candidate columns: drawing them, and copying their codes into a block of lanes."""

from typing import Any

import numpy as np

from mldf._compile import step
from mldf.trees.lanes import WIDTH, gather, load, maximum, minimum, splat, store, where
from mldf.trees.sampling import random_below
from mldf.trees.training import Node, TrainingSet, Workspace

ZERO_CODES, GAINS, CUTS = range(3)  # the rows of `work.lane_values`


@step
def open_pool(data: TrainingSet, work: Workspace, node: Node, wanted: int) -> tuple[bool, int]:
    """Prepare to draw columns. Return whether the sparse ones were chained, and the pool's size.

    A large node looks a sparse column's rows up in the column. In a small node most sparse columns
    are constant, so it is cheaper to read the node's own rows once, chain their entries by column,
    and draw only from the columns met.
    """
    n_dense, n_sparse = data.X.dense.shape[1], len(data.X.zero_codes)
    if n_sparse == 0:
        return False, n_dense
    n_rows, n_columns = len(data.X.dense), n_dense + n_sparse
    n_varying = min(n_columns, n_dense + node.size * len(data.X.row_codes) / n_rows)
    if 2 * node.size * n_varying > wanted * n_rows:
        for position in range(node.size):
            work.position_of[work.rows[node.start + position]] = position
        return False, n_columns
    for column in range(n_dense):
        work.pool[1, column] = column
    size, link = n_dense, 0
    for position in range(node.size):
        row = work.rows[node.start + position]
        for entry in range(data.X.row_start[row], data.X.row_start[row + 1]):
            column = data.X.row_columns[entry]
            link += 1
            work.pool[1, size] = n_dense + column
            size += work.chain_head[column] == 0
            work.chain[link, 0] = work.chain_head[column]
            work.chain[link, 1] = position
            work.chain[link, 2] = data.X.row_codes[entry]
            work.chain_head[column] = link
    return True, size


@step
def close_pool(data: TrainingSet, work: Workspace, chained: bool, size: int) -> None:
    if chained:
        n_dense = data.X.dense.shape[1]
        for column in work.pool[1, :size]:
            if column >= n_dense:
                work.chain_head[column - n_dense] = 0


@step
def draw_columns(work: Workspace, chained: bool, n_left: int, count: int) -> None:
    """Put `count` of the pool's first `n_left` columns into `work.columns`, and move them out."""
    pool = work.pool[np.uint8(chained)]
    for lane in range(count):
        drawn, last = random_below(work, n_left - lane), np.uint64(n_left - lane - 1)
        work.columns[lane] = column = pool[drawn]
        pool[drawn], pool[last] = pool[last], column


@step
def fill_block(
    data: TrainingSet, work: Workspace, node: Node, chained: bool, count: int, block: np.ndarray
) -> tuple[Any, Any]:
    """Write the codes of the first `count` columns. Return each lane's lowest and highest."""
    n_dense = data.X.dense.shape[1]
    any_sparse = False
    for lane in range(count):
        any_sparse |= work.columns[lane] >= n_dense
        work.offsets[lane] = work.columns[lane] if work.columns[lane] < n_dense else 0
    low, high = splat(255), splat(0)
    for position in range(node.size if n_dense else 0):
        row = work.rows[np.uint64(node.start + position)]
        codes = gather(data.X.dense, row * n_dense, work.offsets)
        store(block, position, codes)
        low, high = minimum(low, codes), maximum(high, codes)
    if any_sparse:
        _overlay_sparse(data, work, node, chained, count, block)
        low, high = splat(255), splat(0)
        for position in range(node.size):
            low, high = minimum(low, load(block, position)), maximum(high, load(block, position))
    return low, high


@step
def _overlay_sparse(
    data: TrainingSet, work: Workspace, node: Node, chained: bool, count: int, block: np.ndarray
) -> None:
    n_dense = data.X.dense.shape[1]
    for lane in range(WIDTH):
        column = work.columns[lane] - n_dense if lane < count else -1
        work.lane_values[ZERO_CODES, lane] = data.X.zero_codes[column] if column >= 0 else -1
    zero_codes = load(work.lane_values, ZERO_CODES)
    for position in range(node.size):
        store(block, position, where(zero_codes >= 0, zero_codes, load(block, position)))
    for lane in range(count):
        column = work.columns[lane] - n_dense
        if column < 0:
            continue
        if chained:
            link = work.chain_head[column]
            while link:
                block[work.chain[link, 1], lane] = work.chain[link, 2]
                link = work.chain[link, 0]
            continue
        for entry in range(data.by_column.start[column], data.by_column.start[column + 1]):
            row = data.by_column.rows[entry]
            position = min(work.position_of[row], node.size - 1)
            # Rows of other nodes are written past the end, which is quicker than a branch.
            position = position if work.rows[node.start + position] == row else node.size
            block[position, lane] = data.by_column.codes[entry]
