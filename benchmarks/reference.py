"""Check RF-PCT and the three reuse rules against the same method on scikit-learn's trees.

The reference is an independent implementation, run once on repeat 0. Ours is the mean of three
seeds, and may be worse by the tolerance at most. Writes its section of docs/method.md.
"""

import sys

import numpy as np
from joblib import Parallel, delayed

from benchmarks.common import publish, split_of, table
from mldf.measures import MEASURES
from mldf.methods import METHODS
from mldf.study.recipes import build
from mldf.study.scoring import score_estimator

COLUMNS = ["rf-pct", "mldf-no-reuse", "mldf-mean", "mldf"]
# In thousandths: the four columns, then a plain blend of forests and kernel ridge regression.
REFERENCE = {
    ("yeast", "hamming_loss"): (195, 190, 191, 190, 182),
    ("yeast", "one_error"): (231, 226, 228, 226, 211),
    ("yeast", "coverage"): (443, 433, 437, 437, 435),
    ("yeast", "ranking_loss"): (163, 156, 172, 156, 150),
    ("yeast", "average_precision"): (766, 773, 759, 773, 784),
    ("yeast", "macro_auc"): (708, 726, 701, 726, 737),
    ("image", "hamming_loss"): (164, 154, 152, 151, 137),
    ("image", "average_precision"): (823, 841, 811, 839, 851),
    ("image", "macro_auc"): (875, 884, 884, 886, 891),
    ("scene", "average_precision"): (872, 890, 869, 893, 902),
    ("enron", "hamming_loss"): (50, 49, 53, 49, 46),
    ("enron", "average_precision"): (666, 689, 654, 689, 705),
    ("cal500", "average_precision"): (499, 512, 513, 512, 505),
    ("emotions", "hamming_loss"): (185, 175, 174, 177, 176),
    ("emotions", "average_precision"): (812, 816, 808, 816, 831),
    ("emotions", "macro_auc"): (855, 862, 836, 859, 861),
}


def _score(method: str, dataset: str, measure: str, seed: int) -> float:
    model, split = build(METHODS[method].recipe, seed=seed), split_of(dataset)
    if not hasattr(model, "measure"):
        return score_estimator(model, split)["scores"][measure]
    model.set_params(measure=measure).fit(split.X_train, split.Y_train)
    return MEASURES[measure].score(split.Y_test, model.predict_proba(split.X_test))


def compare(method: str, column: int, tolerance: float | None = None) -> tuple[list[str], int]:
    """Return a cell per row of the reference, and how many are beyond the tolerance."""
    runs = (delayed(_score)(method, *cell, seed) for cell in REFERENCE for seed in range(3))
    means = np.reshape(Parallel(-1, prefer="threads", verbose=1)(runs), (-1, 3)).mean(axis=1)
    cells, missed = [], 0
    for ours, ((_, measure), figures) in zip(means, REFERENCE.items(), strict=True):
        theirs = figures[column] / 1000
        allowed = tolerance or (0.005 if measure == "hamming_loss" else 0.015)
        short = MEASURES[measure].sign * (theirs - ours) > allowed
        cells.append(f"{ours:.3f} ({theirs:.3f}){' **missed**' if short else ''}")
        missed += short
    return cells, missed


def main() -> None:
    columns, missed = zip(*(compare(name, i) for i, name in enumerate(COLUMNS)), strict=True)
    rows = [[*cell, *scores] for cell, *scores in zip(REFERENCE, *columns, strict=True)]
    publish("method.md", "reference", table(["Dataset", "Measure", *COLUMNS], rows, 2))
    sys.exit(sum(missed) > 0)


if __name__ == "__main__":
    main()
