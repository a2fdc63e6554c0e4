"""The two forms in which learners get rows: binned for trees, and as points for the others.

Points are made from the bin codes. Those are close to ranks, so units, skew and outliers do not
matter. A "word" is a column that has two values or is mostly zero, and is kept sparse.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from mldf.core.matrices import Matrix
from mldf.storage import require, stored
from mldf.trees.binning import Binned, Bins, check_bins
from mldf.trees.kernels.coding import MISSING

_WORD_SHARE = 0.3  # a column that is zero in all but this share of the rows is treated as a word


@stored("points")
class Points(NamedTuple):
    dense: np.ndarray  # (n_rows, n_dense), float32
    words: sparse.csr_array  # (n_rows, n_words), float32

    @classmethod
    def without_words(cls, dense: np.ndarray) -> Self:
        return cls(dense, sparse.csr_array((len(dense), 0), dtype=np.float32))

    def take(self, rows: np.ndarray | slice) -> Self:
        return type(self)(self.dense[rows], self.words[rows])

    def check(self, n_dense: int, n_words: int) -> None:
        n_rows = len(require.numbers(self.dense, "a landmark", np.float32, None, n_dense))
        require.that(n_rows, "a kernel has no landmarks")
        require.sparse_matrix(self.words, "a landmark's words", np.float32, n_rows, n_words)


class Inputs(NamedTuple):
    binned: Binned  # after the first layer, the previous layer's scores come before the features
    points: Points  # after the first layer, made from the previous layer's scores alone


@stored("embedding", role="encoder")
class PointEncoder(NamedTuple):
    """Turns features into `Inputs`."""

    bins: Bins
    is_word: np.ndarray  # (n_columns,), bool: true for every sparse column
    scale: np.ndarray  # (n_columns,), float32: multiplies the codes
    fill: np.ndarray  # (n_columns - n_words,), float32: the mean code, for missing values
    word_length: float  # each row's words are scaled to this norm, so long texts match short

    @classmethod
    def learn(cls, X: Matrix) -> Self:
        bins = Bins.learn(X)
        binned = bins.code(X)
        n_edges = np.diff(bins.edge_spans, axis=1)[:, 0]
        filled = (binned.dense != bins.zero_codes[: bins.n_dense]).mean(axis=0)
        is_word = np.ones(binned.n_columns, bool)
        is_word[: bins.n_dense] = (filled <= _WORD_SHARE) | (n_edges[: bins.n_dense] == 1)
        scale = 1 / np.maximum(n_edges, 1)

        words = _word_codes(bins, binned, is_word)
        counts = np.bincount(words.indices, minlength=words.shape[1])
        sizes = np.bincount(words.indices, np.abs(words.data), words.shape[1])
        scale[is_word] = counts / np.maximum(sizes, 1)
        mean_squared_length = np.square(words.data * scale[is_word][words.indices]).sum() / len(
            binned.dense
        )

        codes = binned.dense[:, ~is_word[: bins.n_dense]]
        known = codes != MISSING
        fill = codes.sum(axis=0, where=known) / np.maximum(known.sum(axis=0), 1)
        floats = scale.astype(np.float32), fill.astype(np.float32)
        return cls(bins, is_word, *floats, float(np.sqrt(mean_squared_length)))

    def code(self, X: Matrix, n_threads: int = 1) -> Inputs:
        binned = self.bins.code(X, n_threads)
        codes = binned.dense[:, ~self.is_word[: self.bins.n_dense]]
        dense = np.where(codes == MISSING, self.fill, codes) * self.scale[~self.is_word]
        words = _word_codes(self.bins, binned, self.is_word)
        words.data *= self.scale[self.is_word][words.indices]
        rows = np.repeat(np.arange(binned.n_rows), np.diff(words.indptr))
        lengths = np.sqrt(np.bincount(rows, np.square(words.data), binned.n_rows))
        words.data *= self.word_length / np.maximum(lengths[rows], 1e-12)
        return Inputs(binned, Points(np.ascontiguousarray(dense, np.float32), words))

    def check(self, n_features: int, n_labels: int) -> None:
        n_columns = check_bins(self.bins, n_features)
        is_word = require.array(self.is_word, "the list of words", bool, n_columns)
        require.that(is_word[self.bins.n_dense :].all(), "a sparse column is no word")
        require.numbers(self.scale, "a scale", np.float32, n_columns, least=0, most=1)
        require.numbers(self.fill, "a fill", np.float32, np.sum(~is_word), least=0, most=255)
        require.number(self.word_length, "the length of a row's words")


def _word_codes(bins: Bins, binned: Binned, is_word: np.ndarray) -> sparse.csr_array:
    """Return (n_rows, n_words): each code minus the code of zero, and 0 for a missing value."""
    columns = np.flatnonzero(is_word[: bins.n_dense])
    rows, places = np.nonzero(binned.dense[:, columns] != bins.zero_codes[columns])
    codes = np.append(binned.dense[rows, columns[places]], binned.row_codes)
    rows = np.append(rows, np.repeat(np.arange(binned.n_rows), np.diff(binned.row_start)))
    places = np.append(places, binned.row_columns.astype(np.int64) + len(columns))
    values = codes.astype(np.float32) - bins.zero_codes[is_word][places]
    known = codes != MISSING
    shape = binned.n_rows, np.count_nonzero(is_word)
    return sparse.csr_array((values[known], (rows[known], places[known])), shape)
