"""A cascade in the comparison: one fit per measure, with the layers that they share fitted once."""

import time
from typing import Any

import numpy as np

from mldf.cascade.base import CascadeClassifier, start_cascade
from mldf.cascade.loop import Track, grow
from mldf.cascade.representation import Judge
from mldf.core.matrices import Matrix
from mldf.measures import MEASURES
from mldf.study.results import Curve


def is_cascade(estimator: Any) -> bool:
    return isinstance(estimator, CascadeClassifier) and hasattr(estimator, "measure")


def curve_of(track: Track) -> Curve:
    train, test = ([entry[key] for entry in track.history] for key in ("score", "test_score"))
    return Curve(track.n_kept, train, test)


def score_cascade(
    estimator: CascadeClassifier,
    X_train: Matrix,
    Y_train: np.ndarray,
    X_test: Matrix,
    Y_test: np.ndarray,
) -> dict[str, Any]:
    """Return a Result's `scores`, `seconds` and `curves`: those of six separate fits."""
    started = time.perf_counter()
    trainer, held_out = start_cascade(estimator, X_train, Y_train, X_test, Y_test)
    setup_seconds = time.perf_counter() - started
    tracks = {name: estimator._track(Judge(measure, Y_train)) for name, measure in MEASURES.items()}
    grow(trainer, list(tracks.values()), estimator.max_layers, held_out)
    curves = {name: curve_of(track) for name, track in tracks.items()}
    return {
        "scores": {name: curve.test[curve.kept - 1] for name, curve in curves.items()},
        "seconds": {name: setup_seconds + track.seconds for name, track in tracks.items()},
        "curves": curves,
    }
