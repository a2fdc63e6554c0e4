"""Distances from rows to a fixed set of landmarks, a block of rows at a time."""

from collections.abc import Iterator

import numpy as np
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from mldf.core.jit import kernel
from mldf.learners.plus.points import Points

_BLOCK_CELLS = 1 << 21


def distance_blocks(
    points: Points, landmarks: Points, manhattan: bool
) -> Iterator[tuple[slice, np.ndarray]]:
    """Yield slices of the rows, and their distances, (n_rows_in_slice, n_landmarks).

    A distance is squared Euclidean; with `manhattan`, the dense part's is Manhattan. Products are
    taken in float64, so that a row's float32 scores do not depend on its batch.
    """
    by_feature = np.ascontiguousarray(landmarks.dense.T, np.float32 if manhattan else np.float64)
    words = landmarks.words.astype(np.float64)
    by_word = words.T.tocsr()

    def squared_lengths(dense: np.ndarray, words: np.ndarray) -> np.ndarray:
        return row_norms(words, squared=True) + (0 if manhattan else row_norms(dense, squared=True))

    landmark_lengths = squared_lengths(by_feature.T, words)
    size = max(1, _BLOCK_CELLS // len(landmarks.dense))
    for start in range(0, len(points.dense), size):
        rows = slice(start, start + size)
        dense, words = points.dense[rows].astype(by_feature.dtype), points.words[rows]
        if manhattan:
            sums = np.zeros((len(dense), len(landmarks.dense)), np.float32)
            _add_manhattan(dense, by_feature, sums)
            distances = sums.astype(np.float64)
        else:
            distances = (-2 * dense) @ by_feature
        words = words.astype(np.float64)
        if words.nnz:
            distances -= safe_sparse_dot(2 * words, by_word, dense_output=True)
        distances += squared_lengths(dense, words)[:, None]
        distances += landmark_lengths
        yield rows, np.maximum(distances, 0, out=distances)


@kernel
def _add_manhattan(points: np.ndarray, by_feature: np.ndarray, sums: np.ndarray) -> None:
    """Add the distances to `sums`, for 512 landmarks at a time so that they stay in the cache."""
    for first in range(0, by_feature.shape[1], 512):
        for row in range(len(points)):
            out = sums[row, first : first + 512]
            for feature in range(len(by_feature)):
                value, others = points[row, feature], by_feature[feature, first : first + 512]
                for index in range(len(out)):
                    out[index] += abs(others[index] - value)
