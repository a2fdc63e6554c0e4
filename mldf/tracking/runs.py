"""What MLflow should hold for a study, as plain records that fit MLflow's limits."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from mldf.inspection.removal import Removal
from mldf.study.results import Plan, Result, Study
from mldf.study.store import model_path

# Tags that a parent can lose when its splits change.
OPTIONAL_TAGS = ("reason", "approximation", "model_reason", "mlflow.source.git.commit")

_STATUS = {"ok": "FINISHED", "failed": "FAILED", "timeout": "KILLED"}
_REMOVAL_TABLE = "label_removal.json"
_REMOVAL_FIELDS = ("accuracy", "accuracy_noise", "brier", "brier_noise")
_MAX_NAME = 250
# MLflow takes longer values, but not a batch of a hundred of them in its 1 MB request.
_MAX_VALUE_BYTES = 1000


@dataclass(frozen=True)
class ModelFile:
    name: str
    path: Path
    checksum: str


@dataclass(frozen=True)
class Run:
    key: str  # which run this is; `digest` says what it holds
    name: str
    status: str
    started: float
    seconds: float
    params: dict[str, str]
    tags: dict[str, str]
    metrics: dict[str, float] = field(default_factory=dict)
    curves: dict[str, list[float]] = field(default_factory=dict)  # from step 1
    artifacts: dict[str, bytes] = field(default_factory=dict)
    children: tuple["Run", ...] = ()
    model: ModelFile | None = None  # logged beside the run, so no part of its digest

    @cached_property
    def digest(self) -> str:
        files = {path: hashlib.sha256(data).hexdigest() for path, data in self.artifacts.items()}
        content = [self.key, self.name, self.status, self.started, self.seconds, self.params]
        return _hash([*content, self.tags, self.metrics, self.curves, files])


def study_runs(study: Study, folder: Path) -> list[Run]:
    """The top-level runs: one per dataset and method or ablation, and the report once it exists."""
    groups: dict[tuple[str, str, str], list[Result]] = defaultdict(list)
    for result in study.comparison:
        groups["comparison", result.dataset, result.method].append(result)
    for ablation, results in study.ablations.items():
        for result in results:
            groups["ablation", result.dataset, ablation].append(result)
    runs = [_summary_run(study.plan, folder, group, results) for group, results in groups.items()]
    if (folder / "index.html").exists():
        runs.append(_report_run(study.plan, folder))
    return runs


def _split_run(plan: Plan, folder: Path, group: tuple[str, str, str], result: Result) -> Run:
    kind, dataset, method = group
    params = {
        "dataset": dataset,
        "method": method,
        "split": result.split,
        "seed": result.seed,
        "n_train": result.n_train,
        "n_test": result.n_test,
        "threads": result.threads,
        "protocol": plan.protocol,
        **{f"method.{name}": value for name, value in result.params.items()},
    }
    tags = {
        **result.provenance,
        "mlflow.source.git.commit": result.provenance.get("commit", ""),
        "kind": kind,
        "level": "split",
        "outcome": result.status,
        "reason": result.reason,
        "approximation": result.approximation,
        "model_reason": result.model_reason,
        "data_checksum": result.data_checksum,
    }
    metrics = {
        **_scores(result),
        **{f"seconds/{measure}": seconds for measure, seconds in result.seconds.items()},
        **{f"layers_kept/{measure}": curve.kept for measure, curve in result.curves.items()},
        "wall_seconds": result.wall_seconds,
        "peak_memory_mb": result.peak_memory_mb,
    }
    curves = {
        _valid_name(f"layers/{measure}_{rows}"): values
        for measure, curve in result.curves.items()
        for rows, values in (("train", curve.train), ("test", curve.test))
    }
    run = Run(
        key=_hash([*group, result.split]),
        name=_run_name(dataset, method, f"split {result.split}"),
        status=_STATUS[result.status],
        started=result.started,
        seconds=result.wall_seconds,
        params=_valid_texts(params),
        tags=_valid_texts({name: value for name, value in tags.items() if value}),
        metrics={_valid_name(name): float(value) for name, value in metrics.items()},
        curves=curves,
        model=_model(plan, folder, result),
    )
    return _with_removal(run, [result.removal]) if result.removal else run


def _model(plan: Plan, folder: Path, result: Result) -> ModelFile | None:
    if not (plan.config.get("log_models") and result.model_checksum):
        return None
    name = re.sub(r"[^\w\-]", "_", f"{result.dataset}-{result.method}")
    return ModelFile(name, model_path(folder, result.dataset, result.method), result.model_checksum)


def _scores(result: Result) -> dict[str, float]:
    variants = {**result.variants, "rf-pct": result.reference}
    return result.scores | {
        f"{variant}/{measure}": value
        for variant, scores in variants.items()
        for measure, value in scores.items()
    }


def _summary_run(
    plan: Plan, folder: Path, group: tuple[str, str, str], results: list[Result]
) -> Run:
    _, dataset, method = group
    children = tuple(_split_run(plan, folder, group, result) for result in results)
    good = [result for result in results if result.status == "ok"]
    bad = [result for result in results if result.status != "ok"]

    metrics: dict[str, float] = {"splits_ok": len(good), "splits_failed": len(bad)}
    finished = (child.metrics for child in children if child.status == "FINISHED")
    for name, values in _values_by_name(finished).items():
        metrics[name] = max(values) if name == "peak_memory_mb" else float(np.mean(values))
    for name, values in _values_by_name(map(_scores, good)).items():
        if len(values) > 1:
            metrics[_valid_name(f"{name}_std")] = float(np.std(values, ddof=1))

    if len(results) < plan.splits[dataset]:
        status, outcome = "RUNNING", "incomplete"
    else:
        outcome = bad[0].status if bad else "ok"
        status = _STATUS[outcome]
    tags = {
        name: "; ".join(dict.fromkeys(values))
        for name, values in _values_by_name(child.tags for child in children).items()
    }
    tags |= {"level": "summary", "outcome": outcome, "splits": str(plan.splits[dataset])}
    if "; " in tags.get("mlflow.source.git.commit", ""):
        del tags["mlflow.source.git.commit"]
    params = {
        name: values[0]
        for name, values in _values_by_name(child.params for child in children).items()
        # The sizes of folds differ by a row, and a parameter cannot be taken back once logged.
        if name not in ("split", "seed", "n_train", "n_test")
        and values.count(values[0]) == len(children)
    }
    run = Run(
        key=_hash(group),
        name=_run_name(dataset, method),
        status=status,
        started=min(child.started for child in children),
        seconds=sum(child.seconds for child in children),
        params=params,
        tags=_valid_texts(tags),
        metrics=metrics,
        children=children,
    )
    removals = [result.removal for result in good if result.removal]
    # While a changed dataset is being redone, the splits can disagree about the labels.
    removals = [removal for removal in removals if removal.labels == removals[0].labels]
    return _with_removal(run, removals) if removals else run


def _with_removal(run: Run, removals: list[Removal]) -> Run:
    """Add the matrices as a table, since metric names cannot hold label names, and their sizes."""
    labels = removals[0].labels
    deleted, affected = np.nonzero(~np.eye(len(labels), dtype=bool))
    if not len(deleted):
        return run
    metrics, columns = {}, []
    for name in _REMOVAL_FIELDS:
        fits = [fit for removal in removals for fit in getattr(removal, name)]
        changes = np.mean(np.array(fits, dtype=float)[:, deleted, affected], axis=0)
        metrics[f"removal/{name}_mean_abs"] = float(np.abs(changes).mean())
        metrics[f"removal/{name}_max_abs"] = float(np.abs(changes).max())
        columns.append([round(float(change), 6) for change in changes])
    rows = zip(deleted, affected, *columns, strict=True)
    table = {
        "columns": ["deleted", "affected", *_REMOVAL_FIELDS],
        "data": [[labels[i], labels[j], *changes] for i, j, *changes in rows],
    }
    shown_as_table = json.dumps([{"path": _REMOVAL_TABLE, "type": "table"}])
    return replace(
        run,
        metrics=run.metrics | metrics,
        tags=run.tags | {"mlflow.loggedArtifacts": shown_as_table},
        artifacts={_REMOVAL_TABLE: json.dumps(table).encode()},
    )


def _report_run(plan: Plan, folder: Path) -> Run:
    patterns = ("index.html", "study.json", "*.csv", "tables/**/*", "figures/**/*")
    files = sorted(path for pattern in patterns for path in folder.glob(pattern))
    return Run(
        key="report",
        name="report",
        status="FINISHED",
        started=(folder / "index.html").stat().st_mtime,
        seconds=0,
        params=_valid_texts(plan.config),
        tags={"kind": "report"},
        artifacts={
            path.relative_to(folder).as_posix(): path.read_bytes()
            for path in files
            if path.is_file() and not path.name.startswith(".")
        },
    )


def _values_by_name(rows: Iterable[Mapping[str, Any]]) -> dict[str, list[Any]]:
    columns = defaultdict(list)
    for row in rows:
        for name, value in row.items():
            columns[name].append(value)
    return columns


def _valid_texts(values: Mapping[str, Any]) -> dict[str, str]:
    return {_valid_name(name): _clip(text, _MAX_VALUE_BYTES) for name, text in _flatten(values)}


def _flatten(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in values.items():
        if isinstance(value, Mapping) and value:
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            yield f"{prefix}{name}", text


def _valid_name(name: str) -> str:
    """A name that MLflow accepts. One that had to change ends in a hash, and so stays distinct."""
    if len(name) <= _MAX_NAME and re.fullmatch(r"\w[\w.\- ]*(/\w[\w.\- ]*)*", name):
        return name
    return re.sub(r"[^\w\-]", "_", name)[: _MAX_NAME - 7] + "_" + _hash(name)[:6]


def _run_name(*parts: str) -> str:
    return " / ".join(_clip(part, 110) for part in parts)


def _clip(text: str, size: int) -> str:
    """At most `size` bytes of text that any database can hold."""
    data = text.replace("\0", " ").encode(errors="replace")
    return data.decode() if len(data) <= size else data[: size - 3].decode(errors="ignore") + "…"


def _hash(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]
