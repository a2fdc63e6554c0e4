"""Measure time and memory on the large datasets, and write their sections of docs/benchmarks.md.

mediamill and eurlex-sm are stood in for by synthetic data of their shapes. Finished jobs are kept,
so the command can be run again after an interruption. Run it from the top of a checkout, and name
a part to run only that.
"""

import resource
import subprocess
import sys
import time
from pathlib import Path

import click
import pandas as pd
from scipy.io import savemat

from benchmarks.common import PAGE, in_fresh_process, machine, publish, split_of, table
from benchmarks.publish import PUBLISHED
from benchmarks.synthetic import synthetic
from mldf import MLDFClassifier, evaluate
from mldf.core.files import atomic_path
from mldf.methods import ABLATIONS
from mldf.report import wording
from mldf.study.memory import job_memory_mb
from mldf.study.results import Result, Study
from mldf.study.store import load_study

# Rows, features, labels, labels per row, and non-zeros per row if sparse.
SHAPES = {
    "mediamill": (43_907, 120, 101, 4.376, None),
    "eurlex-sm": (19_348, 5_000, 201, 2.213, 237),
}
PAPER_REPEATS, CORES = 10, 2


def write_synthetic() -> None:
    for name, shape in SHAPES.items():
        if not (path := Path("data/synthetic", f"{name}.mat")).exists():
            X, Y = synthetic(*shape)
            with atomic_path(path) as draft:
                savemat(draft, {"data": X, "target": Y})


def cost(result: Result) -> str:
    if result.status != "ok":
        return f"**{result.status}**"
    return f"{result.cpu_seconds:,.0f} s, {result.peak_memory_mb / 1024:.1f} GB"


def costs(study: Study) -> str:
    cells = {(result.method, result.dataset): cost(result) for result in study.comparison}
    rows = [[m, *(cells[m, name] for name in study.datasets)] for m in study.plan.methods]
    declared = (job_memory_mb(d.rows, d.features, d.labels) for d in study.datasets.values())
    rows.append(["Memory declared", *(f"{size / 1024:.1f} GB" for size in declared)])
    return table(["Method", *study.datasets], rows)


def hours(study: Study) -> str:
    """The published jobs give the seven datasets that we hold, and `study` the other two."""
    published = pd.read_csv(PUBLISHED / "jobs.csv")
    published = published[published.method.isin([*study.plan.methods, *ABLATIONS])]
    per_job = published.groupby(["dataset", "method"]).cpu_seconds.mean()
    per_repeat = per_job.groupby("dataset").sum()
    is_corel = per_repeat.index.str.startswith("corel16k")
    seconds = {
        "The five small datasets": per_repeat[~is_corel].sum(),
        "Both corel16k": per_repeat[is_corel].sum(),
    }
    for name in study.datasets:
        seconds[name] = sum(r.cpu_seconds or 0 for r in study.comparison if r.dataset == name)
    seconds["**The whole study**"] = sum(seconds.values())
    rows = [[k, f"{v * PAPER_REPEATS / CORES / 3600:.1f}"] for k, v in seconds.items()]
    return table(["Ten repeats of every method and ablation", "Hours on two cores"], rows)


def shapes() -> str:
    write_synthetic()
    command = [sys.executable, "-m", "snakemake", "--configfile", "config/large.yaml"]
    subprocess.run(command, check=True)
    study = load_study("reports/large")
    commits = wording.listed(sorted({r.provenance["commit"][:8] for r in study.comparison}))
    hardware = "{cpu}, {cores} cores".format(**study.comparison[0].provenance)
    note = f"Measured at {commits} on {hardware}, with one thread a job and both cores at work."
    return "\n\n".join([costs(study), hours(study), note])


def fit_delicious() -> list[str]:
    split = split_of("delicious")
    started = time.perf_counter()
    model = MLDFClassifier(random_state=0).fit(split.X_train, split.Y_train)
    scores = model.predict_proba(split.X_test)
    return [
        f"{len(model.history_)}, {model.n_layers_}",
        f"{time.perf_counter() - started:,.0f} s",
        f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GB",
        f"{evaluate(split.Y_test, scores)['average_precision']:.3f}",
    ]


def delicious() -> str:
    note = machine("numba")
    header = ["Layers grown, kept", "Fit and predict", "Peak memory", "Average precision"]
    return f"{table(header, [in_fresh_process(fit_delicious)], 0)}\n\n{note}"


PARTS = {"shapes": shapes, "delicious": delicious}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
def main(parts: tuple[str, ...]) -> None:
    for part in parts or PARTS:
        publish(PAGE, part, PARTS[part]())


if __name__ == "__main__":
    main()
