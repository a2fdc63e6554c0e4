"""Measure MLDF+ against its targets, and write the tables of docs/mldf-plus.md.

Name parts to run only those. `study` reads the results of config/plus.yaml, so run that first.
"""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click
import numpy as np
from scipy.stats import rankdata
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from benchmarks.common import Target, geometric_mean, publish, split_of, table, targets_table
from benchmarks.peers import PEERS
from mldf import MLDFPlusClassifier, evaluate
from mldf.learners.plus.layer import PARTS
from mldf.measures import MEASURES
from mldf.study.scoring import score_estimator
from mldf.study.statistics import LEVEL, corrected_t_test
from mldf.study.store import load_study

DATASETS = ["yeast", "image", "enron", "cal500", "bibtex", "scene", "emotions", "birds"]
# Feng, An and He (AAAI 2019), Table 2: average precision under ten-fold cross-validation.
CAMEL = {
    "cal500": 0.515,
    "emotions": 0.788,
    "enron": 0.718,
    "image": 0.843,
    "scene": 0.897,
    "yeast": 0.775,
}
TITLES = [measure.title for measure in MEASURES.values()]
SIGNS = np.array([measure.sign for measure in MEASURES.values()])


def _each(function: Callable[..., Any], cases: Iterable[tuple[Any, ...]], title: str) -> np.ndarray:
    return np.array([function(*case) for case in tqdm(list(cases), title, leave=False)])


def _repeats(dataset: str, repeats: int) -> range:
    return range(1 if dataset == "bibtex" else repeats)


def _six_scores(method: str, dataset: str, repeat: int) -> list[float]:
    """`method` is a peer, "MLDF+", "one layer", or a part for MLDF+ to go without."""
    split = split_of(dataset, repeat)
    if method in PEERS:
        return list(evaluate(split.Y_test, PEERS[method](split)).values())

    class Ablated(MLDFPlusClassifier):
        _without = method if method in PARTS else None

    model = Ablated(random_state=repeat)
    if method in ("one layer", "three layers"):
        model.set_params(max_layers=1 if method == "one layer" else 3)
    return list(score_estimator(model, split)["scores"].values())


def _means(methods: list[str], datasets: list[str], repeats: int) -> np.ndarray:
    """Return datasets × methods × measures."""
    means = []
    for dataset in datasets:
        cases = [(method, dataset, r) for method in methods for r in _repeats(dataset, repeats)]
        means.append(_each(_six_scores, cases, dataset).reshape(len(methods), -1, 6).mean(axis=1))
    return np.array(means)


def study(_: int) -> tuple[str, list[Target]]:
    results = load_study(Path("reports/plus")).comparison
    rows, better, worse, times = [], 0, 0, []
    for dataset in DATASETS:
        plus, plain = (
            sorted((r for r in results if (r.dataset, r.method) == (dataset, method)), key=_split)
            for method in ("mldf-plus", "mldf")
        )
        cells = []
        for name, measure in MEASURES.items():
            ours, theirs = (np.array([r.scores[name] for r in runs]) for runs in (plus, plain))
            gains = measure.sign * (ours - theirs)
            significant = corrected_t_test(gains, plus[0].n_test / plus[0].n_train) < LEVEL
            better += gains.mean() > 0
            worse += significant and gains.mean() < 0
            mark = ("▲" if gains.mean() > 0 else "▼") if significant else ""
            cells.append(f"{ours.mean():.3f} ({theirs.mean():.3f}){mark}")
        seconds = [sum(r.seconds["average_precision"] for r in runs) for runs in (plus, plain)]
        times.append(seconds[0] / seconds[1])
        rows.append([dataset, len(plus), *cells, f"{times[-1]:.2f}×"])
    n_cells, time = 6 * len(DATASETS), geometric_mean(times)
    return table(["Dataset", "Repeats", *TITLES, "Time"], rows), [
        Target(
            "Better than `mldf`", "80% of cells", f"{better} of {n_cells}", better >= 0.8 * n_cells
        ),
        Target("Significantly worse", "at most 2 cells", str(worse), worse <= 2),
        Target("Time, over `mldf`'s", "at most 1×", f"{time:.2f}×", time <= 1),
    ]


def _split(result: Any) -> int:
    return result.split


def _fold_precision(dataset: str, fold: int) -> float:
    split = split_of(dataset, fold, {"kind": "kfold", "folds": 10})
    model = MLDFPlusClassifier(random_state=fold).fit(split.X_train, split.Y_train)
    return evaluate(split.Y_test, model.predict_proba(split.X_test))["average_precision"]


def camel(_: int) -> tuple[str, list[Target]]:
    cases = [(dataset, fold) for dataset in CAMEL for fold in range(10)]
    means = _each(_fold_precision, cases, "Ten folds").reshape(-1, 10).mean(axis=1)
    reached = int((means >= list(CAMEL.values())).sum())
    rows = [["MLDF+", *(f"{mean:.4f}" for mean in means)], ["CAMEL", *CAMEL.values()]]
    return table(["", *CAMEL], rows), [
        Target("Against CAMEL", "at or above on all 6", f"{reached} of 6", reached == 6)
    ]


def peers(repeats: int) -> tuple[str, list[Target]]:
    methods = ["MLDF+", *PEERS]
    means = _means(methods, DATASETS, repeats)
    ranks = rankdata(-SIGNS * means, axis=1).mean(axis=0)
    won = int((ranks[0] < ranks[1:].min(axis=0)).sum())
    rank_rows = [[m, *(f"{x:.2f}" for x in row)] for m, row in zip(methods, ranks, strict=True)]
    precision = means[..., list(MEASURES).index("average_precision")].T
    rows = [[m, *(f"{x:.3f}" for x in row)] for m, row in zip(methods, precision, strict=True)]
    tables = table(["Mean rank", *TITLES], rank_rows), table(["Average precision", *DATASETS], rows)
    return "\n\n".join(tables), [
        Target("Against the peers", "the best mean rank on all 6", f"{won} of 6", won == 6)
    ]


def ablation(repeats: int) -> tuple[str, list[Target]]:
    changes = {f"Without the {part}": part for part in sorted(PARTS)}
    changes |= {"One layer only": "one layer", "Up to three layers": "three layers"}
    datasets = ["yeast", "image", "enron", "cal500", "scene", "emotions", "birds"]
    means = _means(["MLDF+", *changes.values()], datasets, repeats)
    gains = 1000 * (SIGNS * (means[:, 1:] - means[:, :1]))
    text = gains[datasets.index("enron"), :, list(MEASURES).index("average_precision")]
    rows = [
        [name, *(f"{x:+.1f}" for x in (*row, on_text))]
        for name, row, on_text in zip(changes, gains.mean(axis=0), text, strict=True)
    ]
    return table(["Change", *TITLES, "Average precision on enron"], rows), []


RUNNERS = {runner.__name__: runner for runner in (study, camel, peers, ablation)}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(RUNNERS)))
@click.option("--repeats", default=2, show_default=True, help="For `peers` and `ablation`.")
def main(parts: tuple[str, ...], repeats: int) -> None:
    threadpool_limits(1)
    for part in parts or RUNNERS:
        details, targets = RUNNERS[part](repeats)
        publish(
            "mldf-plus.md", part, f"{targets_table(targets)}\n\n{details}" if targets else details
        )


if __name__ == "__main__":
    main()
