"""The six measures, each with its direction, its unit and its confidence."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mldf.measures import confidence, values

_BLOCK_CELLS = 1 << 15  # bounds the scratch memory of a confidence


@dataclass(frozen=True)
class Measure:
    name: str
    title: str
    higher_is_better: bool
    unit: Literal["row", "label"]
    _values: Callable[..., np.ndarray]
    _log_confidence: Callable[[np.ndarray], np.ndarray]

    @property
    def sign(self) -> int:
        """Multiplied by this, a higher value is a better one."""
        return 1 if self.higher_is_better else -1

    def values(self, Y: np.ndarray, P: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """One value per unit; NaN for a unit that the measure leaves out."""
        return self._values(Y, P, weights) if self.unit == "label" else self._values(Y, P)

    def mean(self, unit_values: np.ndarray, weights: np.ndarray | None = None) -> float:
        """The mean over the units that count; NaN if there are none."""
        counted = ~np.isnan(unit_values)
        if not counted.any():
            return float("nan")
        weights = weights[counted] if weights is not None and self.unit == "row" else None
        return float(np.average(unit_values[counted], weights=weights))

    def score(self, Y: np.ndarray, P: np.ndarray, weights: np.ndarray | None = None) -> float:
        return self.mean(self.values(Y, P, weights), weights)

    def log_confidence(self, P: np.ndarray) -> np.ndarray:
        units = P if self.unit == "row" else P.T
        size = max(1, _BLOCK_CELLS // units.shape[1])
        blocks = (units[start : start + size] for start in range(0, len(units), size))
        return np.concatenate(
            [self._log_confidence(np.ascontiguousarray(block, np.float64)) for block in blocks]
        )


_ORDER = confidence.log_perfect_order
MEASURES = {
    function.__name__: Measure(function.__name__, title, higher, unit, function, log_confidence)  # type: ignore[arg-type]
    for function, title, higher, unit, log_confidence in (
        (values.hamming_loss, "Hamming loss", False, "label", confidence.log_decisiveness),
        (values.one_error, "One-error", False, "row", confidence.log_top_score),
        (values.coverage, "Coverage", False, "row", confidence.log_shallowness),
        (values.ranking_loss, "Ranking loss", False, "row", _ORDER),
        (values.average_precision, "Average precision", True, "row", _ORDER),
        (values.macro_auc, "Macro-AUC", True, "label", _ORDER),
    )
}
