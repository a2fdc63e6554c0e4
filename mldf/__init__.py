"""Multi-label deep forest. The names below, and those of `mldf.baselines`, are the public API."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mldf.cascade.gcforest import GCForestClassifier
    from mldf.cascade.mldf import MLDFClassifier
    from mldf.cascade.plus import MLDFPlusClassifier
    from mldf.cascade.scanning import MultiGrainedScanner
    from mldf.datasets import load_dataset
    from mldf.measures import evaluate
    from mldf.storage import load_model
    from mldf.study.dependence import label_dependence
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
    "GCForestClassifier": "mldf.cascade.gcforest",
    "MLDFClassifier": "mldf.cascade.mldf",
    "MLDFPlusClassifier": "mldf.cascade.plus",
    "MultiGrainedScanner": "mldf.cascade.scanning",
    "PCTForestClassifier": "mldf.trees.estimator",
    "evaluate": "mldf.measures",
    "label_dependence": "mldf.study.dependence",
    "load_dataset": "mldf.datasets",
    "load_model": "mldf.storage",
}


def __getattr__(name: str) -> Any:
    if name == "baselines":
        return import_module("mldf.baselines")
    if name not in _HOMES:
        raise AttributeError(f"module 'mldf' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "baselines"]
