"""A study's config, checked and with every default filled in."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mldf.core.errors import InputError
from mldf.datasets.catalogue import BUILT_IN, CATALOGUE
from mldf.methods import ABLATIONS, STUDY_METHODS, Recipe
from mldf.study.config_files import merge, read_layers, unknown
from mldf.study.recipes import build
from mldf.study.splits import count_splits

_PROTOCOL_DEFAULTS: dict[str, dict[str, Any]] = {
    "holdout": {"train_share": 0.5},
    "kfold": {"folds": 10},
    "given": {},
}


@dataclass(frozen=True)
class DatasetEntry:
    name: str
    path: Path | None  # None for a dataset that mldf knows by name
    options: dict[str, Any]  # for load_dataset
    splits: int


@dataclass(frozen=True)
class MethodEntry:
    name: str
    recipe: Recipe
    time_limit: float | None


@dataclass(frozen=True)
class Config:
    study: str
    protocol: dict[str, Any]
    datasets: dict[str, DatasetEntry]
    methods: dict[str, MethodEntry]
    ablations: dict[str, list[str]]
    time_limit: float | None
    retry_failed: bool
    written: dict[str, Any]  # the keys as the user gave them


def load_config(files: Sequence[Path] = (), overrides: Mapping[str, Any] | None = None) -> Config:
    """Read `--configfile` and `--config`. With neither, this is the default study."""
    layers = read_layers(files, overrides or {})
    written = merge(layers)
    retry_failed = written.pop("retry_failed", False)
    protocol = _protocol(written.get("protocol", {"kind": "holdout"}))
    repeats = written.get("repeats", 10 if protocol["kind"] == "holdout" else 1)
    time_limit = written.get("time_limit")
    folders = [Path(), *(Path(file).parent for file in files)]

    datasets = [
        _dataset(entry, count_splits(protocol, entry.get("repeats", repeats)), folders)
        for entry in _entries("dataset", written["datasets"])
    ]
    methods = [_method(entry, time_limit) for entry in _entries("method", written["methods"])]
    return Config(
        study=written["study"],
        protocol=protocol,
        datasets={entry.name: entry for entry in datasets},
        methods={entry.name: entry for entry in methods},
        ablations=_ablations(written.get("ablations") or {}, datasets, layers),
        time_limit=time_limit,
        retry_failed=retry_failed,
        written=written,
    )


def _protocol(written: dict[str, Any]) -> dict[str, Any]:
    kind = written["kind"]
    for key in written.keys() - {"kind", *_PROTOCOL_DEFAULTS[kind]}:
        raise InputError(f"protocol: {key} does not apply to the kind {kind}")
    protocol = {"kind": kind, **_PROTOCOL_DEFAULTS[kind], **written}
    return {**protocol, "folds": int(protocol["folds"])} if kind == "kfold" else protocol


def _entries(what: str, items: Iterable[Any]) -> list[dict[str, Any]]:
    entries = [{"name": item} if isinstance(item, str) else item for item in items]
    # Some file systems ignore case, and each name becomes a folder.
    seen = set()
    for entry in entries:
        if entry["name"].casefold() in seen:
            raise InputError(f"two {what}s are named {entry['name']!r}; give each its own name")
        seen.add(entry["name"].casefold())
    return entries


def _dataset(entry: dict[str, Any], splits: int, folders: list[Path]) -> DatasetEntry:
    name = entry["name"]
    options = {key: entry[key] for key in entry if key not in ("name", "path", "repeats")}
    if "path" in entry:
        return DatasetEntry(name, _locate(name, entry["path"], folders), options, splits)
    if name not in CATALOGUE and name not in BUILT_IN:
        raise InputError(
            unknown("dataset", name, [*BUILT_IN, *CATALOGUE])
            + ", or name a file, as in {name: ponds, path: ponds.csv, labels: 3}"
        )
    if options:
        raise InputError(f"dataset {name!r}: {', '.join(options)} applies only with a path")
    return DatasetEntry(name, None, options, splits)


def _locate(name: str, written: str, folders: list[Path]) -> Path:
    """A relative path starts at the working folder or at the config file's."""
    candidates = [(folder / Path(written).expanduser()).absolute() for folder in folders]
    found = {path.resolve(): path for path in candidates if path.is_file()}
    if not found:
        tried = " or ".join(dict.fromkeys(map(str, candidates)))
        raise InputError(f"dataset {name!r}: there is no file {tried}")
    if len(found) > 1:
        both = " or ".join(map(str, found))
        raise InputError(f"dataset {name!r}: {written} could be {both}; give the full path")
    return next(iter(found.values()))


def _method(entry: dict[str, Any], time_limit: float | None) -> MethodEntry:
    name, params = entry["name"], entry.get("params", {})
    if name.casefold() in ABLATIONS:
        raise InputError(f"method {name!r}: that is an ablation's name; choose another")
    if "estimator" in entry and "method" in entry:
        raise InputError(f"method {name!r}: give either estimator or method, not both")
    customised = bool(params) or "estimator" in entry or entry.get("method", name) != name
    if name.casefold() in STUDY_METHODS and customised:
        raise InputError(
            f"method {name!r}: a built-in name means the same settings in every study; give your "
            f"variant its own, as in {{name: mine, method: {name.casefold()}, params: {{...}}}}"
        )

    if "estimator" in entry:
        recipe = {"estimator": entry["estimator"], "params": params}
    elif (base := entry.get("method", name)) in STUDY_METHODS:
        recipe = STUDY_METHODS[base].recipe
        recipe = {**recipe, "params": {**recipe["params"], **params}}
    else:
        raise InputError(
            unknown("method", base, STUDY_METHODS)
            + ", or name an estimator, as in {name: svm, estimator: sklearn.svm.SVC}"
        )
    if customised:
        _check_recipe(name, recipe)
    return MethodEntry(name, recipe, entry.get("time_limit", time_limit))


def _check_recipe(name: str, recipe: Recipe) -> None:
    try:
        estimator = build(recipe, seed=0)
    except InputError as error:
        raise InputError(f"method {name!r}: {error}") from None
    except Exception:
        return  # The estimator's own fault, which its jobs will record.
    if not hasattr(estimator, "fit"):
        raise InputError(f"method {name!r}: {recipe['estimator']} has no fit method")


def _ablations(
    written: dict[str, list[str]], datasets: list[DatasetEntry], layers: list[dict[str, Any]]
) -> dict[str, list[str]]:
    # A dataset that `--config` took out of the study is no misspelling.
    known = dict.fromkeys([*BUILT_IN, *CATALOGUE])
    for layer in layers:
        for item in layer["datasets"] if isinstance(layer.get("datasets"), list) else ():
            known[str(item.get("name") if isinstance(item, dict) else item)] = None
    ablations = {}
    for ablation, names in written.items():
        for name in names:
            if name not in known:
                raise InputError(f"ablations, {ablation}: {unknown('dataset', name, known)}")
        if present := [entry.name for entry in datasets if entry.name in names]:
            ablations[ablation] = present
    return ablations
