"""One fit of a study: `python -m mldf.study.job ORDER THREADS`. Its imports are kept light."""

import json
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from mldf.core.errors import InputError
from mldf.methods import METHODS, Recipe, own_estimators
from mldf.study.arrays import Arrays, read_arrays
from mldf.study.provenance import provenance
from mldf.study.recipes import build
from mldf.study.results import Result
from mldf.study.splits import split_rows
from mldf.study.store import write_result
from mldf.study.supervision import Work, supervise


@dataclass(frozen=True)
class Order:
    """All that a job needs to know."""

    dataset: str
    method: str  # or an ablation
    split: int
    protocol: dict[str, Any]
    recipe: Recipe | None  # None for an ablation
    time_limit: float | None
    fingerprint: str
    arrays: str
    output: str
    model: str | None = None  # where to keep a fitted model, if one is wanted


def run(order: Order, threads: int = 1) -> Result:
    data = read_arrays(Path(order.arrays))
    try:
        train, test = split_rows(order.protocol, order.split, len(data.Y), data.n_train)
    except InputError as error:
        raise InputError(f"dataset {order.dataset!r}: {error}") from None
    started = time.time()
    outcome = supervise(lambda: _prepare(order, data, train, test, threads), order.time_limit)
    kept = _keep_model(order, data, train, threads) if outcome.status == "ok" else {}
    recipe = order.recipe or {}
    asked = {"estimator": recipe["estimator"], **recipe["params"]} if recipe else {}
    result = Result(
        dataset=order.dataset,
        method=order.method,
        split=order.split,
        status=outcome.status,
        reason=outcome.reason,
        n_train=len(train),
        n_test=len(test),
        seed=order.split,
        data_checksum=data.checksum,
        provenance=provenance(),
        started=started,
        wall_seconds=outcome.seconds,
        peak_memory_mb=outcome.peak_memory_mb,
        threads=threads,
        fingerprint=order.fingerprint,
        time_limit=order.time_limit,
        **{"params": asked, **outcome.fields, **kept},
    )
    write_result(order.output, result)
    return result


def _prepare(order: Order, data: Arrays, train: np.ndarray, test: np.ndarray, threads: int) -> Work:
    # Imported in the child, so that the supervisor stays small and forks without threads.
    from mldf.study.scoring import Split, score_estimator
    from mldf.study.warm_up import warm_up

    split = Split(data.X[train], data.Y[train], data.X[test], data.Y[test])
    warm_up(own_estimators(order.recipe or METHODS["mldf"].recipe), like=data.X)
    if order.recipe is None:
        threadpool_limits(threads)
        return lambda: _ablate(order, data, split, threads)
    estimator = build(order.recipe, seed=order.split, threads=threads, input_shape=data.input_shape)
    threadpool_limits(threads)
    params = _settings(estimator, order.recipe)
    return lambda: {"params": params, **score_estimator(estimator, split)}


def _keep_model(order: Order, data: Arrays, train: np.ndarray, threads: int) -> dict[str, Any]:
    """In a child of its own, so that it adds nothing to the job's time or memory."""
    recipe, path = order.recipe, order.model
    if recipe is None or path is None:
        return {}

    def prepare() -> Work:
        from mldf.study.models import keep_model

        estimator = build(recipe, seed=order.split, threads=threads, input_shape=data.input_shape)
        threadpool_limits(threads)
        return lambda: keep_model(estimator, data, train, path)

    outcome = supervise(prepare, None)  # it is less work than the fit that kept to the limit
    return outcome.fields or {"model_reason": outcome.reason}


def _ablate(order: Order, data: Arrays, split: Any, threads: int) -> dict[str, Any]:
    from mldf.inspection import label_removal
    from mldf.study import ablations

    if order.method == "layer_overrun":
        return ablations.layer_overrun(*split, seed=order.split, n_jobs=threads)
    first_train, _ = split_rows(order.protocol, 0, len(data.Y), data.n_train)
    chosen = label_removal.removal_labels(data.Y[first_train])
    return label_removal.label_removal(
        *split, label_names=data.label_names, chosen=chosen, seed=order.split, n_jobs=threads
    )


def _settings(estimator: Any, recipe: Recipe) -> dict[str, Any]:
    """The recipe's params, and the plain defaults that hold for every split and measure."""
    found = estimator.get_params(deep=False) if hasattr(estimator, "get_params") else {}
    defaults = {
        key: value
        for key, value in found.items()
        if key not in ("random_state", "n_jobs", "verbose", "measure", "estimator")
        and (value is None or type(value) in (bool, int, float, str))
    }
    return {"estimator": recipe["estimator"], **defaults, **recipe["params"]}


if __name__ == "__main__":
    try:
        finished = run(Order(**json.loads(sys.argv[1])), threads=int(sys.argv[2]))
    except (InputError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit("Interrupted.")
    print(f"{finished.status} after {finished.wall_seconds:.1f} s. {finished.reason}")
