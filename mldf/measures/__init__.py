"""The six measures, and the confidence that belongs to each."""

from mldf.measures.measure import MEASURES, Measure

__all__ = ["MEASURES", "Measure"]
