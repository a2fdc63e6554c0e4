"""What people would use in place of MLDF+. None is a dependency: see docs/mldf-plus.md."""

import os
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

from mldf.base.per_label import PerLabel
from mldf.study.study_data import Split

# Gentler than either library's defaults, which overfit on a few hundred rows and on rare labels.
_BOOSTING: dict[str, Any] = {
    "n_estimators": 150,
    "learning_rate": 0.07,
    "colsample_bytree": 0.3,
    "reg_lambda": 1,
    "max_bin": 63,
    "n_jobs": 1,
    "random_state": 0,
}

_BOOMER = """
import numpy, scipy.sparse
from mlrl.boosting.learners import BoomerClassifier
X, X_test = (scipy.sparse.load_npz(name + ".npz") for name in ("train", "test"))
model = BoomerClassifier().fit(X, numpy.load("labels.npy"))
numpy.save("scores.npy", model.predict(X_test, predict_scores=True))
"""


def boomer(split: Split) -> np.ndarray:
    """At its defaults. It pins an older scikit-learn, so it runs in BOOMER_PYTHON."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sparse.save_npz(folder / "train", sparse.csr_matrix(split.X_train))
        sparse.save_npz(folder / "test", sparse.csr_matrix(split.X_test))
        np.save(folder / "labels", split.Y_train)
        python = Path(os.environ["BOOMER_PYTHON"]).absolute()
        subprocess.run([python, "-c", _BOOMER], cwd=folder, check=True)
        return expit(np.load(folder / "scores.npy"))


def lightgbm(split: Split) -> np.ndarray:
    from lightgbm import LGBMClassifier

    model = PerLabel(LGBMClassifier(min_child_samples=10, verbose=-1, **_BOOSTING))
    return model.fit(split.X_train, split.Y_train).predict_proba(split.X_test)


def xgboost(split: Split) -> np.ndarray:
    from xgboost import XGBClassifier

    model = XGBClassifier(**_BOOSTING)
    return model.fit(split.X_train, split.Y_train).predict_proba(split.X_test)


def logistic_regression(split: Split) -> np.ndarray:
    """One penalty for all labels, chosen by Brier score on a quarter of the training rows."""
    X, Y, X_test, _ = split
    if not sparse.issparse(X):
        scaler = StandardScaler().fit(X)
        X, X_test = scaler.transform(X), scaler.transform(X_test)
    cut = 3 * len(Y) // 4

    def fitted(C: float, n_rows: int) -> PerLabel:
        model = LogisticRegression(C=C, solver="liblinear", intercept_scaling=100, random_state=0)
        return PerLabel(model).fit(X[:n_rows], Y[:n_rows])

    def brier_score(C: float) -> float:
        return np.square(fitted(C, cut).predict_proba(X[cut:]) - Y[cut:]).mean()

    best = min((0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3), key=brier_score)
    return fitted(best, len(Y)).predict_proba(X_test)


PEERS: dict[str, Callable[[Split], np.ndarray]] = {
    "BOOMER": boomer,
    "LightGBM": lightgbm,
    "XGBoost": xgboost,
    "Logistic regression": logistic_regression,
}
