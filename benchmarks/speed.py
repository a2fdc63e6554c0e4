"""Measure speed and memory beside the peers, and write the tables of docs/speed.md.

Run it on an idle Linux machine. Name parts to run only those; each writes its own section.
"""

from functools import partial

import click
from threadpoolctl import threadpool_limits

from benchmarks.common import machine, publish, targets_table
from benchmarks.speed_cascades import cascades
from benchmarks.speed_forests import forests, xgboost_forests
from benchmarks.speed_scaling import scaling, start_up, threads

PARTS = ["forests", "xgboost", "cascades", "threads", "scaling", "start-up"]


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option(
    "--thinning",
    default=10,
    type=click.IntRange(1),
    show_default=True,
    help="On the three large datasets, both cascades get one in this many of the trees.",
)
def main(parts: tuple[str, ...], thinning: int) -> None:
    threadpool_limits(1)
    runners = [forests, xgboost_forests, partial(cascades, thinning), threads, scaling, start_up]
    for part, runner in zip(PARTS, runners, strict=True):
        if part in (parts or PARTS):
            note = machine("numba", "scikit-learn")
            details, targets = runner()
            sections = [targets_table(targets)] if targets else []
            publish("speed.md", part, "\n\n".join([*sections, details, note]))


if __name__ == "__main__":
    main()
