"""The partition of the training rows that all layers share."""

import numpy as np

from mldf.core.errors import InputError
from mldf.trees.kernels.training import LabelSets


def assign_folds(Y: np.ndarray, n_folds: int, seed: int) -> np.ndarray:
    """Return each row's fold, (n_rows,). Rows with the same labels are spread over the folds."""
    if len(Y) < 2:
        raise InputError(f"A cascade needs at least 2 training rows; got n_samples = {len(Y)}.")
    shuffled = np.random.default_rng(seed).permutation(len(Y))
    order = shuffled[np.argsort(LabelSets.of(Y).set_of_row[shuffled], kind="stable")]
    folds = np.empty(len(Y), np.int64)
    folds[order] = np.arange(len(Y)) % n_folds
    return folds
