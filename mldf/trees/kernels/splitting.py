"""Choosing a node's split among random candidate columns."""

from typing import Any, NamedTuple

import numpy as np

from mldf.core.jit import step
from mldf.trees.kernels.candidates import (
    CUTS,
    GAINS,
    close_pool,
    draw_columns,
    fill_block,
    open_pool,
)
from mldf.trees.kernels.coding import MISSING
from mldf.trees.kernels.entropy import (
    EntropyWorkspace,
    best_entropy_cut,
    entropy_gains,
    prepare_entropy,
)
from mldf.trees.kernels.gains import best_cuts_by_pairs, count_left, gini_gains, prepare_pairs
from mldf.trees.kernels.lanes import (
    WIDTH,
    bits,
    count_bits,
    lane_max,
    load,
    lowest_bit,
    mask_of,
    maximum,
    store,
    truncate,
    where,
)
from mldf.trees.kernels.sampling import random_bits, reserve_draws
from mldf.trees.kernels.sweeps import best_cut_by_sweep, prepare_sweeps
from mldf.trees.kernels.training import Growth, TrainingSet
from mldf.trees.kernels.workspace import SMALL_NODE, Node, Workspace


class Split(NamedTuple):
    """A negative gain means that no column varies. The codes are `work.blocks[block, :, lane]`."""

    gain: np.float32
    column: int
    cut: int
    block: int
    lane: int


@step
def find_split(
    data: TrainingSet, growth: Growth, work: Workspace, entropy: EntropyWorkspace | None, node: Node
) -> Split:
    """Score candidates a block at a time, until enough have varied or the pool is empty."""
    # Every column that varies splits two rows alike.
    wanted = growth.n_candidates if node.size > 2 else 1
    listed, pool_size = open_pool(data, work, node, wanted)
    best = Split(np.float32(-1), 0, 0, 0, 0)
    n_left, n_reserved, met_constant, prepared = pool_size, 0, False, False
    if entropy is not None:
        prepare_entropy(work, entropy, node)
    while n_reserved or (wanted and n_left):
        from_reserve = n_reserved >= WIDTH or not (wanted and n_left)
        if from_reserve:
            count = min(n_reserved, WIDTH)
            n_reserved -= count
            for lane in range(count):
                work.columns[lane] = work.reserve[n_reserved + lane]
        else:
            count = min(WIDTH if met_constant else wanted, n_left, WIDTH)
            draw_columns(work, listed, n_left, count)
            n_left -= count
        block = 1 - best.block
        low, high = fill_block(data, work, node, listed, count, work.blocks[block])
        varying = bits(high > low) & ((1 << count) - 1)
        if not from_reserve:
            met_constant |= count_bits(varying) < count
            varying = _lowest_bits(varying, wanted)
            wanted -= count_bits(varying)
            # Scoring costs the same however few lanes vary, so thin blocks are merged first.
            if count_bits(varying) < WIDTH // 2 and (wanted or n_reserved):
                while varying:
                    work.reserve[n_reserved] = work.columns[lowest_bit(varying)]
                    n_reserved, varying = n_reserved + 1, varying & (varying - 1)
                continue
        codes = work.blocks[block]
        if entropy is None:
            prepared = _score_gini(growth, work, node, codes, low, high, varying, prepared)
        else:
            _score_entropy(growth, work, entropy, node, codes, low, high, varying)
        best = _best_lane(work, varying, block, best)
    close_pool(data, work, listed, pool_size)
    return best


@step
def _lowest_bits(mask: int, count: int) -> int:
    """Keep the `count` lowest set bits."""
    if count_bits(mask) <= count:
        return mask
    higher = mask
    for _ in range(count):
        higher &= higher - 1
    return mask ^ higher


@step
def _lanes_to_search(growth: Growth, node: Node, low: Any, high: Any, varying: int) -> int:
    """Return a bit for each lane with cuts to choose from. Two neighbouring codes have only one."""
    return varying & bits(high > low + 1) if growth.best_cuts and node.size > 2 else 0


@step
def _score_gini(
    growth: Growth,
    work: Workspace,
    node: Node,
    block: np.ndarray,
    low: Any,
    high: Any,
    varying: int,
    prepared: bool,
) -> bool:
    """Write each varying lane's gain and cut. Return whether the node's tables are now prepared."""
    results = work.lane_values
    searched = _lanes_to_search(growth, node, low, high, varying)
    if searched and node.size <= SMALL_NODE:
        if not prepared:
            prepare_pairs(work, node)
        gains, cuts = best_cuts_by_pairs(work, node, block, high)
        store(results, GAINS, gains)
        store(results, CUTS, cuts)
        return True
    if searched != varying:
        cuts = low if growth.best_cuts else _random_cuts(work, node, block, low, high)
        store(results, GAINS, gini_gains(work, node, count_left(work, node, block, cuts)))
        store(results, CUTS, cuts)
    else:
        store(results, CUTS, low)
    if searched and not prepared:
        prepare_sweeps(work, node)
        prepared = True
    while searched:
        lane = lowest_bit(searched)
        found = best_cut_by_sweep(work, node, block[:, lane], int(results[CUTS, lane]))
        results[GAINS, lane], results[CUTS, lane] = found
        searched &= searched - 1
    return prepared


@step
def _score_entropy(
    growth: Growth,
    work: Workspace,
    entropy: EntropyWorkspace,
    node: Node,
    block: np.ndarray,
    low: Any,
    high: Any,
    varying: int,
) -> None:
    """Write each varying lane's gain and cut."""
    results = work.lane_values
    searched = _lanes_to_search(growth, node, low, high, varying)
    if searched != varying:
        cuts = low if growth.best_cuts else _random_cuts(work, node, block, low, high)
        left = count_left(work, node, block, cuts)
        store(results, GAINS, entropy_gains(work, entropy, node, left))
        store(results, CUTS, cuts)
    while searched:
        lane = lowest_bit(searched)
        found = best_entropy_cut(work, entropy, node, block[:, lane])
        results[GAINS, lane], results[CUTS, lane] = found
        searched &= searched - 1


@step
def _random_cuts(work: Workspace, node: Node, block: np.ndarray, low: Any, high: Any) -> Any:
    """Draw each lane's cut, from `low` to below `high`. Missing values count as one step up."""
    if bits(high >= MISSING):
        highest_known = low
        for position in range(node.size):
            codes = load(block, position)
            highest_known = maximum(highest_known, where(codes >= MISSING, 0, codes))
        high = where(high >= MISSING, highest_known + 1, high)
    # Sixteen bits are coarse enough for the product below to be exact.
    state = reserve_draws(work, WIDTH // 4)
    for group in range(WIDTH // 4):
        drawn = random_bits(state, group)
        for part in range(4):
            work.lane_values[CUTS, 4 * group + part] = np.uint16(drawn >> np.uint64(16 * part))
    return truncate(low + load(work.lane_values, CUTS) * 2.0**-16 * (high - low))


@step
def _best_lane(work: Workspace, varying: int, block: int, best: Split) -> Split:
    """Return the better of `best` and the block's best split. A tie goes to the first drawn."""
    gains = load(work.lane_values, GAINS)
    gains = where(mask_of(varying), gains, -1)
    gain = lane_max(gains)
    if not gain > best.gain:
        return best
    lane = lowest_bit(bits(gains >= gain))
    column: Any = np.int64(work.columns[lane])
    return Split(gain, column, int(work.lane_values[CUTS, lane]), block, lane)
