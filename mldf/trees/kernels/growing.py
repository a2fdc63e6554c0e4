"""Growing trees, depth first, into flat arrays."""

from typing import NamedTuple

import numpy as np

from mldf.core.jit import kernel, step
from mldf.trees.kernels.coding import MISSING
from mldf.trees.kernels.entropy import EntropyWorkspace
from mldf.trees.kernels.lanes import WIDTH, bits, copy_run, fill_run, four, load, lowest_bit
from mldf.trees.kernels.sampling import draw_rows
from mldf.trees.kernels.splitting import Split, find_split
from mldf.trees.kernels.training import Growth, TrainingSet
from mldf.trees.kernels.workspace import Node, Workspace


class Trees(NamedTuple):
    """Fitted trees. A link is a node's index if it is not negative, and otherwise ~leaf.

    The first leaves are the training set's label sets, which all pure nodes link to. A leaf lists
    the labels with a share above zero, or else every label in order.
    """

    roots: np.ndarray  # (n_trees,) int32: a link each
    nodes: np.ndarray  # (n_nodes, 3) int32: column · 256 + cut, the left link and the right link
    leaf_start: np.ndarray  # (n_leaves + 1,) uint32: offsets into the next two
    leaf_labels: np.ndarray  # uint16, or uint32 if there are more labels than that can count
    leaf_shares: np.ndarray  # float32


@kernel
def grow_trees(
    data: TrainingSet,
    rows: np.ndarray,
    growth: Growth,
    seeds: np.ndarray,
    work: Workspace,
    entropy: EntropyWorkspace | None,
    room_for_one: tuple[int, int],
    out: Trees,
    gains: np.ndarray,
    in_bag: np.ndarray,
) -> tuple[int, int, int]:
    """Grow a tree per seed while `out` has room. Return the counts of trees, nodes and leaves.

    Splits go by Gini impurity if `entropy` is None; that case is compiled on its own, with none of
    entropy's code. `room_for_one` is the most nodes and leaf shares that a tree can need.

    `out` gets the impure leaves only, linked as if they followed the label sets. `gains` gets one
    value per node. `in_bag`, (n_trees, n_rows), marks the rows drawn, unless it has no columns.
    """
    n_nodes, n_leaves = 0, 0
    out.leaf_start[0] = 0
    for tree in range(len(seeds)):
        free_nodes = len(out.nodes) - max(n_nodes, n_leaves)
        free_shares = len(out.leaf_shares) - out.leaf_start[n_leaves]
        if free_nodes < room_for_one[0] or free_shares < room_for_one[1]:
            return tree, n_nodes, n_leaves
        work.random_state[0] = seeds[tree]
        size = draw_rows(data, rows, growth.bootstrap, work)
        for row in work.rows[: size if in_bag.shape[1] else 0]:
            in_bag[tree, row] = True
        for column in range(work.pool.shape[1]):
            work.pool[0, column] = column
        out.roots[tree], n_nodes, n_leaves = _grow_tree(
            data, growth, work, entropy, size, out, gains, n_nodes, n_leaves
        )
    return len(seeds), n_nodes, n_leaves


@step
def _grow_tree(
    data: TrainingSet,
    growth: Growth,
    work: Workspace,
    entropy: EntropyWorkspace | None,
    size: int,
    out: Trees,
    gains: np.ndarray,
    n_nodes: int,
    n_leaves: int,
) -> tuple[int, int, int]:
    """Grow a tree on `work.rows[:size]`. Return its root, and the counts of nodes and leaves."""
    n_sets = len(data.Y.start) - 1
    root, n_pending = 0, _push(work, 0, 0, size, 0, -1)
    while n_pending:
        n_pending -= 1
        start, size, depth, parent_side = work.pending[n_pending]
        label_set = _shared_label_set(data, work.rows[start : start + size])
        link = ~label_set
        if label_set < 0:
            node = count_labels(data, work, start, size)
            split = Split(np.float32(-1), 0, 0, 0, 0)
            if depth < growth.max_depth:
                split = find_split(data, growth, work, entropy, node)
            if split.gain >= 0:
                n_left, cut = _partition(work, node, split, growth.best_cuts)
                link, n_nodes = n_nodes, n_nodes + 1
                out.nodes[link, 0], gains[link] = split.column * 256 + cut, split.gain
                right = start + n_left, size - n_left
                n_pending = _push(work, n_pending, right[0], right[1], depth + 1, 2 * link + 1)
                n_pending = _push(work, n_pending, start, n_left, depth + 1, 2 * link)
            else:
                _write_leaf(data.Y.n_labels, work, node, out, n_leaves)
                link, n_leaves = ~(n_sets + n_leaves), n_leaves + 1
            for label in work.active[: node.n_active]:
                work.total[label] = 0
        if parent_side < 0:
            root = link
        else:
            out.nodes[parent_side >> 1, 1 + (parent_side & 1)] = link
    return root, n_nodes, n_leaves


