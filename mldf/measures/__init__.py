"""The six measures, and the confidence that belongs to each. Internal, but for `evaluate`."""

from mldf.measures.evaluation import evaluate
from mldf.measures.measure import MEASURES, Measure

__all__ = ["MEASURES", "Measure", "evaluate"]
