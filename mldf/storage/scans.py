"""Multi-grained scanning: windows, their forests, and the cascade levels that read them."""

import math
from typing import Any

from mldf.cascade.forest_layer import ForestLayer
from mldf.learners.gcforest.patch_forests import KINDS, PatchForests, Scan
from mldf.learners.gcforest.scanned_level import ScanEncoder, ScannedLevel
from mldf.learners.gcforest.windows import Window
from mldf.storage.cascades import Flow
from mldf.storage.forests import binned_columns
from mldf.storage.registry import check, integer, items, register, require


def _sides(value: Any, name: str, count: int) -> list[int]:
    require(type(value) is tuple and len(value) == count, f"{name} does not have {count} sides")
    return [integer(side, f"a side of {name}", least=1) for side in value]


@register("window", Window)
def _window(window: Window, n_features: int) -> None:
    image, size = _sides(window.image, "an image", 3), _sides(window.size, "a window", 2)
    require(math.prod(image) == n_features, "an image does not have the size of a row")
    require(size[0] <= image[0] and size[1] <= image[1], "a window is larger than its image")
    integer(window.stride, "a window's stride", least=1)
    known = type(window.pooling) is str and window.pooling in ("max", "mean")
    require(known or window.pooling is None, "a window's pooling is unknown")
    if window.pool_size is not None:
        integer(window.pool_size, "a pool's size", least=1)


@register("patch-forests", PatchForests)
def _patch_forests(fit: PatchForests, patch_width: int, n_labels: int) -> None:
    n_columns = binned_columns(fit.bins, patch_width)
    require(len(items(fit.forests, "forests")) == len(KINDS), "a window lacks a kind of forest")
    for forest in fit.forests:
        check("forest", forest, n_columns, n_labels)


@register("scan", Scan)
def _scan(scan: Scan, n_features: int, n_labels: int) -> None:
    check("window", scan.window, n_features)
    for fit in items(scan.by_fold, "folds"):
        check("patch-forests", fit, scan.window.patch_width, n_labels)


@register("scan-encoder", ScanEncoder, role="encoder")
def _scan_encoder(encoder: ScanEncoder, n_features: int, n_labels: int) -> None:
    scans, all_bins = items(encoder.scans, "windows"), items(encoder.bins, "bins")
    require(len(scans) == len(all_bins), "the windows and their bins differ in number")
    for scan, bins in zip(scans, all_bins, strict=True):
        check("scan", scan, n_features, n_labels)
        binned_columns(bins, scan.n_features)


@register("scanned-level", ScannedLevel, role="layer")
def _scanned_level(level: ScannedLevel, flow: Flow) -> int:
    require(type(flow.encoder) is ScanEncoder, "a scanned level has no scans")
    sublevels, width = items(level.sublevels, "sub-levels"), flow.n_previous
    require(len(sublevels) == len(flow.encoder.bins), "a level lacks a sub-level per window")
    for sublevel, bins in zip(sublevels, flow.encoder.bins, strict=True):
        require(type(sublevel) is ForestLayer, "a sub-level is no layer of forests")
        width = check("layer", sublevel, Flow(bins, bins.n_features, width, flow.n_labels))
    return width
