"""The estimators that a model file may hold, and the fitted attributes that it keeps of each."""

from typing import Any

import numpy as np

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

INPUTS = ("_fitted", "n_features_in_", "feature_names_in_", "_columns", "_source")
CLASSIFIER = (*INPUTS, "n_labels_", "_multilabel", "classes_", "label_names_", "_label_dtype")
CASCADE = (*CLASSIFIER, "_encoder", "_stages", "n_layers_", "history_")
SCANNER = (*INPUTS, "_scans", "_target_names", "_sklearn_output_config")

_OPTIONAL = {"feature_names_in_", "_source", "_sklearn_output_config"}
_LABEL_TYPES = {np.dtype(code).name for code in "?bhilqBHILQefdg"}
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
    require(type(getattr(model, "_source", None)) in (dict, type(None)), "_source is no mapping")
    if model._columns is None:
        return n_given
    from mldf.encoding.columns import Columns  # loads pandas

    require(type(model._columns) is Columns, "_columns is malformed")
    Columns.from_json(model._columns.to_json())  # refuses a name that comes twice, for one
    repeated = sum(len(name) * len(values) for name, values in model._columns.categories.items())
    require(repeated <= _MOST_NAME_CHARACTERS, "the columns' names are too long")
    return len(model._columns.encoded_names)


def _check_parameters(model: Any) -> None:
    try:
        model._validate_params()
    except (TypeError, ValueError) as error:
        raise Damaged(" ".join(str(error).split())[:300].rstrip(".")) from None
    require(model.n_jobs != 0, "n_jobs is 0")


def check_labels(model: Any) -> int:
    """Check what all classifiers have, and return the number of labels."""
    n_labels = integer(model.n_labels_, "n_labels_", least=1)
    require(type(model._multilabel) is bool, "_multilabel is not a truth value")
    require(type(model.classes_) is np.ndarray, "classes_ is not an array")
    shape = (n_labels, 2) if model._multilabel else (n_labels,)
    array(model.classes_, "classes_", model.classes_.dtype, *shape)
    known = type(model._label_dtype) is str and model._label_dtype in _LABEL_TYPES
    require(known, "the labels' type is unknown")
    if model.label_names_ is not None:
        names = items(model.label_names_, "label names")
        named = len(names) == n_labels and all(isinstance(name, str) for name in names)
        require(named, f"label_names_ is not a list of {n_labels} names")
    return n_labels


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
