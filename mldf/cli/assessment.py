"""The figures that `mldf evaluate` prints. An undefined one is NaN."""

from typing import Any

import numpy as np

from mldf.inspection.evaluation import evaluate
from mldf.measures import MEASURES


def assess(
    Y: np.ndarray, scores: np.ndarray, decided: np.ndarray, names: list[str]
) -> dict[str, Any]:
    """All three are rows × labels. An F1 is undefined where nothing is true or predicted."""
    truth, predicted = Y.astype(bool), decided.astype(bool)
    hits = truth & predicted

    def f1(axis: int | None) -> np.ndarray:
        return _ratio(2 * hits.sum(axis), truth.sum(axis) + predicted.sum(axis))

    per_label = {
        "rows": truth.sum(axis=0),
        "predicted": predicted.sum(axis=0),
        "precision": _ratio(hits.sum(axis=0), predicted.sum(axis=0)),
        "recall": _ratio(hits.sum(axis=0), truth.sum(axis=0)),
        "f1": f1(0),
        "auc": MEASURES["macro_auc"].values(truth, scores),
    }
    return {
        "rows": len(Y),
        **evaluate(Y, scores, decided),
        "micro_f1": float(f1(None)),
        "macro_f1": _mean_of_defined(per_label["f1"]),
        # A row that rightly gets no label is predicted perfectly.
        "row_f1": float(np.nan_to_num(f1(1), nan=1).mean()),
        "subset_accuracy": float((truth == predicted).all(axis=1).mean()),
        "per_label": [
            {"label": name} | {key: values[position].item() for key, values in per_label.items()}
            for position, name in enumerate(names)
        ],
    }


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.divide(part, whole, out=np.full(np.shape(whole), np.nan), where=whole > 0)


def _mean_of_defined(values: np.ndarray) -> float:
    return float("nan") if np.isnan(values).all() else float(np.nanmean(values))
