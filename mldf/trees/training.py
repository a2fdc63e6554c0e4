"""What growing a tree reads, and the scratch memory that it writes."""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from mldf.trees.binning import Binned
from mldf.trees.kernels.lanes import WIDTH, empty_lanes

N_CODES = 256
LARGEST_LISTING = 128
SMALL_NODE = 32  # up to this many rows, comparing all pairs beats a sweep


class LabelSets(NamedTuple):
    """The training labels: each distinct set once, and the set of each row."""

    n_labels: int
    set_of_row: np.ndarray  # (n_rows,), uint32
    start: np.ndarray  # (n_sets + 1,), int64: offsets into `labels`
    labels: np.ndarray  # uint32: each set's labels in turn, then WIDTH spare items

    @classmethod
    def of(cls, Y: np.ndarray) -> Self:
        packed = np.ascontiguousarray(np.packbits(Y, axis=1))
        keys = packed.view(f"V{packed.shape[1]}").ravel()
        _, first_rows, set_of_row = np.unique(keys, return_index=True, return_inverse=True)
        sets, labels = np.nonzero(Y[first_rows])
        start = np.searchsorted(sets, np.arange(len(first_rows) + 1))
        labels = np.append(labels, np.zeros(WIDTH)).astype(np.uint32)
        return cls(Y.shape[1], set_of_row.astype(np.uint32), start, labels)

    def n_positives(self, rows: np.ndarray) -> int:
        return int(np.diff(self.start)[self.set_of_row[rows]].sum())


class ByColumn(NamedTuple):
    """A copy of a `Binned` that is stored by column, which is quicker to read in large nodes."""

    dense: np.ndarray  # (n_dense, n_rows), uint8
    start: np.ndarray  # (n_sparse + 1,), int64: offsets into the next two
    rows: np.ndarray  # (n_entries,), uint32
    codes: np.ndarray  # (n_entries,), uint8

    @classmethod
    def of(cls, X: Binned) -> Self:
        shape = X.n_rows, len(X.zero_codes)
        matrix = sparse.csr_array((X.row_codes, X.row_columns, X.row_start), shape).tocsc()
        listed = matrix.indptr.astype(np.int64), matrix.indices.astype(np.uint32), matrix.data
        return cls(np.ascontiguousarray(X.dense.T), *listed)


class TrainingSet(NamedTuple):
    """Binned rows with their labels and weights, as the kernels read them."""

    X: Binned
    by_column: ByColumn
    Y: LabelSets
    weights: np.ndarray  # (n_rows,), float32: at most 1
    listing_size: int  # nodes up to this size first list the dense columns that vary in them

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

    best_cuts: bool  # try every cut of a candidate column, or else one random cut
    n_candidates: int  # columns drawn at each node
    max_depth: int
    bootstrap: bool


class Node(NamedTuple):
    """The node being split. Its rows are `work.rows[start : start + size]`."""

    start: int
    size: int
    weight: np.float32
    n_entries: int  # an entry is one positive label of one row
    n_active: int  # labels with an entry


