"""The command line of a study's jobs: `python -m mldf.study.steps STEP JSON THREADS`."""

import json
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import Any

from mldf.core.errors import InputError
from mldf.study import store
from mldf.study.feature_reuse import side_by_side
from mldf.study.job import DatasetJob, FitJob
from mldf.study.results import Result


def main(arguments: list[str]) -> int:
    """Run a step, and return its exit status."""
    step, fields, threads = arguments
    try:
        _STEPS[step](json.loads(fields), int(threads))
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    return 0


def preload(arguments: list[str]) -> None:
    """Do what all jobs like this one have in common, before the fork server forks."""
    step, fields, _ = arguments
    with suppress(Exception):  # the job will meet the same fault, and report it
        if step in ("prepare", "fit", "rescore"):
            import_module("mldf.study.running").provenance()
        if step in ("fit", "rescore"):
            from mldf.study.warm_up import warm_up_job

            warm_up_job(FitJob.from_json(json.loads(fields)))


def _download(fields: dict[str, Any], threads: int) -> None:
    from mldf.datasets.download import fetch

    fetch(fields["dataset"], fields["file"])


def _prepare(fields: dict[str, Any], threads: int) -> None:
    from mldf.study.running import prepare

    prepare(DatasetJob.from_json(fields))


def _fit(fields: dict[str, Any], threads: int) -> None:
    from mldf.study.running import fit

    _tell(fit(FitJob.from_json(fields), threads))


def _rescore(fields: dict[str, Any], threads: int) -> None:
    from mldf.study.running import rescore

    _tell(rescore(FitJob.from_json(fields), threads))


def _feature_reuse(fields: dict[str, Any], threads: int) -> None:
    results = [store.read_result(path) for path in fields["results"]]
    store.write_result(fields["output"], side_by_side(results, fields["fingerprint"]))


def _tell(result: Result) -> None:
    print(f"{result.status} after {result.wall_seconds:.1f} s. {result.reason}")


_STEPS: dict[str, Callable[[dict[str, Any], int], None]] = {
    "download": _download,
    "prepare": _prepare,
    "fit": _fit,
    "rescore": _rescore,
    "feature_reuse": _feature_reuse,
}

if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit("Interrupted.")
