"""The parts of MLDF+."""

import math
from typing import Any

import numpy as np
from scipy import sparse

from mldf.cascade.forest_layer import ForestLayer
from mldf.learners.plus.combiner import N_CONTEXT_TERMS, Combiner
from mldf.learners.plus.embedding import Embedding, Points
from mldf.learners.plus.evidence import Evidence
from mldf.learners.plus.kernel_ridge import KernelRidge
from mldf.learners.plus.layer import PlusLayer
from mldf.storage.cascades import Flow
from mldf.storage.forests import binned_columns
from mldf.storage.registry import array, check, items, register, require, within

_LARGEST = 1e15  # far above any fitted value, and low enough that no product overflows


def _numbers(
    value: Any, name: str, dtype: Any, *shape: int | None, least: float = -_LARGEST
) -> Any:
    within(array(value, name, dtype, *shape), name, least, _LARGEST)
    return value


def _positive(value: Any, name: str) -> None:
    require(
        type(value) is float and math.isfinite(value) and 0 <= value < _LARGEST, f"{name} is bad"
    )


def _matrix(value: Any, name: str, dtype: Any, shape: tuple[int, int]) -> None:
    """The indices were checked when the matrix was read."""
    require(type(value) is sparse.csr_array and value.shape == shape, f"{name} has the wrong shape")
    _numbers(value.data, name, dtype, None)


def _prior(value: Any, n_labels: int) -> None:
    within(
        array(value, "the labels' frequencies", np.float64, n_labels), "a frequency", 0, 1 + 1e-9
    )


@register("embedding", Embedding, role="encoder")
def _embedding(embedding: Embedding, n_features: int, n_labels: int) -> None:
    n_columns = binned_columns(embedding.bins, n_features)
    is_word = array(embedding.is_word, "the list of words", bool, n_columns)
    require(is_word[embedding.bins.n_dense :].all(), "a sparse column is no word")
    within(array(embedding.scale, "the list of scales", np.float32, n_columns), "a scale", 0, 1)
    fill = array(embedding.fill, "the list of fills", np.float32, int(np.count_nonzero(~is_word)))
    within(fill, "a missing value's fill", 0, 255)
    _positive(embedding.word_length, "the length of a row's words")


@register("plus-layer", PlusLayer, role="layer")
def _plus_layer(layer: PlusLayer, flow: Flow) -> int:
    require(type(flow.encoder) is Embedding, "a layer of MLDF+ has no embedding")
    require(type(layer.forests) is ForestLayer, "a layer of MLDF+ has no forests")
    require(flow.n_previous in (0, flow.n_labels), "a layer of MLDF+ follows one of another kind")
    check("layer", layer.forests, flow._replace(encoder=flow.encoder.bins))
    n_dense, n_words = len(flow.encoder.fill), int(flow.encoder.is_word.sum())
    if flow.n_previous:
        n_dense, n_words = flow.n_previous, 0
    for kernel in items(layer.kernels, "kernels"):
        check("kernel-ridge", kernel, n_dense, n_words, flow.n_labels)
    n_learners = len(layer.forests.forests) + len(layer.kernels) + (flow.n_previous > 0)
    if layer.evidence is not None:
        check("evidence", layer.evidence, n_words, flow.n_labels)
        n_learners += 1
    check("combiner", layer.combiner, n_learners, flow.n_labels)
    return flow.n_labels


@register("points", Points)
def _points(points: Points, n_dense: int, n_words: int) -> int:
    n_rows = len(_numbers(points.dense, "the landmarks", np.float32, None, n_dense))
    require(n_rows, "a kernel has no landmarks")
    _matrix(points.words, "the landmarks' words", np.float32, (n_rows, n_words))
    return n_rows


@register("kernel-ridge", KernelRidge)
def _kernel_ridge(kernel: KernelRidge, n_dense: int, n_words: int, n_labels: int) -> None:
    n_landmarks = check("points", kernel.landmarks, n_dense, n_words)
    require(type(kernel.manhattan) is bool, "a kernel's distance is unknown")
    _positive(kernel.rate, "a kernel's rate")
    _numbers(kernel.coefficients, "a kernel's coefficients", np.float32, n_landmarks, n_labels)
    _prior(kernel.prior, n_labels)


@register("evidence", Evidence)
def _evidence(evidence: Evidence, n_words: int, n_labels: int) -> None:
    _matrix(evidence.counts, "the words' counts", np.float64, (n_words, n_labels))
    _numbers(evidence.totals, "the words' totals", np.float64, n_words, least=0)
    _prior(evidence.prior, n_labels)


@register("combiner", Combiner)
def _combiner(combiner: Combiner, n_learners: int, n_labels: int) -> None:
    _prior(combiner.prior, n_labels)
    _numbers(combiner.shared, "a combiner's weights", np.float64, 2 * n_learners + N_CONTEXT_TERMS)
    _numbers(combiner.own, "the labels' corrections", np.float64, 1 + n_learners, n_labels)