class Workspace(NamedTuple):
    """One thread's scratch memory. A "position" counts the rows of the node being split."""

    random_state: np.ndarray
    # The tree
    rows: np.ndarray  # each node is a slice of these
    right_rows: np.ndarray
    row_weight: np.ndarray  # by row
    pending: np.ndarray  # the stack of nodes: start, size, depth, and the link from the parent
    # The node's labels
    weight: np.ndarray  # by position
    entry_start: np.ndarray  # by position
    entry_position: np.ndarray
    entry_label: np.ndarray
    active: np.ndarray
    total: np.ndarray  # by label; zero between nodes
    share: np.ndarray  # in the order of `active`
    # Its candidate columns, one in each lane
    pool: np.ndarray  # all columns, then room for those that one node lists
    columns: np.ndarray
    reserve: np.ndarray
    offsets: np.ndarray
    differences: np.ndarray  # by dense column
    lane_values: np.ndarray  # 3 × lanes: zero codes, gains and cuts
    blocks: np.ndarray  # 2 × positions × lanes of codes: one being scored, and the best so far
    # Its entries in sparse columns
    position_of: np.ndarray  # by row; stale for rows of other nodes
    chain_head: np.ndarray  # by sparse column; zero between nodes
    chain: np.ndarray  # entries × 3: the next entry of the column, the position and the code
    # Scoring
    label_lanes: np.ndarray  # zero between uses
    position_lanes: np.ndarray
    float_codes: np.ndarray
    similarity: np.ndarray
    # Sweeps
    code_weight: np.ndarray  # zero between uses
    cut_codes: np.ndarray
    cut_weight: np.ndarray
    cut_spread: np.ndarray
    lane_of: np.ndarray  # by label
    histogram: np.ndarray  # codes × lanes of labels; zero between uses
    # Sorted sweeps
    records: np.ndarray
    record_start: np.ndarray  # by position
    row_terms: np.ndarray  # three by position: w, w · labels, and w · overlap with the shares
    unsorted: np.ndarray  # packed: the record's start, the rank within the code, and the code
    code_size: np.ndarray  # zero between uses
    code_start: np.ndarray
    code_end: np.ndarray  # in the order of `cut_codes`
    sorted_records: np.ndarray
    right_counts: np.ndarray  # by slot
    from_rank: np.ndarray  # two by rank: the spread and the weight of the rows from there up

    @classmethod
    def for_rows(cls, data: TrainingSet, rows: np.ndarray) -> Self:
        def indices(*shape: int) -> np.ndarray:
            return np.zeros(shape, np.uint32)

        def floats(size: int) -> np.ndarray:
            return empty_lanes(size // WIDTH + 2).ravel()

        n, n_labels = max(len(rows), SMALL_NODE) + WIDTH, data.Y.n_labels
        n_entries = data.Y.n_positives(rows) + 2 * WIDTH
        return cls(
            random_state=np.zeros(1, np.uint64),
            rows=indices(n),
            right_rows=indices(n),
            row_weight=floats(data.X.n_rows),
            pending=np.zeros((n + 1, 4), np.int64),
            weight=floats(n),
            entry_start=indices(n),
            entry_position=indices(n_entries),
            entry_label=indices(n_entries),
            active=indices(n_labels + 1),
            total=floats(n_labels),
            share=floats(n_labels),
            pool=indices(2, data.X.n_columns + 1),
            columns=indices(WIDTH),
            reserve=indices(2 * WIDTH),
            offsets=np.zeros(WIDTH, np.int64),
            differences=np.zeros(data.X.dense.shape[1] + 64, np.uint8),
            lane_values=empty_lanes(3),
            blocks=np.zeros((2, n, WIDTH), np.uint8),
            position_of=indices(data.X.n_rows),
            chain_head=indices(len(data.X.zero_codes)),
            chain=indices(len(data.X.row_codes) + 1, 3),
            label_lanes=empty_lanes(n_labels),
            position_lanes=empty_lanes(n),
            float_codes=empty_lanes(SMALL_NODE),
            similarity=floats(SMALL_NODE * SMALL_NODE),
            code_weight=floats(N_CODES),
            cut_codes=indices(N_CODES),
            cut_weight=floats(N_CODES),
            cut_spread=floats(N_CODES),
            lane_of=indices(n_labels),
            histogram=empty_lanes(N_CODES),
            records=indices(n_entries + 10 * n),
            record_start=indices(n),
            row_terms=np.zeros(3 * n),
            unsorted=np.zeros(n, np.uint64),
            code_size=indices(N_CODES),
            code_start=indices(N_CODES),
            code_end=indices(N_CODES),
            sorted_records=indices(n),
            right_counts=np.zeros(n_labels + 1),
            from_rank=floats(2 * n),
        )
