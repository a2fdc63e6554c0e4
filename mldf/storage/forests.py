"""Bins and forests. The kernels that read them check no bounds, so every index is checked here."""

from typing import Any

import numpy as np

from mldf.storage.registry import array, check, integer, register, require, within
from mldf.trees.binning import MAX_COLUMNS, Bins
from mldf.trees.forest import Forest
from mldf.trees.kernels.growing import Trees

_MOST_EDGES = 255  # a code is one byte
_LARGEST_SHARE = 1.01  # sums of float32 weights round


@register("bins", Bins, role="encoder")
def _bins(bins: Bins, n_features: int, n_labels: int | None = None) -> None:
    """Like every encoder's check, this is also told the number of labels."""
    integer(bins.n_features, "the bins' number of features", n_features, n_features)
    n_columns = len(array(bins.features, "the bins' list of features", np.int64, None))
    integer(n_columns, "the number of columns", most=MAX_COLUMNS)
    integer(bins.n_dense, "the number of dense columns", most=n_columns)
    within(bins.features, "a column's feature", 0, n_features - 1)
    require(np.diff(np.sort(bins.features)).all(), "two columns code the same feature")
    edges = array(bins.edges, "the list of edges", np.float32, None)
    within(edges, "an edge", -np.inf, np.inf)
    spans = array(bins.edge_spans, "the list of edge spans", np.int64, n_columns, 2)
    within(spans, "a span of edges", 0, len(edges))
    within(spans[:, 1] - spans[:, 0], "a column's number of edges", 0, _MOST_EDGES)
    array(bins.missing_codes, "the list of missing values' codes", np.uint8, n_columns)
    array(bins.zero_codes, "the list of zeros' codes", np.uint8, n_columns)


def binned_columns(bins: Any, n_features: int, *, all_dense: bool = False) -> int:
    """Check bins for rows of `n_features`, and return how many columns they make."""
    require(type(bins) is Bins, "a forest has no bins")
    _bins(bins, n_features)
    require(not all_dense or bins.n_dense == len(bins.features), "a column of scores is sparse")
    return len(bins.features)


@register("forest", Forest)
def _forest(forest: Forest, n_columns: int, n_labels: int) -> None:
    integer(forest.n_labels, "a forest's number of labels", n_labels, n_labels)
    gains = array(forest.column_gains, "a forest's list of gains", np.float32, n_columns)
    require(np.isfinite(gains).all(), "a gain is not a number")
    check("trees", forest.trees, n_columns, n_labels)


@register("trees", Trees)
def _trees(trees: Trees, n_columns: int, n_labels: int) -> None:
    n_leaves = _leaves(trees, n_labels)
    roots = array(trees.roots, "the list of roots", np.int32, None)
    nodes = array(trees.nodes, "the list of nodes", np.int32, None, 3)
    require(len(roots), "a forest has no trees")
    within(nodes[:, 0], "a node's column", 0, (n_columns << 8) - 1)
    # A link is a node's number, or a leaf's with all bits flipped. Links to nodes must point
    # forwards, so that every walk ends, and each node has one, so that no walk is repeated.
    reached, numbers = np.zeros(len(nodes), bool), np.arange(len(nodes), dtype=np.int32)
    n_links = 0
    for links, parents in (
        (roots, -1),
        (nodes[:, 1].copy(), numbers),
        (nodes[:, 2].copy(), numbers),
    ):
        within(links, "a link in a tree", -n_leaves, len(nodes) - 1)
        to_node = links >= 0
        require(not (to_node & (links <= parents)).any(), "a link in a tree points backwards")
        reached[links.compress(to_node)] = True
        n_links += int(np.count_nonzero(to_node))
    require(n_links == len(nodes) and reached.all(), "a node has no parent, or several")


def _leaves(trees: Trees, n_labels: int) -> int:
    shares = array(trees.leaf_shares, "the list of leaf shares", np.float32, None)
    within(shares, "a leaf's share", 0, _LARGEST_SHARE)
    label_type = np.uint16 if n_labels <= 1 << 16 else np.uint32
    labels = array(trees.leaf_labels, "the list of leaf labels", label_type, len(shares))
    within(labels, "a leaf's label", 0, n_labels - 1)
    starts = array(trees.leaf_start, "the list of leaf offsets", np.uint32, None)
    within(starts, "a leaf's offset", 0, len(shares))
    require(len(starts) > 1, "a forest has no leaves")
    require((starts[:-1] <= starts[1:]).all(), "the leaves' offsets are out of order")
    within(np.diff(starts), "a leaf's size", 0, n_labels)
    return len(starts) - 1
