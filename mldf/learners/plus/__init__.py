"""MLDF+: a short cascade whose layers hold several kinds of learner, and combine their scores."""

from mldf.learners.plus.estimator import MLDFPlusClassifier
from mldf.learners.plus.first_release import layer as _old  # noqa: F401  (model files hold it)

__all__ = ["MLDFPlusClassifier"]
