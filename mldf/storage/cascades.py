"""The parts of a cascade. Each is checked against the columns that reach it."""

import math
from typing import Any, NamedTuple

from mldf.cascade.forest_layer import ForestLayer
from mldf.cascade.learner_layer import LearnerLayer, Unchanged
from mldf.cascade.loop import Stage
from mldf.cascade.reuse import LabelReuse, RowReuse
from mldf.measures import MEASURES
from mldf.storage.forests import binned_columns
from mldf.storage.registry import array, check, integer, items, register, require
from mldf.trees.binning import Bins


class Flow(NamedTuple):
    """What reaches a layer."""

    encoder: Any  # already checked
    n_features: int
    n_previous: int  # columns from the layer before; 0 for the first
    n_labels: int


def check_stages(stages: Any, encoder: Any, n_features: int, n_labels: int) -> int:
    """Return the width of the last representation."""
    check("encoder", encoder, n_features, n_labels)
    width = 0
    for stage in items(stages, "layers"):
        width = check("stage", stage, Flow(encoder, n_features, width, n_labels))
    return width


@register("unchanged", Unchanged, role="encoder")
def _unchanged(encoder: Unchanged, n_features: int, n_labels: int) -> None:
    """It has no fields."""


@register("stage", Stage)
def _stage(stage: Stage, flow: Flow) -> int:
    width = check("layer", stage.layer, flow)
    if stage.reuse is not None:
        require(width == flow.n_previous, "a layer reuses scores of another width")
        check("reuse rule", stage.reuse, flow.n_labels)
    return width


@register("forest-layer", ForestLayer, role="layer")
def _forest_layer(layer: ForestLayer, flow: Flow) -> int:
    """Like every layer's check, return the width of its representation."""
    require(type(flow.encoder) is Bins, "a layer of forests has no bins")
    n_columns = len(flow.encoder.features)
    if flow.n_previous:
        n_columns += binned_columns(layer.previous_bins, flow.n_previous, all_dense=True)
    else:
        require(layer.previous_bins is None, "the first layer reads a layer before it")
    for fits in items(layer.forests, "forests"):
        for forest in items(fits, "folds"):
            check("forest", forest, n_columns, flow.n_labels)
    return len(layer.forests) * flow.n_labels


@register("learner-layer", LearnerLayer, role="layer")
def _learner_layer(layer: LearnerLayer, flow: Flow) -> int:
    require(type(flow.encoder) is Unchanged, "a layer of learners is given binned rows")
    integer(layer.n_labels, "a layer's number of labels", flow.n_labels, flow.n_labels)
    for fits in items(layer.learners, "learners"):
        for learner in items(fits, "folds"):
            check("classifier", learner)
            require(
                not learner.table_encoder_.encoders
                and learner.n_features_in_ == flow.n_features + flow.n_previous
                and learner.n_labels_ == flow.n_labels,
                "a learner does not fit its layer",
            )
    return len(layer.learners) * flow.n_labels


@register("row-reuse", RowReuse, role="reuse rule")
def _row_reuse(reuse: RowReuse, n_labels: int) -> None:
    known = type(reuse.measure) is str and reuse.measure in MEASURES
    require(known and MEASURES[reuse.measure].unit == "row", "a reuse rule has no measure of rows")
    integer(reuse.n_labels, "a reuse rule's number of labels", n_labels, n_labels)
    is_number = isinstance(reuse.log_threshold, float) and not math.isnan(reuse.log_threshold)
    require(is_number, "a reuse rule's threshold is not a number")


@register("label-reuse", LabelReuse, role="reuse rule")
def _label_reuse(reuse: LabelReuse, n_labels: int) -> None:
    array(reuse.unsure, "the list of reused labels", bool, n_labels)
