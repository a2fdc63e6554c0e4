"""The module names of mldf 0.1.0 that its pickles and logged models hold."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

_MOVED = {
    "_per_label": "base.per_label",
    "_pyfunc": "tracking.pyfunc",
    "baselines._dbpnn": "baselines.dbpnn.estimator",
    "baselines._ecc": "baselines.ecc",
    "baselines._features": "baselines.scaling",
    "baselines._kernel_regression": "baselines.mlfe.kernel_regression",
    "baselines._learner": "baselines.learner",
    "baselines._mlfe": "baselines.mlfe.estimator",
    "baselines._rakel": "baselines.rakel",
    "cascade.gcforest": "learners.gcforest.estimator",
    "cascade.mldf": "learners.mldf",
    "cascade.patch_forests": "learners.gcforest.patch_forests",
    "cascade.plus": "learners.plus",
    "cascade.scanned_level": "learners.gcforest.scanned_level",
    "cascade.scanning": "learners.gcforest.scanning",
    "cascade.windows": "learners.gcforest.windows",
    "datasets.columns": "base.old_state",
    "trees.growing": "trees.kernels.growing",
}
for _part in ("combiner", "embedding", "estimator", "evidence", "kernel_ridge", "layer"):
    _MOVED[f"cascade.plus.{_part}"] = f"learners.plus.{_part}"


class OldNames:
    """An importer that answers an old name with the module that replaced it."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        package, _dot, old = name.partition(".")
        return ModuleSpec(name, self) if package == "mldf" and old in _MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        new = _MOVED[module.__name__.removeprefix("mldf.")]
        sys.modules[module.__name__] = import_module(f"mldf.{new}")
