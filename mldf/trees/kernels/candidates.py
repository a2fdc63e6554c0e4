"""A node's candidate columns: drawing them, and copying their codes into a block of lanes.

Columns are drawn from a pool without replacement, and those that turn out constant are passed over.
Where most would be, the node first lists those that can vary in a pool of its own.
"""

from typing import Any

import numpy as np

from mldf.core.jit import step
from mldf.trees.kernels.lanes import (
    WIDTH,
    gather,
    load,
    lowest_bit,
    maximum,
    minimum,
    nonzero_bits,
    splat,
    store,
    where,
)
from mldf.trees.kernels.sampling import random_below, reserve_draws
from mldf.trees.kernels.training import LARGEST_LISTING, TrainingSet
from mldf.trees.kernels.workspace import Node, Workspace

ZERO_CODES, GAINS, CUTS = range(3)  # the rows of `work.lane_values`


@step
def open_pool(data: TrainingSet, work: Workspace, node: Node, wanted: int) -> tuple[bool, int]:
    """Prepare to draw columns. Return whether the node listed its own, and the pool's size."""
    n_rows, n_dense = data.X.dense.shape
    n_columns = n_dense + len(data.X.zero_codes)
    if n_columns == n_dense:
        if node.size > data.listing_size:
            return False, n_columns
        return True, _list_dense(data, work, node)
    # Listing reads the node's rows once. Otherwise each draw reads a column of all the rows.
    n_varying = min(n_columns, n_dense + node.size * len(data.X.row_codes) / n_rows)
    if 2 * node.size * n_varying <= wanted * n_rows:
        return True, _list_sparse(data, work, node, _list_dense(data, work, node))
    for position in range(node.size):
        work.position_of[work.rows[np.uint64(node.start + position)]] = position
    return False, n_columns


@step
def _list_dense(data: TrainingSet, work: Workspace, node: Node) -> int:
    """Start the node's pool with the dense columns: in a small node, only those that vary."""
    dense, n_dense = data.X.dense, data.X.dense.shape[1]
    if node.size > LARGEST_LISTING:
        for column in range(n_dense):
            work.pool[1, column] = column
        return n_dense
    for column in range(n_dense):
        work.differences[column] = 0
    first_row = dense[work.rows[node.start]]
    for row in work.rows[node.start + 1 : node.start + node.size]:
        for column in range(n_dense):
            work.differences[column] |= dense[row, column] ^ first_row[column]
    size = 0
    for first in range(0, n_dense, 64):
        varying = nonzero_bits(work.differences, first)
        while varying:
            work.pool[1, np.uint64(size)] = first + lowest_bit(varying)
            size, varying = size + 1, varying & (varying - 1)
    return size


@step
def _list_sparse(data: TrainingSet, work: Workspace, node: Node, size: int) -> int:
    """Chain the rows' entries by column, and add the columns met to the node's pool."""
    link = 0
    for position in range(node.size):
        row = work.rows[node.start + position]
        for entry in range(data.X.row_start[row], data.X.row_start[row + 1]):
            column = data.X.row_columns[entry]
            link += 1
            previous, work.chain_head[column] = work.chain_head[column], link
            work.chain[link, 0] = previous
            work.chain[link, 1] = position
            work.chain[link, 2] = data.X.row_codes[entry]
            work.pool[1, size] = data.X.dense.shape[1] + column
            size += previous == 0
    return size


@step
def close_pool(data: TrainingSet, work: Workspace, listed: bool, size: int) -> None:
    if listed and len(data.X.zero_codes):
        n_dense = data.X.dense.shape[1]
        for column in work.pool[1, :size]:
            if column >= n_dense:
                work.chain_head[column - n_dense] = 0


@step
def draw_columns(work: Workspace, listed: bool, n_left: int, count: int) -> None:
    """Put `count` of the pool's first `n_left` columns into `work.columns`, and move them out."""
    pool, state = work.pool[np.uint8(listed)], reserve_draws(work, count)
    for lane in range(count):
        drawn, last = random_below(state, lane, n_left - lane), np.uint64(n_left - lane - 1)
        work.columns[lane] = column = pool[drawn]
        pool[drawn], pool[last] = pool[last], column


@step
def fill_block(
    data: TrainingSet, work: Workspace, node: Node, listed: bool, count: int, block: np.ndarray
) -> tuple[Any, Any]:
    """Write the codes of the first `count` columns. Return each lane's lowest and highest."""
    n_rows, n_dense = data.X.dense.shape
    # By column, a large node's rows share cache lines. By row, a small node's columns do.
    by_column = node.size * 32 > n_rows
    source = data.by_column.dense if by_column else data.X.dense
    row_stride, column_stride = (1, n_rows) if by_column else (n_dense, 1)
    n_sparse = 0
    for lane in range(WIDTH):
        column, used = work.columns[lane], lane < count
        n_sparse += used & (column >= n_dense)
        work.offsets[lane] = column * column_stride * (used & (column < n_dense))
    for position in range(node.size if n_sparse < count else 0):
        row = work.rows[np.uint64(node.start + position)]
        gather(block, position, source, row * row_stride, work.offsets)
    if n_sparse:
        _overlay_sparse(data, work, node, listed, count, block)
    low, high = splat(255), splat(0)
    for position in range(node.size):
        low, high = minimum(low, load(block, position)), maximum(high, load(block, position))
    return low, high


@step
def _overlay_sparse(
    data: TrainingSet, work: Workspace, node: Node, listed: bool, count: int, block: np.ndarray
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
        if listed:
            link = work.chain_head[column]
            while link:
                block[work.chain[link, 1], lane] = work.chain[link, 2]
                link = work.chain[link, 0]
            continue
        for entry in range(data.by_column.start[column], data.by_column.start[column + 1]):
            row = data.by_column.rows[entry]
            position = work.position_of[row]
            if position < node.size and work.rows[np.uint64(node.start + position)] == row:
                block[position, lane] = data.by_column.codes[entry]