@step
def _push(work: Workspace, top: int, start: int, size: int, depth: int, parent_side: int) -> int:
    frame = work.pending[top]
    frame[0], frame[1], frame[2], frame[3] = start, size, depth, parent_side
    return top + 1


@step
def _shared_label_set(data: TrainingSet, rows: np.ndarray) -> int:
    """Return the label set of the rows if they all have the same, and otherwise −1."""
    first = data.Y.set_of_row[rows[0]]
    for row in rows[1:]:
        if data.Y.set_of_row[row] != first:
            return -1
    return np.int64(first)  # type: ignore[return-value]


@step
def count_labels(data: TrainingSet, work: Workspace, start: int, size: int) -> Node:
    """List the node's entries and active labels, and take each label's share."""
    n_entries, weight = 0, np.float32(0)
    for position in range(size):
        row = work.rows[np.uint64(start + position)]
        work.weight[position] = work.row_weight[row]
        weight += work.row_weight[row]
        label_set = data.Y.set_of_row[row]
        first = data.Y.start[label_set]
        count = data.Y.start[label_set + np.uint32(1)] - first
        # Whole runs, since a loop of varying length would be mispredicted once per row.
        copied = 0
        while copied == 0 or copied < count:
            copy_run(work.entry_label, n_entries + copied, data.Y.labels, first + copied)
            fill_run(work.entry_position, n_entries + copied, position)
            copied += WIDTH
        n_entries += count
        work.entry_start[position + 1] = n_entries
    # Loops go four at a time. What they read past the end belongs to a row without weight.
    fill_run(work.weight, size, 0)
    fill_run(work.entry_position, n_entries, size)
    fill_run(work.entry_label, n_entries, 0)
    for entry in range(0, n_entries, 4):
        labels, positions = four(work.entry_label, entry), four(work.entry_position, entry)
        for label, position in zip(labels, positions):
            work.total[label] += work.weight[position]
    n_active = _list_active(data.Y.n_labels, work, n_entries)
    for index in range(n_active):
        work.share[index] = work.total[work.active[index]] / weight
    return Node(start, size, weight, n_entries, n_active)


@step
def _list_active(n_labels: int, work: Workspace, n_entries: int) -> int:
    """Find the labels with a total: by a scan of all labels, unless there are far fewer entries."""
    n_active = 0
    if n_labels <= 16 * n_entries:
        for run in range((n_labels + WIDTH - 1) // WIDTH):
            present = bits(load(work.total, run) > 0)
            while present:
                work.active[np.uint64(n_active)] = run * WIDTH + lowest_bit(present)
                n_active, present = n_active + 1, present & (present - 1)
        return n_active
    for label in work.entry_label[:n_entries]:
        if work.total[label] > 0:
            work.active[n_active] = label
            work.total[label] = -work.total[label]  # marks it as listed
            n_active += 1
    for label in work.active[:n_active]:
        work.total[label] = -work.total[label]
    return n_active


@step
def _partition(work: Workspace, node: Node, split: Split, centre_cut: bool) -> tuple[int, int]:
    """Move the left rows to the front, keeping their order. Return their number, and the cut."""
    rows, codes = work.rows[node.start :], work.blocks[split.block]
    n_left, lowest_right = 0, MISSING
    for position in range(node.size):
        row, code = rows[position], codes[position, np.uint64(split.lane)]
        rows[np.uint64(n_left)] = work.right_rows[np.uint64(position - n_left)] = row
        n_left += code <= split.cut
        lowest_right = min(lowest_right, code + 256 * (code <= split.cut))
    for index in range(node.size - n_left):
        rows[np.uint64(n_left + index)] = work.right_rows[index]
    if lowest_right == MISSING:
        return n_left, MISSING - 1
    return n_left, (split.cut + lowest_right - 1) // 2 if centre_cut else split.cut


@step
def _write_leaf(n_labels: int, work: Workspace, node: Node, out: Trees, leaf: int) -> None:
    start = out.leaf_start[leaf]
    # A full list is added up without looking its labels up.
    full = 2 * node.n_active > n_labels
    size = n_labels if full else node.n_active
    for index in range(size):
        label = np.uint32(index) if full else work.active[index]
        out.leaf_labels[start + index] = label
        out.leaf_shares[start + index] = work.total[label] / node.weight
    out.leaf_start[leaf + 1] = start + size
