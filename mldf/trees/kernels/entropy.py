"""How much a cut lowers the labels' summed binary entropy, as in ML-C4.5 (Clare and King 2001).

A label's gain is n · H(c / n) of the node, less that of both sides, in bits. Here n is a weight of
rows and c the part of it that has the label. Moving one row changes every label's term, so a cut
costs a step per 16 labels that occur in the node, where Gini's costs a step per label of the row.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from mldf.core.jit import step
from mldf.trees.kernels.lanes import (
    WIDTH,
    fill_run,
    lane_sum,
    load,
    log2,
    lowest_bit,
    maximum,
    minimum,
    nonzero_bits,
    splat,
    store,
)
from mldf.trees.kernels.workspace import N_CODES, Node, Workspace, zero_floats

_LEAST_WEIGHT = 1e-30  # for a side whose weight is lost in rounding


class EntropyWorkspace(NamedTuple):
    """One thread's further scratch memory. A "slot" is a label's index in `work.active`."""

    entry_slot: np.ndarray  # by entry
    total: np.ndarray  # by slot: the label's weight in the node
    unsplit: np.ndarray  # by slot: its weighted entropy in the node
    left: np.ndarray  # by slot: its weight on the left side
    last_of_code: np.ndarray  # by code: one more than its last position; zero between uses
    earlier: np.ndarray  # by position: one more than the position before with the same code

    @classmethod
    def beside(cls, work: Workspace) -> Self:
        by_slot = (zero_floats(len(work.active)) for _ in range(3))
        chains = np.zeros(N_CODES, np.uint32), np.zeros_like(work.rows)
        return cls._make([np.zeros_like(work.entry_label), *by_slot, *chains])


@step
def _weighted_entropy(count: Any, weight: Any) -> Any:
    """Return weight · H(count / weight) in each lane."""
    share = minimum(maximum(count, 0) / maximum(weight, _LEAST_WEIGHT), 1)
    return (0 - maximum(weight, 0)) * (share * log2(share) + (1 - share) * log2(1 - share))


@step
def prepare_entropy(work: Workspace, entropy: EntropyWorkspace, node: Node) -> None:
    """Lay the node's labels out by slot."""
    for slot in range(node.n_active):
        work.lane_of[work.active[slot]] = slot
        entropy.total[slot] = work.total[work.active[slot]]
    fill_run(entropy.total, node.n_active, 0)
    for run in range((node.n_active + WIDTH - 1) // WIDTH):
        store(entropy.unsplit, run, _weighted_entropy(load(entropy.total, run), node.weight))
    for entry in range(node.n_entries):
        entropy.entry_slot[entry] = work.lane_of[work.entry_label[entry]]


@step
def entropy_gains(work: Workspace, entropy: EntropyWorkspace, node: Node, left: Any) -> Any:
    """Return each lane's gain from what `count_left` found, and clear `label_lanes`."""
    gains = splat(0)
    for slot in range(node.n_active):
        count = load(work.label_lanes, work.active[slot])
        store(work.label_lanes, work.active[slot], 0)
        right = _weighted_entropy(entropy.total[slot] - count, node.weight - left)
        gains += entropy.unsplit[slot] - _weighted_entropy(count, left) - right
    return maximum(gains, 0)


@step
def best_entropy_cut(
    work: Workspace, entropy: EntropyWorkspace, node: Node, column: np.ndarray
) -> tuple[np.float32, int]:
    """Return the best gain and its cut. `column` holds the code of each position."""
    for position in range(node.size):
        entropy.earlier[position] = entropy.last_of_code[column[position]]
        entropy.last_of_code[column[position]] = position + 1
    n_runs = (node.n_active + WIDTH - 1) // WIDTH
    for run in range(n_runs):
        store(entropy.left, run, 0)
    best_gain, best_cut = np.float32(-1), 0
    left, n_left = np.float32(0), 0
    for first in range(0, N_CODES, 64):
        occupied = nonzero_bits(entropy.last_of_code, first)
        while occupied:
            code = first + lowest_bit(occupied)
            occupied &= occupied - 1
            link, entropy.last_of_code[code] = entropy.last_of_code[code], 0
            while link:
                weight = work.weight[link - 1]
                for entry in range(work.entry_start[link - 1], work.entry_start[link]):
                    entropy.left[entropy.entry_slot[entry]] += weight
                left, n_left, link = left + weight, n_left + 1, entropy.earlier[link - 1]
            if n_left < node.size:
                gain = _gain_so_far(entropy, n_runs, left, node.weight - left)
                if gain > best_gain:
                    best_gain, best_cut = gain, code
    return best_gain, best_cut


@step
def _gain_so_far(
    entropy: EntropyWorkspace, n_runs: int, left: np.float32, right: np.float32
) -> np.float32:
    gains = splat(0)
    for run in range(n_runs):
        count = load(entropy.left, run)
        on_right = _weighted_entropy(load(entropy.total, run) - count, right)
        gains += load(entropy.unsplit, run) - _weighted_entropy(count, left) - on_right
    return max(lane_sum(gains), np.float32(0))
