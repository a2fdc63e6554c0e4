"""Carry out a job: load its data, supervise the work, and write its files."""

import os
import random
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from mldf.core.errors import InputError
from mldf.core.files import atomic_path
from mldf.study import fitting, sources, store
from mldf.study.job import DatasetJob, FitJob
from mldf.study.prepared import prepare_dataset, read_prepared
from mldf.study.provenance import provenance
from mldf.study.results import Result
from mldf.study.study_data import StudyData
from mldf.study.supervision import Outcome, Work, supervise
from mldf.study.warm_up import warm_up_job


def prepare(job: DatasetJob) -> None:
    """Write a dataset's arrays and its facts."""
    facts = prepare_dataset(job.entry, job.arrays_path, job.fingerprint)
    try:
        sources.check_unchanged(job.files)
    except InputError:
        job.arrays_path.unlink()
        raise
    store.write_facts(job.facts_path, facts)


def fit(job: FitJob, threads: int = 1) -> Result:
    """Write the job's result, which records a fault of the method too, and return it."""
    data, protocol = _load(job.data), job.data.entry.protocol
    try:
        n_train, n_test = fitting.split_sizes(data, protocol, job.split)
    except InputError as error:
        raise InputError(f"dataset {job.dataset!r}: {error}") from None

    def prepare_fit() -> Work:
        warm_up_job(job)
        work = fitting.prepare_fit(
            data,
            protocol,
            job.split,
            job.method,
            job.recipe,
            job.settings,
            job.measures,
            threads,
            job.keep_scores,
        )
        return lambda: dict(zip(("fields", "kept"), work(), strict=True))

    started = time.time()
    outcome, other_sources = _supervise(job, prepare_fit, threads, job.time_limit)
    asked = {"estimator": job.recipe["estimator"], **job.recipe["params"]} if job.recipe else {}
    result = Result(
        **{
            "dataset": job.dataset,
            "method": job.method,
            "split": job.split,
            "status": outcome.status,
            "reason": outcome.reason,
            "n_train": n_train,
            "n_test": n_test,
            "seed": job.split,
            "params": asked,
            "data_checksum": data.checksum,
            "provenance": provenance(),
            "started": started,
            "wall_seconds": outcome.wall_seconds,
            "cpu_seconds": outcome.cpu_seconds,
            "peak_memory_mb": outcome.peak_memory_mb,
            "threads": threads,
            "fingerprint": job.fingerprint,
            "measure_fingerprints": job.measure_fingerprints,
            "other_sources": other_sources,
            "time_limit": job.time_limit,
            **outcome.fields.get("fields", {}),
        }
    )
    if job.recipe:
        model = _keep_model(job, data, result, threads)
        result = replace(result, **model, **_keep_scores(job, outcome.fields.get("kept")))
    store.write_result(job.result_path, result)
    return result


def rescore(job: FitJob, threads: int = 1) -> Result:
    """Take the job's measures on the scores that its fit kept, and rewrite its result."""
    data, result = _load(job.data), store.read_result(job.result_path)
    with np.load(job.scores_path) as stored:
        kept = dict(stored)
    outcome, other_sources = _supervise(
        job, lambda: lambda: fitting.rescore(data, result, kept, job.measures), threads, None
    )
    if outcome.status != "ok":  # the fit is sound, and stays
        raise InputError(f"cannot measure {job.method} on {job.dataset}: {outcome.reason}")
    result = replace(
        result,
        **outcome.fields,
        measure_fingerprints=job.measure_fingerprints,
        other_sources=result.other_sources | other_sources,
    )
    store.write_result(job.result_path, result)
    return result


def _load(job: DatasetJob) -> StudyData:
    """Return the prepared dataset. One that is missing, damaged or another is made again."""
    data = store.read_if_sound(read_prepared, job.arrays_path)
    if data is None or data.fingerprint != job.fingerprint:
        print(f"Making {job.arrays_path} again.", flush=True)
        prepare(job)
        data = read_prepared(job.arrays_path)
    return data


def _supervise(
    job: FitJob, prepare_work: Callable[[], Work], threads: int, time_limit: float | None
) -> tuple[Outcome, dict[str, str | None]]:
    """Run the user's code as it was planned. Also return any source that the plan did not find."""

    def in_child() -> Work:
        loaded = set(sys.modules)
        work = prepare_work()
        threadpool_limits(threads)
        # An estimator that draws from the global generators must not depend on where it runs.
        random.seed(job.split)
        np.random.seed(job.split)

        def noting_imports() -> dict[str, Any]:
            fields = work()
            return {**fields, "modules": _module_files(set(sys.modules) - loaded)}

        return noting_imports

    sources.check_unchanged(job.source_files)
    earlier = store.read_if_sound(store.read_result, job.result_path)
    sources.drop_bytecode([*job.source_files, *(earlier.other_sources if earlier else ())])
    outcome = supervise(in_child, time_limit)
    sources.check_unchanged(job.source_files)
    found = sources.users_files(outcome.fields.pop("modules", {}))
    unplanned = (path for path in found if path not in job.source_files)
    return outcome, {os.path.relpath(path): store.file_checksum(path) for path in unplanned}


def _module_files(names: set[str]) -> dict[str, str]:
    files = {name: getattr(sys.modules[name], "__dict__", {}).get("__file__") for name in names}
    return {name: file for name, file in files.items() if isinstance(file, str)}


def _keep_model(job: FitJob, data: StudyData, result: Result, threads: int) -> dict[str, Any]:
    """Fit once more, in a child of its own, so that it adds nothing to the job's time or memory."""
    if job.split == 0:
        job.model_path.unlink(missing_ok=True)  # an earlier fit's
    if not job.keep_model or result.status != "ok":
        return {}
    protocol, chosen = job.data.entry.protocol, result.tuning.chosen if result.tuning else None
    recipe, path = job.recipe or {}, str(job.model_path)

    def work() -> dict[str, Any]:
        return fitting.keep_model(data, protocol, recipe, job.settings, threads, path, chosen)

    # It is less work than the fit that kept to the limit.
    outcome, _ = _supervise(job, lambda: work, threads, None)
    return outcome.fields or {"model_reason": outcome.reason}


def _keep_scores(job: FitJob, kept: dict[str, Any] | None) -> dict[str, Any]:
    if not (job.keep_scores and kept):
        job.scores_path.unlink(missing_ok=True)  # an earlier fit's
        return {}
    with atomic_path(job.scores_path) as draft:
        np.savez_compressed(draft, **kept)
    return {"scores_checksum": store.file_checksum(job.scores_path)}
