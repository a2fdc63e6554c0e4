"""The figures that `mldf evaluate` prints. An undefined one is NaN."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mldf.inspection.evaluation import evaluate
from mldf.measures import MEASURES, values

DEFAULT_MEASURES = (*MEASURES, "micro_f1", "macro_f1", "row_f1", "subset_accuracy")


def assess(
    Y: np.ndarray,
    scores: np.ndarray,
    decided: np.ndarray,
    names: list[str],
    measures: Sequence[str] = DEFAULT_MEASURES,
) -> dict[str, Any]:
    """Return the measures and a table by label. The three arrays are (n_rows, n_labels)."""
    hits, n_true, n_predicted = values.label_counts(Y, decided)
    per_label = {
        "rows": n_true,
        "predicted": n_predicted,
        "precision": values.ratio(hits, n_predicted),
        "recall": values.ratio(hits, n_true),
        "f1": values.f1(hits, n_true, n_predicted),
        "auc": values.label_auc(Y, scores),
    }
    return {
        "rows": len(Y),
        **evaluate(Y, scores, decided, measures=measures),
        "per_label": [
            {"label": name} | {key: column[position].item() for key, column in per_label.items()}
            for position, name in enumerate(names)
        ],
    }
