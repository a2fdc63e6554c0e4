"""Check the package's MLDF against the plain one on scikit-learn's forests, on the same split.

Writes its section of docs/method.md, and exits with 1 if a pair differs by more than the tolerance.
"""

import sys

import click
import numpy as np

from benchmarks.common import FIRST_SPARE_REPEAT, publish, remembered, split_of, table
from benchmarks.plain_mldf import plain_mldf
from mldf import MLDFClassifier, evaluate
from mldf.core.matrices import to_dense

CASES = [  # dataset, measure, feature reuse
    ("yeast", "average_precision", None),
    ("yeast", "average_precision", "mean"),
    ("yeast", "average_precision", "one-step"),
    ("yeast", "hamming_loss", "mean"),
    ("yeast", "one_error", "mean"),
    ("yeast", "coverage", "mean"),
    ("yeast", "ranking_loss", "mean"),
    ("yeast", "macro_auc", "mean"),
    ("image", "average_precision", None),
    ("image", "average_precision", "mean"),
    ("enron", "average_precision", None),
    ("corel16k-s1", "average_precision", None),
]
N_SEEDS = 3


@remembered
def plain(dataset: str, measure: str, reuse: str | None, max_layers: int) -> float:
    split = split_of(dataset, FIRST_SPARE_REPEAT)
    X, X_test = (to_dense(X).astype(np.float32) for X in (split.X_train, split.X_test))
    return plain_mldf(X, split.Y_train, X_test, split.Y_test, measure, reuse, max_layers)


@remembered
def ours(dataset: str, measure: str, reuse: str | None, max_layers: int, seed: int) -> float:
    split = split_of(dataset, FIRST_SPARE_REPEAT)
    model = MLDFClassifier(measure, feature_reuse=reuse, max_layers=max_layers, random_state=seed)
    model.fit(split.X_train, split.Y_train)
    return evaluate(split.Y_test, model.predict_proba(split.X_test))[measure]


@click.command(help=__doc__)
@click.argument("datasets", nargs=-1, type=click.Choice(sorted({case[0] for case in CASES})))
@click.option("--max-layers", default=4, type=click.IntRange(1), show_default=True)
def main(datasets: tuple[str, ...], max_layers: int) -> None:
    rows = []
    for dataset, measure, reuse in (case for case in CASES if not datasets or case[0] in datasets):
        theirs = plain(dataset, measure, reuse, max_layers)
        scores = [ours(dataset, measure, reuse, max_layers, seed) for seed in range(N_SEEDS)]
        difference = np.mean(scores) - theirs
        agrees = abs(difference) <= (0.005 if measure == "hamming_loss" else 0.015)
        figures = f"{theirs:.3f}", f"{np.mean(scores):.3f}", f"{np.ptp(scores):.3f}"
        verdict = f"{difference:+.3f}" if agrees else f"**{difference:+.3f}, too far**"
        rows.append([dataset, measure, reuse or "none", *figures, verdict])
    header = ["Dataset", "Measure", "Reuse", "Plain", "Ours", "Range of our seeds", "Difference"]
    note = f"Repeat {FIRST_SPARE_REPEAT}, with at most {max_layers} layers."
    publish("method.md", "reference", f"{note}\n\n{table(header, rows, text_columns=3)}")
    sys.exit(any("too far" in row[-1] for row in rows))


if __name__ == "__main__":
    main()
