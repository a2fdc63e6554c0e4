"""The estimators that a model file may hold, and the fitted attributes that it keeps of each."""

from typing import Any

import numpy as np

from mldf.encoding.categories import Categories
from mldf.encoding.identifiers import Identifier
from mldf.encoding.rescaling import Rescaling
from mldf.encoding.table import TableEncoder
from mldf.encoding.target import TargetEncoder
from mldf.learners.gcforest.estimator import GCForestClassifier
from mldf.learners.gcforest.scanning import MultiGrainedScanner
from mldf.learners.mldf import MLDFClassifier
from mldf.learners.plus import MLDFPlusClassifier
from mldf.storage.cascades import check_stages
from mldf.storage.forests import binned_columns
from mldf.storage.registry import (
    BY_CLASS,
    Damaged,
    array,
    check,
    integer,
    items,
    register,
    require,
    within,
)
from mldf.trees.estimator import PCTForestClassifier

INPUTS = (
    "_fitted",
    "n_features_in_",
    "feature_names_in_",
    "table_encoder_",
    "_rescaling",
    "source_",
)
CLASSIFIER = (*INPUTS, "target_encoder_")
CASCADE = (*CLASSIFIER, "_encoder", "_stages", "n_layers_", "history_")
SCANNER = (*INPUTS, "_scans", "_target_names", "_sklearn_output_config")

_OPTIONAL = {"feature_names_in_", "_rescaling", "source_", "_sklearn_output_config"}
_OUTPUT_FORMS = {"default", "pandas", "polars"}
_MOST_NAME_CHARACTERS = 1 << 30  # a column's name is repeated for each of its categories


def check_fitted(model: Any) -> None:
    kind = BY_CLASS.get(type(model))
    if kind is None or kind.state is None:
        raise Damaged("it holds no estimator")
    kind.check(model)


def check_inputs(model: Any) -> int:
    """Check what all estimators have, and return the number of features once they are encoded."""
    for name in BY_CLASS[type(model)].state or ():
        require(name in vars(model) or name in _OPTIONAL, f"the estimator has no {name}")
    require(model._fitted is True, "the estimator is not fitted")
    _check_parameters(model)
    n_given = integer(model.n_features_in_, "n_features_in_", least=1)
    if hasattr(model, "feature_names_in_"):
        names = array(model.feature_names_in_, "feature_names_in_", object, n_given)
        require(all(isinstance(name, str) for name in names), "a feature's name is not text")
    require(type(model.source_) in (dict, type(None)), "source_ is no mapping")
    n_features = check("table-encoder", model.table_encoder_, n_given)
    if model._rescaling is not None:
        check("rescaling", model._rescaling, n_features)
    return n_features


def _names(value: Any, what: str) -> list[str]:
    names = items(value, what)
    require(all(isinstance(name, str) for name in names), f"the {what} are not all text")
    return names


@register("table-encoder", TableEncoder)
def _table_encoder(table: TableEncoder, n_inputs: int) -> int:
    integer(table.n_inputs, "the number of columns", n_inputs, n_inputs)
    names = [] if table.names is None else _names(table.names, "columns' names")
    require(table.names is None or len(set(names)) == len(names) == n_inputs, "a column is unnamed")
    require(
        type(table.encoders) is dict and table.encoders.keys() <= set(names), "a column is lost"
    )
    for encoder in table.encoders.values():
        check("column encoder", encoder)
    repeated = sum(len(name) * len(values) for name, values in table.categories.items())
    require(repeated <= _MOST_NAME_CHARACTERS, "the columns' names are too long")
    return table.n_encoded


@register("categories", Categories, role="column encoder")
def _categories(categories: Categories) -> None:
    values = _names(categories.values, "categories")
    require(len(set(values)) == len(values), "a category comes twice")


@register("identifier", Identifier, role="column encoder")
def _identifier(identifier: Identifier) -> None:
    """It has no fields."""


@register("rescaling", Rescaling)
def _rescaling(rescaling: Rescaling, n_features: int) -> None:
    features = array(rescaling.features, "the list of rescaled features", np.int64, None)
    within(features, "a rescaled feature", 0, n_features - 1)
    for values in (rescaling.offsets, rescaling.scales):
        array(values, "the list of offsets or scales", np.float64, len(features))
        require(np.isfinite(values).all(), "an offset or a scale is not a number")


@register("target-encoder", TargetEncoder)
def _target_encoder(target: TargetEncoder) -> int:
    n_labels = integer(target.n_labels, "the number of labels", least=1)
    require(type(target.multilabel) is bool, "the kind of target is unknown")
    require(type(target.values) is np.ndarray, "the classes are not an array")
    array(target.values, "the classes", target.values.dtype, 2 if target.multilabel else n_labels)
    if target.label_names is not None:
        named = len(_names(target.label_names, "label names")) == n_labels
        require(named, f"label_names_ is not a list of {n_labels} names")
    return n_labels


def _check_parameters(model: Any) -> None:
    try:
        model._validate_params()
    except (TypeError, ValueError) as error:
        raise Damaged(" ".join(str(error).split())[:300].rstrip(".")) from None
    require(model.n_jobs != 0, "n_jobs is 0")


def check_labels(model: Any) -> int:
    """Check what all classifiers have, and return the number of labels."""
    return check("target-encoder", model.target_encoder_)


def check_history(model: Any) -> None:
    n_layers = len(model._stages)
    integer(model.n_layers_, "n_layers_", n_layers, n_layers)
    for entry in items(model.history_, "layers grown", n_layers):
        require(
            type(entry) is dict
            and entry.keys() >= {"layer", "score", "reused", "kept"}
            and all(isinstance(entry[key], int | float) for key in ("layer", "score", "reused"))
            and type(entry["kept"]) is bool,
            "an entry of history_ is malformed",
        )


@register("pct-forest", PCTForestClassifier, "classifier", (*CLASSIFIER, "_bins", "_forest"))
def _pct_forest(model: Any) -> None:
    n_features, n_labels = check_inputs(model), check_labels(model)
    check("forest", model._forest, binned_columns(model._bins, n_features), n_labels)


@register("gcforest", GCForestClassifier, "classifier", CASCADE)
@register("mldf", MLDFClassifier, "classifier", CASCADE)
def _cascade(model: Any) -> None:
    n_features, n_labels = check_inputs(model), check_labels(model)
    check_stages(model._stages, model._encoder, n_features, n_labels)
    check_history(model)


@register("mldf-plus", MLDFPlusClassifier, "classifier", (*CASCADE, "thresholds_"))
def _plus(model: Any) -> None:
    _cascade(model)
    within(
        array(model.thresholds_, "thresholds_", np.float64, model.n_labels_), "a threshold", 0, 1
    )


@register("scanner", MultiGrainedScanner, "transformer", SCANNER)
def _scanner(model: Any) -> None:
    n_features, names = check_inputs(model), items(model._target_names, "classes")
    require(all(isinstance(name, str) for name in names), "a class's name is not text")
    for scan in items(model._scans, "windows"):
        check("scan", scan, n_features, len(names))
    output = getattr(model, "_sklearn_output_config", {})  # what `set_output` chose
    require(
        type(output) is dict
        and all(type(form) is str and form in _OUTPUT_FORMS for form in output.values()),
        "the form of the output is unknown",
    )
