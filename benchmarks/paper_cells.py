"""Mean scores beside the paper's Table 4, as arrays of (datasets, measures)."""

from collections.abc import Sequence

import numpy as np

from benchmarks.common import table
from mldf.measures import MEASURES
from mldf.study.paper.figures import printed_means, tolerance

SIGNS = np.array([measure.sign for measure in MEASURES.values()])
TITLES = [measure.title for measure in MEASURES.values()]


class PaperCells:
    """The figures that the paper prints for one of its methods."""

    def __init__(self, method: str, datasets: Sequence[str]) -> None:
        self.datasets = datasets
        self.printed = np.array(
            [[printed_means()[name, method, measure] for measure in MEASURES] for name in datasets]
        )

    def gains(self, means: np.ndarray) -> np.ndarray:
        """Return how much better than the paper's figure each mean is."""
        return SIGNS * (means - self.printed)

    def reproduced(self, means: np.ndarray, tolerances: int = 1) -> np.ndarray:
        allowed = tolerances * np.array([tolerance(name) for name in MEASURES])
        return np.abs(means - self.printed) <= allowed

    def table(self, means: np.ndarray) -> str:
        """Show each mean, in bold unless it is reproduced, with the paper's in brackets."""
        cells = np.char.mod("%.3f", means).astype(object)
        cells = np.where(self.reproduced(means), cells, "**" + cells + "**")
        cells += np.char.mod(" (%.3f)", self.printed)
        rows = [[name, *row] for name, row in zip(self.datasets, cells, strict=True)]
        return table(["Dataset", *TITLES], rows)
