"""The built-in methods. A recipe is {"estimator": import path, "params": arguments}."""

from collections.abc import Iterator
from typing import Any

Recipe = dict[str, Any]


def _recipe(estimator: str, **params: Any) -> Recipe:
    return {"estimator": estimator, "params": params}


METHODS: dict[str, Recipe] = {
    "mldf": _recipe("mldf.MLDFClassifier", feature_reuse="guarded"),
    "mldf-mean": _recipe("mldf.MLDFClassifier", feature_reuse="mean"),
    "mldf-no-reuse": _recipe("mldf.MLDFClassifier", feature_reuse=None),
    "mldf-plus": _recipe("mldf.MLDFPlusClassifier"),
    "mldf-scan": _recipe(
        "sklearn.pipeline.Pipeline",
        steps=[
            [
                "scan",
                _recipe(
                    "mldf.MultiGrainedScanner", n_estimators=100, pooling="mean", passthrough=True
                ),
            ],
            ["mldf", _recipe("mldf.MLDFClassifier", feature_reuse="guarded")],
        ],
    ),
    "rf-pct": _recipe("mldf.PCTForestClassifier", n_estimators=100, max_depth=None),
    "dbpnn": _recipe("mldf.baselines.DBPNN"),
    "mlfe": _recipe("mldf.baselines.MLFE"),
    "rakel": _recipe("mldf.baselines.RAkEL"),
    "ecc": _recipe("mldf.baselines.ECC"),
}

REUSE_VARIANTS = ("mldf", "mldf-mean", "mldf-no-reuse")
ABLATIONS = ("feature_reuse", "layer_overrun", "label_removal")


def is_recipe(value: Any) -> bool:
    return (
        isinstance(value, dict)
        and isinstance(value.get("estimator"), str)
        and value.keys() <= {"estimator", "params"}
    )


def own_estimators(value: Any) -> Iterator[str]:
    """The import paths of this package's estimators, anywhere in a recipe."""
    if is_recipe(value) and value["estimator"].startswith("mldf."):
        yield value["estimator"]
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from own_estimators(item)
