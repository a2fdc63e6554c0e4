"""The best cut of one column in a large node, by a sweep over its codes. See `gains` for the terms.

With few labels, a row's labels are one vector, and rows are added up by code. With many, the rows
are sorted by code, and each costs only its positive labels.
"""

from typing import Any

import numpy as np

from mldf._compile import step
from mldf.trees.gains import gains_from_spread
from mldf.trees.lanes import (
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
from mldf.trees.training import N_CODES, Node, Workspace


@step
def prepare_sweeps(work: Workspace, node: Node) -> None:
    """Give each row its labels as lanes; with many labels, its overlap with the node's shares."""
    if node.n_active > WIDTH:
        for position in range(node.size):
            overlap = 0.0
            for entry in range(work.entry_start[position], work.entry_start[position + 1]):
                overlap += work.total[work.entry_label[entry]]
            work.mean_overlap[position] = overlap / node.weight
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
    """Return the best gain and its cut. `column` holds the rows' codes, from `lowest` up."""
    if node.n_active <= WIDTH:
        n_cuts = _sweep_histogram(work, node, column)
    else:
        n_cuts = _sweep_sorted(work, node, column, lowest)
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


@step
def _sweep_sorted(work: Workspace, node: Node, column: np.ndarray, lowest: int) -> int:
    """Write each cut's spread and the weight on its right. Return the number of cuts.

    Rows move to the right side from the top down. Those with the lowest code never do, so a column
    that is mostly zero costs little. The spread is expanded into sums that a row can update, which
    takes float64.
    """
    n_cuts = _sort_rows(work, node, column, lowest)
    counts, squared_shares = work.right_counts, 0.0
    spare = np.uint32(len(counts) - 1)  # stands in for the labels that a row lacks
    for label in work.active[: node.n_active]:
        counts[label] = 0
        squared_shares += (np.float64(work.total[label]) / node.weight) ** 2
    squared_counts, overlap, right = 0.0, 0.0, 0.0
    for rank in range(int(work.cut_weight[n_cuts]) - 1, 0, -1):
        position = work.sorted_positions[np.uint64(rank)]
        first, stop = work.entry_start[position], work.entry_start[position + np.uint32(1)]
        weight, held = np.float64(work.weight[position]), 0.0
        for entry in range(first, stop, 4):
            a, b, c, d = four(work.entry_label, entry)
            b = b if entry + 1 < stop else spare
            c = c if entry + 2 < stop else spare
            d = d if entry + 3 < stop else spare
            before = counts[a], counts[b], counts[c], counts[d]
            held += (before[0] + before[1]) + (before[2] + before[3])
            for label, count in zip((a, b, c, d), before):
                counts[label] = count + weight
            counts[spare] = 0
        squared_counts += weight * (2 * held + weight * np.int64(stop - first))
        overlap += weight * work.mean_overlap[position]
        right += weight
        spread = squared_counts + right * (right * squared_shares - 2 * overlap)
        work.from_rank[np.uint64(rank), 0], work.from_rank[np.uint64(rank), 1] = spread, right
    for index in range(n_cuts):
        spread, work.cut_weight[index] = work.from_rank[np.uint32(work.cut_weight[index])]
        work.cut_spread[index] = max(spread, 0)
    return n_cuts


@step
def _sort_rows(work: Workspace, node: Node, column: np.ndarray, lowest: int) -> int:
    """Counting sort into `sorted_positions`, where rank 0 stands for all rows of the lowest code.

    Leaves in `cut_weight` the rank at which each code ends, and returns the number of cuts.
    """
    n_above = 0
    work.code_weight[lowest] = 1
    for position in range(node.size):
        code = column[position]
        if code > lowest:
            item = work.unsorted[np.uint64(n_above)]
            item[0], item[1], item[2] = position, code, np.int32(work.code_weight[code])
            work.code_weight[code] += np.float32(1)
            n_above += 1
    n_cuts = _list_codes(work) - 1
    for index in range(n_cuts):
        work.code_start[work.cut_codes[index + 1]] = np.int32(work.cut_weight[index])
    for index in range(n_above):
        item = work.unsorted[index]
        work.sorted_positions[work.code_start[item[1]] + item[2]] = item[0]
    return n_cuts
