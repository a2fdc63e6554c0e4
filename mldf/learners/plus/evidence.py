"""The strongest word: a label's highest share among the training rows of any one of a row's words.

Forests and kernels weigh a word by what it does for all labels. A rare label often hangs on one
word that means nothing to the others.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from mldf.core.jit import kernel
from mldf.storage import require, stored

_PRIOR_ROWS = 5.0  # each share is smoothed by this many rows at the label's overall share


@stored("evidence")
class Evidence(NamedTuple):
    counts: sparse.csr_array  # words × labels, float64: the weight of the rows with both
    totals: np.ndarray  # per word, float64
    prior: np.ndarray  # per label, float64

    def scores(
        self, words: sparse.csr_array, own: tuple[np.ndarray, np.ndarray] | None = None
    ) -> np.ndarray:
        """`own` holds training rows' labels and weights, to be left out of their own scores."""
        scores = np.zeros((words.shape[0], len(self.prior)))
        Y, weights = own or (np.zeros(scores.shape, np.uint8), np.zeros(len(scores)))
        layout = words.indptr, words.indices, self.counts.indptr, self.counts.indices
        indices = tuple(array.astype(np.int64) for array in layout)
        _strongest(indices, self.counts.data, self.totals, self.prior, Y, weights, scores)
        return scores

    def check(self, n_words: int, n_labels: int) -> None:
        require.sparse_matrix(self.counts, "the words' counts", float, n_words, n_labels)
        require.numbers(self.totals, "a word's total", float, n_words, least=0)
        require.numbers(self.prior, "a frequency", float, n_labels, least=0, most=1 + 1e-9)


def fit_evidence(
    words: sparse.csr_array, Y: np.ndarray, weights: np.ndarray
) -> tuple[Evidence, np.ndarray]:
    by_word = sparse.csr_array((np.ones(words.nnz), words.indices, words.indptr), words.shape).T
    counts = sparse.csr_array(by_word @ sparse.csr_array(Y).multiply(weights[:, None]))
    model = Evidence(counts, by_word @ weights, np.average(Y, axis=0, weights=weights))
    return model, model.scores(words, (np.ascontiguousarray(Y, np.uint8), weights))


@kernel
def _strongest(
    indices: tuple[np.ndarray, ...],
    counts: np.ndarray,
    totals: np.ndarray,
    prior: np.ndarray,
    Y: np.ndarray,
    weights: np.ndarray,
    scores: np.ndarray,
) -> None:
    row_start, row_words, word_start, word_labels = indices
    for row in range(len(scores)):
        words = row_words[row_start[row] : row_start[row + 1]]
        least_total = np.inf if len(words) else _PRIOR_ROWS
        for word in words:
            total = totals[word] - weights[row] + _PRIOR_ROWS
            least_total = min(least_total, total)
            for entry in range(word_start[word], word_start[word + 1]):
                label = word_labels[entry]
                count = counts[entry] - weights[row] * Y[row, label] + _PRIOR_ROWS * prior[label]
                scores[row, label] = max(scores[row, label], count / total)
        # Of the words never seen with a label, the rarest gives it the highest share.
        for label in range(len(prior)):
            scores[row, label] = max(scores[row, label], _PRIOR_ROWS * prior[label] / least_total)
