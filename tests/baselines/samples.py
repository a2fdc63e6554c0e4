import numpy as np


def linear_labels(n_rows=120, n_features=6, n_labels=5, seed=0, noise=0.5):
    """Features, and labels of different frequencies that a linear rule mostly explains."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, n_features))
    logits = X @ random.normal(size=(n_features, n_labels)) + np.linspace(-1.5, 1.5, n_labels)
    return X, (logits + noise * random.normal(size=logits.shape) > 0).astype(int)


def words(n_rows=150, n_features=120, seed=0):
    """Rare 0/1 features beside one that is never zero. A label is any of ten words."""
    random = np.random.default_rng(seed)
    X = (random.random((n_rows, n_features)) < 0.03).astype(float)
    X[:, -1] = random.normal(2000, 10, n_rows)
    return X, X[:, :40].reshape(n_rows, 4, 10).max(axis=2).astype(int)
