"""How the cost changes with threads, rows and labels, and what a job pays before it starts."""

import os
import subprocess
import sys
import tempfile
from functools import partial

import numpy as np

from benchmarks.common import (
    DATASETS,
    Target,
    geometric_mean,
    in_fresh_process,
    measured,
    split_of,
    table,
    timed,
)
from benchmarks.speed_cascades import N_LAYERS, FixedCascade
from benchmarks.speed_forests import PEERS, ours
from benchmarks.synthetic import synthetic
from mldf.study.study_data import Split

ROWS, FEATURES, LABELS, LABELS_PER_ROW = 4000, 100, 50, 3

# What a job does before its clock starts: the imports, and loading every kernel from the cache.
_START_UP = """
import mldf.study.running, mldf.study.warm_up
mldf.study.warm_up.warm_up(["mldf.MLDFClassifier"])
"""


def _fit_and_predict(model: object, split: Split) -> None:
    model.fit(split.X_train, split.Y_train).predict_proba(split.X_test)  # type: ignore[attr-defined]


def threads() -> tuple[str, list[Target]]:
    def speed_up(one: object, two: object, split: Split) -> float:
        slow, fast = (timed(partial(_fit_and_predict, model, split))[0] for model in (one, two))
        return slow / fast

    ratios = {}
    for name in DATASETS:
        split = split_of(name)
        forests = (ours("best", 100).set_params(n_jobs=n_jobs) for n_jobs in (1, 2))
        cascades = (FixedCascade(False, 1, N_LAYERS, n_jobs) for n_jobs in (1, 2))
        ratios[name] = speed_up(*forests, split), speed_up(*cascades, split)
    rows = [[name, *(f"{ratio:.2f}×" for ratio in pair)] for name, pair in ratios.items()]
    means = map(geometric_mean, zip(*ratios.values(), strict=True))
    return table(["Dataset", "Forest", "Cascade"], rows), [
        Target(f"Two threads, {work}", "1.8× one", f"{mean:.2f}×", mean >= 1.8)
        for work, mean in zip(("forest", "cascade"), means, strict=True)
    ]


def _forest_cost(splitter: str, n_rows: int, n_labels: int) -> tuple[float, float]:
    X, Y = synthetic(n_rows, FEATURES, n_labels, LABELS_PER_ROW)
    ours(splitter, 1).fit(X[:50], Y[:50]).predict(X[:50])
    work = partial(_fit_and_predict, ours(splitter, 100), Split(X, Y, X, Y))
    seconds, megabytes, _ = measured(work)
    return min(seconds, timed(work)[0]), megabytes


def scaling() -> tuple[str, list[Target]]:
    base = {kind: in_fresh_process(_forest_cost, kind, ROWS, LABELS) for kind in PEERS}
    rows, targets = [], []
    for what, shape, goal in (
        ("rows", (10 * ROWS, LABELS), 13),
        ("labels", (ROWS, 10 * LABELS), 3),
    ):
        growth = {k: np.divide(in_fresh_process(_forest_cost, k, *shape), base[k]) for k in PEERS}
        rows += [[what, kind, *(f"{x:.1f}×" for x in pair)] for kind, pair in growth.items()]
        time, memory = np.max(list(growth.values()), axis=0)
        targets.append(
            Target(
                f"Ten times the {what}",
                f"at most {goal}× the time, 10× the memory",
                f"{time:.1f}× and {memory:.1f}×",
                time <= goal and memory <= 10,
            )
        )
    return table(["Ten times the", "Splits", "Time", "Memory"], rows, 2), targets


def start_up() -> tuple[str, list[Target]]:
    def python(code: str, **environment: str) -> None:
        subprocess.run([sys.executable, "-c", code], check=True, env=os.environ | environment)

    python(_START_UP)
    bare, _ = timed(partial(python, "import numba, sklearn.ensemble"), 10)
    warm, _ = timed(partial(python, _START_UP), 10)
    with tempfile.TemporaryDirectory() as empty:
        cold, _ = timed(partial(python, _START_UP, NUMBA_CACHE_DIR=empty), 0)
    rows = [
        ["Importing numba and `sklearn.ensemble`", f"{bare:.2f}"],
        ["A job, with a warm cache", f"{warm:.2f}"],
        ["Compiling, once per installation", f"{cold - warm:.0f}"],
    ]
    ratio = warm / bare
    target = Target("A job's start-up", "at most 1.5× the imports", f"{ratio:.2f}×", ratio <= 1.5)
    return table(["", "Seconds"], rows), [target]
