"""Run one split of the large datasets, and write its time and memory to docs/speed.md.

mediamill and eurlex-sm are stood in for by synthetic data of their shapes. Finished jobs are kept,
so the command can be run again after an interruption. Run it from the top of a checkout.
"""

import subprocess
import sys
from pathlib import Path

import click
from scipy.io import savemat

from benchmarks.common import publish, table
from benchmarks.synthetic import synthetic
from mldf._files import atomic_path
from mldf.study.config import load_config
from mldf.study.memory import job_memory_mb
from mldf.study.results import Result, Study
from mldf.study.store import load_study

# Rows, features, labels, labels per row, and non-zeros per row if sparse.
SHAPES = {
    "mediamill": (43_907, 120, 101, 4.376, None),
    "eurlex-sm": (19_348, 5_000, 201, 2.213, 237),
}
CONFIG = "config/large.yaml"
SMALL = "datasets=[cal500,enron,image,scene,yeast]"
STUDIES = {
    "large": ["--configfile", CONFIG],
    "delicious": [
        "--config",
        "study=delicious",
        "datasets=[delicious]",
        "methods=[mldf]",
        "repeats=1",
    ],
    "small": ["--configfile", "config/paper.yaml", "--config", "study=small", SMALL, "repeats=2"],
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
    return f"{result.wall_seconds:,.0f} s, {result.peak_memory_mb / 1024:.1f} GB"


def hours(large: Study, small: Study) -> str:
    ablations = [small.ablations[name] for name in ("layer_overrun", "label_removal")]
    small_jobs = [result for part in (small.comparison, *ablations) for result in part]
    per_repeat = {"The five small datasets": sum(r.wall_seconds for r in small_jobs) / 2}
    for name in large.datasets:
        seconds = sum(r.wall_seconds for r in large.comparison if r.dataset == name)
        twice = name.startswith("corel16k")
        per_repeat["Both corel16k" if twice else name] = seconds * (1 + twice)
    per_repeat["**The whole study**"] = sum(per_repeat.values())
    rows = [[k, f"{v * PAPER_REPEATS / CORES / 3600:.1f}"] for k, v in per_repeat.items()]
    return table(["Ten repeats of every method and ablation", "Hours on two cores"], rows)


def summary() -> str:
    folders = [Path("reports", name) for name in STUDIES]
    studies = {folder.name: load_study(folder) for folder in folders if folder.exists()}
    large, *others = (study for name, study in studies.items() if name != "small")
    facts = {name: each for study in (large, *others) for name, each in study.datasets.items()}
    results = [result for study in (large, *others) for result in study.comparison]
    cells = {(result.method, result.dataset): cost(result) for result in results}
    methods = load_config([Path(CONFIG)]).methods
    rows = [[m, *(cells.get((m, name), "not run") for name in facts)] for m in methods]
    declared = (job_memory_mb(each.rows, each.features, each.labels) for each in facts.values())
    rows.append(["Memory declared", *(f"{size / 1024:.1f} GB" for size in declared)])
    parts = [table(["Method", *facts], rows)]
    if "small" in studies and len(large.comparison) == len(methods) * len(large.datasets):
        parts.append(hours(large, studies["small"]))
    machine = results[0].provenance
    parts.append(
        f"Measured at commit {machine['commit'][:8]} on {machine['cpu']}, {machine['cores']} "
        "cores, with one thread a job and both cores at work."
    )
    return "\n\n".join(parts)


@click.command(help=__doc__)
@click.option("--so-far", is_flag=True, help="Run nothing, and write what has finished.")
def main(so_far: bool) -> None:
    write_synthetic()
    for arguments in () if so_far else STUDIES.values():
        subprocess.run([sys.executable, "-m", "snakemake", *arguments], check=True)
    publish("speed.md", "large", summary())


if __name__ == "__main__":
    main()
