"""Every file that a config calls for, and which of them are current.

Currency is judged by a fingerprint inside each file, never by its age or by Snakemake's metadata,
so it survives copying the folder or deleting .snakemake. Nothing here writes.
"""

import hashlib
import json
from collections.abc import Callable
from dataclasses import asdict
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from mldf.core.errors import InputError
from mldf.datasets.catalogue import CATALOGUE, REMOTE_FILES
from mldf.methods import METHODS, REUSE_VARIANTS
from mldf.study import store
from mldf.study.config import Config, DatasetEntry, MethodEntry
from mldf.study.job import Order
from mldf.study.memory import job_memory_mb
from mldf.study.results import NOT_STORABLE, Plan

Record = TypeVar("Record")


class Agenda:
    def __init__(self, config: Config, root: Path = Path("reports")) -> None:
        self.config = config
        self.folder = root / config.study
        release = version("mldf")
        self.data_fingerprints = {
            name: _digest(release, _identity(entry)) for name, entry in config.datasets.items()
        }
        self.orders: dict[Path, Order] = {}  # the fits, by output
        self.gathered: dict[Path, list[Path]] = {}  # feature_reuse: output -> its variants' results
        self.fingerprints: dict[str, dict[str, str]] = {name: {} for name in config.datasets}
        for dataset in config.datasets:
            for method in config.methods.values():
                self._add_fits(dataset, method)
        for ablation, datasets in config.ablations.items():
            for dataset in datasets:
                self._add_ablation(dataset, ablation)

    @cached_property
    def plan(self) -> Plan:
        config = self.config
        return Plan(
            study=config.study,
            protocol=config.protocol,
            splits={name: entry.splits for name, entry in config.datasets.items()},
            methods=list(config.methods),
            ablations=config.ablations,
            config=config.written,
            fingerprints=self.fingerprints,
        )

    @cached_property
    def due(self) -> set[Path]:
        """The outputs that are missing, damaged, made from other settings, or to be retried."""
        due = {path for path, order in self.orders.items() if not self._is_done(path, order)}
        for path, parts in self.gathered.items():
            found = _read(store.read_result, path)
            wanted = self.fingerprints[self.orders[parts[0]].dataset]["feature_reuse"]
            if found is None or found.fingerprint != wanted or not due.isdisjoint(parts):
                due.add(path)
        for dataset, fingerprint in self.data_fingerprints.items():
            facts = _read(store.read_facts, store.facts_path(self.folder, dataset))
            if facts is None or facts.fingerprint != fingerprint:
                due.add(store.facts_path(self.folder, dataset))
        stored = _read(store.read_plan, store.plan_path(self.folder))
        # As text, since the order of datasets and methods is part of the plan.
        if due or stored is None or json.dumps(asdict(stored)) != json.dumps(asdict(self.plan)):
            due.add(store.plan_path(self.folder))
        return due

    def downloads(self, dataset: str) -> list[Path]:
        if self.config.datasets[dataset].path or dataset not in CATALOGUE:
            return []
        return [Path("data", dataset, file) for file in CATALOGUE[dataset].files]

    def memory_mb(self, dataset: str) -> int:
        """Until a user's file has been read its shape is unknown, and its size stands in."""
        path = self.config.datasets[dataset].path
        facts = _read(store.read_facts, store.facts_path(self.folder, dataset))
        if facts and facts.fingerprint == self.data_fingerprints[dataset]:
            return job_memory_mb(facts.rows, facts.features, facts.labels)
        if path is None and (entry := CATALOGUE.get(dataset)):
            return job_memory_mb(entry.rows, entry.features, entry.labels)
        return job_memory_mb(1, path.stat().st_size if path else 0, 0)

    def _add_fits(self, dataset: str, method: MethodEntry) -> list[Path]:
        """`method` may be an ablation, without a recipe."""
        fingerprint = _digest(self.data_fingerprints[dataset], self.config.protocol, method.recipe)
        self.fingerprints[dataset][method.name] = fingerprint
        paths = []
        for split in range(self.config.datasets[dataset].splits):
            if method.recipe:
                path = store.result_path(self.folder, dataset, method.name, split)
            else:
                path = store.ablation_path(self.folder, method.name, dataset, split)
            self.orders[path] = Order(
                dataset=dataset,
                method=method.name,
                split=split,
                protocol=self.config.protocol,
                recipe=method.recipe or None,
                time_limit=method.time_limit,
                fingerprint=fingerprint,
                arrays=str(store.arrays_path(self.folder, dataset)),
                output=str(path),
                model=self._model(dataset, method.name) if split == 0 else None,
            )
            paths.append(path)
        return paths

    def _model(self, dataset: str, method: str) -> str | None:
        wanted = self.config.written.get("log_models") and method in self.config.methods
        return str(store.model_path(self.folder, dataset, method)) if wanted else None

    def _add_ablation(self, dataset: str, ablation: str) -> None:
        limit = self.config.time_limit
        if ablation != "feature_reuse":
            self._add_fits(dataset, MethodEntry(ablation, {}, limit))
            return
        variants = [
            self.config.methods.get(name, MethodEntry(name, METHODS[name].recipe, limit))
            for name in REUSE_VARIANTS
        ]
        paths = [self._add_fits(dataset, variant) for variant in variants]
        for split, parts in enumerate(zip(*paths, strict=True)):
            self.gathered[store.ablation_path(self.folder, ablation, dataset, split)] = list(parts)
        known = self.fingerprints[dataset]
        known[ablation] = _digest([known[name] for name in REUSE_VARIANTS])

    def _is_done(self, path: Path, order: Order) -> bool:
        result = _read(store.read_result, path)
        wanted = (order.fingerprint, order.dataset, order.method, order.split)
        if (
            not result
            or (result.fingerprint, result.dataset, result.method, result.split) != wanted
        ):
            return False
        if result.status == "ok":
            if order.model is None:
                return True
            if result.model_reason:
                return not (self.config.retry_failed and result.model_reason != NOT_STORABLE)
            return store.model_checksum(order.model) == result.model_checksum
        more_time = result.status == "timeout" and (
            order.time_limit is None or order.time_limit > (result.time_limit or 0)
        )
        return not (self.config.retry_failed or more_time)


def _read(read: Callable[[Path], Record], path: Path) -> Record | None:
    try:
        return read(path)
    except store.LaterVersionError:
        raise
    except (FileNotFoundError, InputError):
        return None


def _identity(entry: DatasetEntry) -> Any:
    """What decides a dataset's values. Where its file lies does not."""
    if entry.path is None:
        files = CATALOGUE[entry.name].files if entry.name in CATALOGUE else ()
        return [entry.name, *(REMOTE_FILES[entry.name, file].sha256 for file in files)]
    from mldf.tables.mulan_xml import find_xml

    paths = [path for path in (entry.path, find_xml(entry.path)) if path]
    return [entry.options, entry.path.suffixes, *map(_file_digest, paths)]


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]
