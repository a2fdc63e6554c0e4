"""The types of MLDF+ in the pickles and model files of mldf 0.1.0, as today's."""

from typing import Any

from mldf.learners.plus import layer
from mldf.learners.plus.forests import OutOfBagForest
from mldf.learners.plus.points import PointEncoder as Embedding
from mldf.learners.plus.points import Points
from mldf.storage import stored

__all__ = ["Embedding", "PlusLayer", "Points"]


@stored("plus-layer")
class PlusLayer:
    """It had a field for each kind of learner. Building one gives today's layer."""

    def __new__(cls, forests: Any, kernels: Any, evidence: Any, combiner: Any) -> Any:
        learners = [*(OutOfBagForest(forest) for (forest,) in forests.forests), *kernels]
        if evidence is not None:
            learners.append(evidence)
        return layer.PlusLayer(forests.previous_bins, learners, combiner)
