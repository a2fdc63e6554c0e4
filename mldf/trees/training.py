"""The earlier home of these three."""

from mldf.trees.kernels.training import Growth, LabelSets, TrainingSet

__all__ = ["Growth", "LabelSets", "TrainingSet"]
