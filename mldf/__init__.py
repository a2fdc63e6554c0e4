"""Multi-label deep forest. The names below, and those of `mldf.baselines`, are the public API."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from mldf._old_names import OldNames

if TYPE_CHECKING:
    from mldf.datasets import load_dataset
    from mldf.inspection.dependence import label_dependence
    from mldf.inspection.evaluation import evaluate
    from mldf.learners.gcforest.estimator import GCForestClassifier
    from mldf.learners.gcforest.scanning import MultiGrainedScanner
    from mldf.learners.mldf import MLDFClassifier
    from mldf.learners.plus import MLDFPlusClassifier
    from mldf.storage import load_model
    from mldf.trees.estimator import PCTForestClassifier

__all__ = [
    "GCForestClassifier",
    "MLDFClassifier",
    "MLDFPlusClassifier",
    "MultiGrainedScanner",
    "PCTForestClassifier",
    "evaluate",
    "label_dependence",
    "load_dataset",
    "load_model",
]

# Imported on first use, so that `mldf --help` and the workflow's planning do not wait for numba.
_HOMES = {
    "GCForestClassifier": "mldf.learners.gcforest.estimator",
    "MLDFClassifier": "mldf.learners.mldf",
    "MLDFPlusClassifier": "mldf.learners.plus",
    "MultiGrainedScanner": "mldf.learners.gcforest.scanning",
    "PCTForestClassifier": "mldf.trees.estimator",
    "evaluate": "mldf.inspection.evaluation",
    "label_dependence": "mldf.inspection.dependence",
    "load_dataset": "mldf.datasets",
    "load_model": "mldf.storage",
}


sys.meta_path.insert(0, OldNames())


def __getattr__(name: str) -> Any:
    if name == "baselines":
        return import_module("mldf.baselines")
    if name not in _HOMES:
        raise AttributeError(f"module 'mldf' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "baselines"]
