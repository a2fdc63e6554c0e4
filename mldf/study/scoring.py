"""Fit any scikit-learn-style estimator on one split, and take the six measures."""

import copy
import time
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from mldf.base.per_label import PerLabel, label_scores
from mldf.inspection.evaluation import evaluate
from mldf.study.cascades import is_cascade, score_cascade


class Split(NamedTuple):
    X_train: Any
    Y_train: np.ndarray
    X_test: Any
    Y_test: np.ndarray


def score_estimator(estimator: Any, split: Split) -> dict[str, Any]:
    """Return the fields of a Result. A cascade is fitted for each measure, and others once."""
    takes_sparse, takes_label_sets = _abilities(estimator)
    if sparse.issparse(split.X_train) and not takes_sparse:
        split = split._replace(X_train=split.X_train.toarray(), X_test=split.X_test.toarray())
    if is_cascade(estimator):
        return score_cascade(estimator, *split)
    if isinstance(estimator, Pipeline) and is_cascade(estimator[-1]):
        return _score_after_steps(estimator, split)

    started = time.perf_counter()
    fitted = estimator if takes_label_sets else copy.deepcopy(estimator)
    try:
        fitted.fit(split.X_train, split.Y_train)
    except ValueError as error:
        # Many multi-label estimators do not declare themselves so, and only trying tells.
        if takes_label_sets:
            raise
        print(f"Fitting once per label, since the label matrix was refused: {error}")
        started = time.perf_counter()
        try:
            fitted = PerLabel(estimator).fit(split.X_train, split.Y_train)
        except Exception as second:
            if str(second) == str(error):
                raise
            raise ValueError(f"{second} (on one label; on all labels at once: {error})") from second
    P = label_scores(fitted, split.X_test, split.Y_test.shape[1])
    seconds = time.perf_counter() - started

    scores = evaluate(split.Y_test, P, _own_predictions(fitted, split))
    return {
        "scores": scores,
        "seconds": dict.fromkeys(scores, seconds),
        "approximation": str(getattr(fitted, "approximation_", "") or ""),
    }


def _abilities(estimator: Any) -> tuple[bool, bool]:
    """Whether the estimator declares that it takes sparse features, and a label matrix."""
    try:
        tags = get_tags(estimator)
    except AttributeError:
        return False, False
    # A wrapper copies the classifier tags of what it wraps, so either declaration counts.
    multi_label = tags.classifier_tags is not None and tags.classifier_tags.multi_label
    return tags.input_tags.sparse, multi_label or tags.target_tags.multi_output


def _score_after_steps(pipeline: Pipeline, split: Split) -> dict[str, Any]:
    """The steps before a cascade are fitted once, and their time counts for every measure."""
    started = time.perf_counter()
    if len(pipeline) > 1:
        steps = pipeline[:-1]
        X_train = steps.fit_transform(split.X_train, split.Y_train)
        split = split._replace(X_train=X_train, X_test=steps.transform(split.X_test))
    shared = time.perf_counter() - started
    fields = score_cascade(pipeline[-1], *split)
    return {**fields, "seconds": {name: shared + own for name, own in fields["seconds"].items()}}


def _own_predictions(fitted: Any, split: Split) -> np.ndarray | None:
    """What `predict` says, where that is labels: an estimator may have thresholds of its own."""
    if not hasattr(fitted, "predict"):
        return None
    predictions = fitted.predict(split.X_test)
    predictions = np.asarray(predictions.toarray() if sparse.issparse(predictions) else predictions)
    if predictions.size != split.Y_test.size or not np.isin(predictions, (0, 1)).all():
        return None
    return predictions.reshape(split.Y_test.shape)
