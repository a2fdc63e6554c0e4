"""What growing a tree reads: the coded rows, their labels, and the settings."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from mldf.trees.kernels.coding import Binned
from mldf.trees.kernels.lanes import WIDTH

LARGEST_LISTING = 128  # rows: a larger node does not look for its constant dense columns


class LabelSets(NamedTuple):
    """The training labels: each distinct set once, and the set of each row."""

    n_labels: int
    set_of_row: np.ndarray  # (n_rows,) uint32
    start: np.ndarray  # (n_sets + 1,) int64: offsets into `labels`
    labels: np.ndarray  # uint32, with WIDTH spare items at the end

    @classmethod
    def of(cls, Y: np.ndarray) -> Self:
        """Find the label sets of Y, (n_rows, n_labels) of 0 and 1."""
        packed = np.ascontiguousarray(np.packbits(Y, axis=1))
        keys = packed.view(f"V{packed.shape[1]}").ravel()
        _, first_rows, set_of_row = np.unique(keys, return_index=True, return_inverse=True)
        sets, labels = np.nonzero(Y[first_rows])
        start = np.searchsorted(sets, np.arange(len(first_rows) + 1))
        labels = np.append(labels, np.zeros(WIDTH)).astype(np.uint32)
        return cls(Y.shape[1], set_of_row.astype(np.uint32), start, labels)

    def n_positives(self, rows: np.ndarray) -> int:
        """Return how many positive labels these rows have in all."""
        return int(np.diff(self.start)[self.set_of_row[rows]].sum())


class ByColumn(NamedTuple):
    """A copy of a `Binned` that is stored by column, which is quicker to read for a large node."""

    dense: np.ndarray  # (n_dense, n_rows) uint8
    start: np.ndarray  # (n_sparse + 1,) int64: offsets into the next two
    rows: np.ndarray  # uint32
    codes: np.ndarray  # uint8

    @classmethod
    def of(cls, X: Binned) -> Self:
        shape = X.n_rows, len(X.zero_codes)
        matrix = sparse.csr_array((X.row_codes, X.row_columns, X.row_start), shape).tocsc()
        listed = matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data
        return cls(np.ascontiguousarray(X.dense.T), *listed)


class TrainingSet(NamedTuple):
    """All training rows. Each forest grows on some of them."""

    X: Binned
    by_column: ByColumn
    Y: LabelSets
    weights: np.ndarray  # (n_rows,) float32, at most 1
    listing_size: int  # the largest node in which many dense columns are likely to be constant

    @classmethod
    def of(cls, X: Binned, Y: np.ndarray, weights: np.ndarray | None = None) -> Self:
        weights = np.ones(len(Y)) if weights is None else weights / weights.max()
        return cls(X, ByColumn.of(X), LabelSets.of(Y), weights.astype(np.float32), _listing_size(X))

    def after(self, first: Binned) -> Self:
        """Return the same rows with the dense columns of `first` in front."""
        X = self.X.after(first)
        by_column = self.by_column._replace(dense=np.ascontiguousarray(X.dense.T))
        return self._replace(X=X, by_column=by_column, listing_size=_listing_size(X))


def _listing_size(X: Binned) -> int:
    """Estimate the largest node in which over a third of the dense columns are constant."""
    sample = X.dense[:: max(1, X.n_rows // 128)]
    pair_is_equal = (sample[1:] == sample[:-1]).sum(axis=0) / max(1, len(sample) - 1)
    sizes = np.arange(2, LARGEST_LISTING + 1, 2)
    n_constant = (pair_is_equal ** (sizes[:, None] / 2)).sum(axis=1)
    return int(sizes[3 * n_constant > len(pair_is_equal)].max(initial=0))


class Growth(NamedTuple):
    """How the trees of a forest grow."""

    best_cuts: bool  # try every cut of a candidate column, or else one at random
    n_candidates: int
    max_depth: int
    bootstrap: bool
    entropy: bool = False  # the impurity to lower: entropy, or else Gini
