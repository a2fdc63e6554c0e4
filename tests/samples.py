"""Small made-up datasets."""

import numpy as np


def labelled_rows(n_rows=120, n_features=8, n_labels=4, seed=0, noise=0.5):
    """Labels that depend on the features, with noise."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, n_features))
    signal = X @ rng.normal(size=(n_features, n_labels)) / np.sqrt(n_features)
    return X, (signal + noise * rng.normal(size=signal.shape) > 0.3).astype(int)


def interacting_rows(n_rows):
    """Labels that take more splits than a first layer has, so that later layers are kept."""
    X = np.random.default_rng(0).normal(size=(n_rows, 4))
    return X, (X * np.roll(X, 1, axis=1) > 0).astype(int)


def awkward_rows(seed, n_rows, n_features, n_labels):
    """Every kind of column at once: continuous, tied, binary, rare, signed, constant, missing."""
    rng = np.random.default_rng(seed)
    kinds = [
        lambda: rng.normal(size=n_rows),
        lambda: rng.integers(-2, 3, n_rows),
        lambda: rng.random(n_rows) < 0.3,
        lambda: (rng.random(n_rows) < 0.012) * rng.integers(-2, 4, n_rows),
        lambda: rng.random(n_rows) < 0.012,
        lambda: np.full(n_rows, rng.integers(2)),
        lambda: np.where(rng.random(n_rows) < 0.2, np.nan, rng.normal(size=n_rows)),
    ]
    mix = rng.dirichlet(np.full(len(kinds), 0.4))
    X = np.column_stack([kinds[kind]() for kind in rng.choice(len(kinds), n_features, p=mix)])
    Y = rng.random((n_rows, n_labels)) < rng.choice([0, 0.05, 0.3, 0.7, 1], n_labels)
    return X.astype(np.float32), Y.astype(np.uint8)
