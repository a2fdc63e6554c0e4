"""Sequences whose class is a shape that can stand anywhere."""

import numpy as np

SHAPES = np.array([[1, 2, 3], [3, 2, 1], [3, 1, 3]])


def bumps(n_rows, length=20, seed=0):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(0, 0.2, (n_rows, length)), np.arange(n_rows) % len(SHAPES)
    for row, start in enumerate(rng.integers(0, length - 2, n_rows)):
        X[row, start : start + 3] += SHAPES[y[row]]
    return X, y
