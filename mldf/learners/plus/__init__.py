"""MLDF+: a short cascade whose layers hold several kinds of learner, and combine their scores."""

from mldf.learners.plus import old_types  # noqa: F401  (model files of version 1 hold them)
from mldf.learners.plus.estimator import MLDFPlusClassifier

__all__ = ["MLDFPlusClassifier"]
