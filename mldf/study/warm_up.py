"""Compile the kernels, or load them from numba's cache, before any clock starts."""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse

from mldf.inspection.evaluation import evaluate
from mldf.study.recipes import build
from mldf.study.scoring import Split, score_estimator

_ROWS, _FEATURES, _LABELS = 30, 6, 3
_SMALL = {"n_estimators": 2, "max_layers": 2}


def warm_up(estimators: Iterable[str], like: Any) -> None:
    """Fit each of our estimators, by import path, on a few made-up rows of the type of `like`."""
    X = np.random.RandomState(0).rand(_ROWS, _FEATURES).astype(like.dtype)
    Y = (X[:, :_LABELS] > 0.5).astype(int)
    evaluate(Y, X[:, :_LABELS])
    X[:, -1] = X[:, -1] > 0.5
    if sparse.issparse(like):
        X = sparse.csr_matrix(X)
    for path in dict.fromkeys(estimators):
        try:
            estimator = build({"estimator": path}, seed=0)
            taken = estimator.get_params()
            estimator.set_params(**{key: _SMALL[key] for key in _SMALL if key in taken})
            with warnings.catch_warnings(action="ignore"):
                if hasattr(estimator, "transform"):
                    estimator.fit_transform(X, Y)
                else:
                    score_estimator(estimator, Split(X, Y, X, Y))
        except Exception as error:
            # If this matters, the fit proper will fail too, and be recorded.
            print(f"Could not warm up {path}: {error}")
