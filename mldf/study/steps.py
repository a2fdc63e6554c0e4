"""The small jobs around the fits: `python -m mldf.study.steps STEP ARGUMENTS`, the last as JSON."""

import json
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from mldf.core.errors import InputError
from mldf.core.files import DRAFT_PREFIX
from mldf.study import store
from mldf.study.results import DatasetFacts, Plan


def plan(folder: str, fields: dict[str, Any]) -> None:
    # Work is due, and an earlier report must not pass for this plan's.
    for name in ("index.html", "results.csv"):
        Path(folder, name).unlink(missing_ok=True)
    for draft in Path(folder).rglob(f"{DRAFT_PREFIX}*"):  # of jobs that were killed
        draft.unlink(missing_ok=True)
    store.write_plan(store.plan_path(folder), Plan(**fields))


def download(dataset: str, file: str) -> None:
    from mldf.datasets.download import fetch

    fetch(dataset, file)


def prepare(
    folder: str,
    name: str,
    path: str | None,
    options: dict[str, Any],
    protocol: dict[str, Any],
    fingerprint: str,
) -> None:
    from mldf.datasets import load_dataset
    from mldf.study.arrays import write_arrays
    from mldf.study.splits import split_rows

    try:
        data = load_dataset(Path(path) if path else name, **options)
        split_rows(protocol, 0, len(data.Y), data.n_train)
    except InputError as error:
        raise InputError(f"dataset {name!r}: {error}") from None
    write_arrays(store.arrays_path(folder, name), data)
    facts = DatasetFacts(
        name=name,
        rows=data.X.shape[0],
        features=data.X.shape[1],
        labels=data.Y.shape[1],
        labels_per_row=float(data.Y.sum(axis=1).mean()),
        checksum=data.checksum,
        credit=data.credit,
        fingerprint=fingerprint,
    )
    store.write_facts(store.facts_path(folder, name), facts)


def compile_kernels(estimators: list[str]) -> None:
    import numpy as np
    from scipy import sparse

    from mldf.study.warm_up import warm_up

    for like in (np.zeros((1, 1)), sparse.csr_matrix((1, 1))):
        warm_up(estimators, like)


def gather(parts: list[str], fingerprint: str, output: str) -> None:
    """Join the results of the reuse rules on one split. It fails where any of them failed."""
    results = [store.read_result(part) for part in parts]
    failed = [result for result in results if result.status != "ok"]
    gathered = replace(
        results[0],
        method="feature_reuse",
        status=failed[0].status if failed else "ok",
        reason="; ".join(f"{result.method}: {result.reason}" for result in failed),
        params={},
        started=min(result.started for result in results),
        wall_seconds=sum(result.wall_seconds for result in results),
        peak_memory_mb=max(result.peak_memory_mb for result in results),
        scores={},
        seconds={},
        curves={},
        model_checksum="",
        model_reason="",
        variants={result.method: result.scores for result in results if result.status == "ok"},
        fingerprint=fingerprint,
    )
    store.write_result(output, gathered)


_STEPS: dict[str, Callable[..., None]] = {
    step.__name__: step for step in (plan, download, prepare, compile_kernels, gather)
}

if __name__ == "__main__":
    try:
        _STEPS[sys.argv[1]](**json.loads(sys.argv[2]))
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
