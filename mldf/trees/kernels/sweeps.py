"""The best cut of one column in a large node, by a sweep over its codes. See `gains` for the terms.

With few labels, a row's labels are one vector, and rows are added up by code. With many, see
`sorted_sweeps`.
"""

from typing import Any

import numpy as np

from mldf.core.jit import step
from mldf.trees.kernels.gains import gains_from_spread
from mldf.trees.kernels.lanes import (
    WIDTH,
    bits,
    four,
    lane_max,
    lane_sum,
    load,
    lowest_bit,
    mask_of,
    maximum,
    splat,
    store,
    where,
)
from mldf.trees.kernels.sorted_sweeps import prepare_sorted, sweep_sorted
from mldf.trees.kernels.workspace import N_CODES, Node, Workspace


@step
def prepare_sweeps(work: Workspace, node: Node) -> None:
    """Give each row its labels as lanes, unless there are too many for that."""
    if node.n_active > WIDTH:
        prepare_sorted(work, node)
        return
    for index in range(WIDTH):
        if index < node.n_active:
            work.lane_of[work.active[index]] = index
        else:
            work.share[index] = 0
    for position in range(node.size + 4):
        store(work.position_lanes, position, 0)
    for entry in range(node.n_entries):
        position = work.entry_position[entry]
        work.position_lanes[position, work.lane_of[work.entry_label[entry]]] = work.weight[position]


@step
def best_cut_by_sweep(work: Workspace, node: Node, column: np.ndarray, lowest: int) -> Any:
    """Return the best gain and its cut. `column` holds each position's code, from `lowest` up."""
    if node.n_active <= WIDTH:
        n_cuts = _sweep_histogram(work, node, column)
    else:
        n_cuts = sweep_sorted(work, node, column, lowest)
    best_gains, best_runs = splat(-1), splat(0)
    for run in range((n_cuts + WIDTH - 1) // WIDTH):
        spread, side = load(work.cut_spread, run), load(work.cut_weight, run)
        in_use = mask_of((1 << min(n_cuts - run * WIDTH, WIDTH)) - 1)
        gains = where(in_use, gains_from_spread(spread, side, node.weight), -1)
        best_runs = where(gains > best_gains, run, best_runs)
        best_gains = maximum(gains, best_gains)
    gain = lane_max(best_gains)
    best_run = lane_max(where(best_gains >= gain, best_runs, 0))
    winners = bits(best_gains >= gain) & bits(best_runs >= best_run)
    return gain, work.cut_codes[int(best_run) * WIDTH + lowest_bit(winners)]


@step
def _list_codes(work: Workspace) -> int:
    """Empty `code_weight` into `cut_codes` and a running sum in `cut_weight`. Return how many."""
    n_codes, left = 0, np.float32(0)
    runs_per_word = 64 // WIDTH
    for word in range(N_CODES // 64):
        occupied = 0
        for run in range(runs_per_word):
            occupied |= bits(load(work.code_weight, word * runs_per_word + run) > 0) << run * WIDTH
        while occupied:
            code = np.uint32(word * 64 + lowest_bit(occupied))
            occupied &= occupied - 1
            left += work.code_weight[code]
            work.code_weight[code] = 0
            work.cut_codes[n_codes], work.cut_weight[n_codes] = code, left
            n_codes += 1
    return n_codes


@step
def _sweep_histogram(work: Workspace, node: Node, column: np.ndarray) -> int:
    """Write each cut's spread and the weight on its left. Return the number of cuts."""
    for first in range(0, node.size, 4):
        for offset, code in enumerate(four(column, first)):
            work.code_weight[code] += work.weight[np.uint64(first + offset)]
            labels = load(work.position_lanes, first + offset)
            store(work.histogram, code, load(work.histogram, code) + labels)
    n_codes = _list_codes(work)
    counts, share = splat(0), load(work.share, 0)
    for index in range(n_codes):
        code = work.cut_codes[index]
        counts += load(work.histogram, code)
        store(work.histogram, code, 0)
        excess = counts - share * work.cut_weight[index]
        work.cut_spread[index] = lane_sum(excess * excess)
    return n_codes - 1
