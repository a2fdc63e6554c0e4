"""MLDF+: forests, kernels and word evidence in one layer, with a learned combination."""

from mldf.learners.plus.estimator import MLDFPlusClassifier

__all__ = ["MLDFPlusClassifier"]
