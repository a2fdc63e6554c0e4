"""Run the paper's study on the datasets that we hold, and copy its report to reports/published/.

Finished jobs are kept, so the command can be run again after an interruption. It also writes the
tables of docs/results.md and the README. Run it from the top of a checkout.
"""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click

from benchmarks.common import publish, table
from mldf.core.files import write_text
from mldf.report import formats, render, wording
from mldf.study.config import load_config
from mldf.study.results import Result, Study
from mldf.study.store import load_study

CONFIG, SOURCE, PUBLISHED = "config/paper.yaml", Path("reports/paper"), Path("reports/published")
DATASETS = (
    "datasets=[cal500, enron, image, scene, yeast, "
    "{name: corel16k-s1, repeats: 3}, {name: corel16k-s2, repeats: 3}]"
)
ARGUMENTS = ["--configfile", CONFIG, "--config", DATASETS]
COPIED = ("*.csv", "tables/**/*.*", "figures/*.png", "figures/*.pdf", "matrices/*.csv")
QUOTED_TABLES = ("verdicts", "ranks", "average_precision")
JOB_COLUMNS = ("dataset", "method", "split", "status", "wall_seconds", "peak_memory_mb", "commit")

HEAD = """\
# Our reproduction of multi-label deep forest

{summary} **{absent} were not run.**
[The manual](../../docs/results.md) says what these results mean, and how far to trust the times.

{facts}

[`results.csv`](results.csv) has every score, and [`jobs.csv`](jobs.csv) each job's time, memory and
commit. [The report's page](../../docs/report.md#files) describes the other files.
`python -m benchmarks.publish` runs the command and writes this folder.
"""


def jobs(study: Study) -> list[Result]:
    """Every fit once. The reuse ablation only gathers those of the comparison."""
    fitted = (results for name, results in study.ablations.items() if name != "feature_reuse")
    return [*study.comparison, *(result for results in fitted for result in results)]


def job_rows(study: Study) -> list[tuple[object, ...]]:
    def row(job: Result) -> tuple[object, ...]:
        cost = round(job.wall_seconds, 2), round(job.peak_memory_mb)
        return job.dataset, job.method, job.split, job.status, *cost, job.provenance["commit"][:8]

    return [JOB_COLUMNS, *map(row, jobs(study))]


def front_page(study: Study) -> str:
    results = sorted(jobs(study), key=lambda job: job.started)
    commits = dict.fromkeys(f"`{job.provenance['commit'][:8]}`" for job in results)
    machines = {"{cpu}, {cores} cores, {memory}".format(**job.provenance) for job in results}
    seconds = sum(job.wall_seconds for job in results)
    facts = [
        ["Command", f"`{shlex.join(['snakemake', *ARGUMENTS])}`"],
        ["Commit" if len(commits) == 1 else "Commits", ", ".join(commits)],
        ["Hardware", "; ".join(sorted(machines))],
        ["Total time", f"{wording.duration(seconds)}, summed over {len(results)} one-thread jobs"],
    ]
    absent = [name for name in load_config([Path(CONFIG)]).datasets if name not in study.datasets]
    _, summary, report = (SOURCE / "report.md").read_text("utf-8").split("\n\n", 2)
    head = HEAD.format(
        summary=summary, absent=wording.listed(absent), facts=table(["Run", ""], facts, 2)
    )
    return f"{head}\n{report}"


def copy_report(study: Study) -> None:
    draft = PUBLISHED.with_name(".published")
    shutil.rmtree(draft, ignore_errors=True)
    write_text(draft / "README.md", front_page(study))
    write_text(draft / "jobs.csv", formats.csv_text(job_rows(study)))
    for path in (path for pattern in COPIED for path in SOURCE.glob(pattern)):
        (copy := draft / path.relative_to(SOURCE)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    shutil.rmtree(PUBLISHED, ignore_errors=True)
    draft.rename(PUBLISHED)


@click.command(help=__doc__)
@click.option("--so-far", is_flag=True, help="Run nothing, and publish what has finished.")
def main(so_far: bool) -> None:
    if not so_far:
        subprocess.run([sys.executable, "-m", "snakemake", *ARGUMENTS], check=True)
    render(SOURCE)
    copy_report(load_study(SOURCE))
    for name in QUOTED_TABLES:
        publish("results.md", name, (PUBLISHED / f"tables/{name}.md").read_text("utf-8").strip())
    _, verdicts, _ = (PUBLISHED / "tables/verdicts.md").read_text("utf-8").split("\n\n")
    publish("../README.md", "verdicts", verdicts)


if __name__ == "__main__":
    main()
