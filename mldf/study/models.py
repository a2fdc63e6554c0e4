"""The model that a study keeps on request: a fit of its own, after the one that is timed."""

from typing import Any

import numpy as np

from mldf.storage import is_storable
from mldf.study.arrays import Arrays
from mldf.study.results import NOT_STORABLE
from mldf.study.store import model_checksum
from mldf.tables.frames import make_frame

# MLflow checks a signature column by column at every call. Wider rows go as one matrix.
_MOST_NAMED_FEATURES = 5000


def keep_model(estimator: Any, data: Arrays, train: np.ndarray, path: str) -> dict[str, Any]:
    """Fit and save the estimator, and return the fields that its Result gains."""
    if not is_storable(estimator):
        return {"model_reason": NOT_STORABLE}
    X, names = data.X[train], data.feature_names
    if 0 < len(names) <= _MOST_NAMED_FEATURES and len(set(names)) == len(names):
        X = make_frame(names, X)
    estimator.fit(X, make_frame(data.label_names, data.Y[train]))
    estimator.save(path)
    return {"model_checksum": model_checksum(path)}
