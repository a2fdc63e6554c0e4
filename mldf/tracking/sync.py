"""Brings MLflow up to date with a study's files. Internal: users run `mldf track`.

Each run is tagged with a key (which result it is) and, once all else is written, a digest (what
it holds). A run without the right digest is stale or half-written, so a sync may die anywhere.
"""

import os
import socket
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import sqlalchemy

from mldf.core.errors import InputError
from mldf.core.progress import progress
from mldf.study.store import load_study
from mldf.tracking import store
from mldf.tracking.runs import OPTIONAL_TAGS, Run, describe
from mldf.tracking.store import Location, hide_passwords, locked, prepare_sqlite
from mldf.tracking.view import VIEW_TAG, experiment_tags

store.set_environment()

from mlflow import MlflowClient, MlflowException, entities  # noqa: E402
from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository  # noqa: E402

from mldf.tracking.models import sync_models  # noqa: E402

_KEY, _DIGEST, _ORIGIN = "mldf.key", "mldf.digest", "mldf.origin"
_PARENT = "mlflow.parentRunId"
_PAGE = 200  # runs that a slow server can return within the request timeout
_MAX_IDS = 3000  # run ids that MLflow's filter parser can take

# Per experiment, the runs that the last sync found in order. The next need not read them again.
_remembered: dict[tuple[object, ...], dict[str, entities.Run]] = {}


class TrackingError(OSError):
    """The store cannot be reached or written. A later sync catches up."""


@dataclass(frozen=True)
class Synced:
    study: str
    store: str
    runs: int
    written: int
    removed: int


def sync(folder: str | os.PathLike[str]) -> Synced:
    """Leave exactly one active run per result of the study in `folder`."""
    folder = Path(folder)
    if not (folder / "study.json").is_file():
        raise InputError(f"{folder} holds no study: study.json is missing")
    location = Location.from_environment()
    with _explained(location), locked(_lock_path(location, folder)):
        # Read under the lock, or an older view of the folder could undo a newer one.
        study = load_study(folder)
        runs = describe(study, folder)
        experiment = _Experiment(_connect(location), location, study.plan.study, folder)
        synced = experiment.update(runs)
        if study.plan.config.get("log_models") or (folder / "models").exists():
            sync_models(experiment.client, experiment.id, experiment.own, experiment.stored)
        return synced


def prepare(location: Location) -> dict[str, str]:
    """Make the store fit for the UI to open, and return each study's experiment id."""
    with _explained(location), locked(_lock_path(location, Path())):
        found = _connect(location).search_experiments(order_by=["name"])
    return {each.name: each.experiment_id for each in found if VIEW_TAG in each.tags}


def _lock_path(location: Location, folder: Path) -> Path:
    """SQLite gets one writer at a time. Other stores need only one per study."""
    return Path(f"{location.file}.lock") if location.file else folder / ".mlflow.lock"


@contextmanager
def _explained(location: Location) -> Iterator[None]:
    try:
        yield
    except (MlflowException, sqlalchemy.exc.SQLAlchemyError, sqlite3.Error, ImportError) as error:
        reason = hide_passwords(" ".join(str(_plainest(error)).split()))[:300].rstrip(".")
        raise TrackingError(
            f"Cannot use the MLflow store {location}: {reason}. "
            "The result files are safe, and `mldf track` logs them later"
        ) from error


def _plainest(error: BaseException) -> BaseException:
    """The socket's or SQLite's own error, which the layers above it bury in long messages."""
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, ConnectionError | TimeoutError | socket.gaierror | sqlite3.Error):
            return cause
        cause = cause.__cause__ or cause.__context__
    return error


def _connect(location: Location) -> MlflowClient:
    if location.file and (root := location.artifact_root):
        from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

        prepare_sqlite(location.file, root, lambda uri: SqlAlchemyStore(uri, root).engine.dispose())
    elif location.uri.startswith(("postgresql", "mysql", "mssql")):
        # MLflow would retry a database that is down for minutes, and has no setting for that.
        sqlalchemy.create_engine(location.uri, poolclass=sqlalchemy.NullPool).connect().close()
    return MlflowClient(location.uri)


class _Experiment:
    """One pass over a study's experiment."""

    def __init__(self, client: MlflowClient, location: Location, name: str, folder: Path) -> None:
        self.client, self.location, self.name = client, location, name
        # Relative to a SQLite store, so that it stays the same when both move.
        self.origin = (
            os.path.relpath(folder.resolve(), location.file.parent)
            if location.file
            else f"{socket.gethostname()}:{folder.resolve()}"
        )
        found = self._open()
        self.id = found.experiment_id
        self.identity = (location.uri, self.id, found.creation_time, found.artifact_location)
        self.own: dict[str, Run] = {}  # by id, all of this folder's runs
        self.stored = self._active_runs(_remembered.pop(self.identity, {}))

    def _open(self) -> entities.Experiment:
        found = self.client.get_experiment_by_name(self.name)
        if found is None:
            tags = experiment_tags()
            try:
                made = self.client.create_experiment(self.name, self.location.artifact_root, tags)
            except MlflowException:  # another folder's sync may just have made it
                if (found := self.client.get_experiment_by_name(self.name)) is None:
                    raise
            else:
                return self.client.get_experiment(made)
        if found.lifecycle_stage == "deleted":  # it keeps its name, so no other can be made
            self.client.restore_experiment(found.experiment_id)
        return found

    def _active_runs(self, known: dict[str, entities.Run]) -> dict[str, entities.Run]:
        """Our active runs by id. Given those known, the store is asked only what has changed."""
        ours = f"tags.`{_KEY}` != ''"
        if not 0 < len(known) <= _MAX_IDS:
            return self._search(ours)
        ids = ",".join(f"'{run_id}'" for run_id in known)
        deleted = self._search(f"attributes.run_id IN ({ids})", entities.ViewType.DELETED_ONLY)
        added = self._search(f"{ours} AND attributes.run_id NOT IN ({ids})")
        return {run_id: run for run_id, run in known.items() if run_id not in deleted} | added

    def _search(
        self, query: str, view: int = entities.ViewType.ACTIVE_ONLY
    ) -> dict[str, entities.Run]:
        found: dict[str, entities.Run] = {}
        token = None
        while True:
            page = self.client.search_runs([self.id], query, view, _PAGE, page_token=token)
            found |= {run.info.run_id: run for run in page}
            if not (token := page.token):
                return found

    def update(self, runs: list[Run]) -> Synced:
        wanted = {run.key: run for top in runs for run in (top, *top.children)}
        kept, surplus = self._match(wanted)
        # Deleting comes first, so that at no moment does a result have two runs.
        for run_id in surplus:
            self.client.delete_run(run_id)
            del self.stored[run_id]
        due = {key for key, run in wanted.items() if not _holds(kept.get(key), run)}
        with progress(None, f"Logging {self.name}", total=len(due), unit="run") as bar:
            for top in runs:
                parent = self._put(top, kept.get(top.key), {})
                for child in top.children:
                    self._put(child, kept.get(child.key), {_PARENT: parent})
                bar.update(sum(run.key in due for run in (top, *top.children)))
        _remembered[self.identity] = self.stored
        return Synced(self.name, str(self.location), len(wanted), len(due), len(surplus))

    def _match(self, wanted: dict[str, Run]) -> tuple[dict[str, entities.Run], list[str]]:
        """The stored run to keep for each key, and the ids of those to delete."""

        def is_exact(stored: entities.Run) -> bool:
            return _holds(stored, wanted.get(stored.data.tags[_KEY]))

        # Another folder's study of the same name is left alone, unless it holds a result of
        # ours, down to its start time: then it is this folder, before a move.
        origins = {run.data.tags.get(_ORIGIN) for run in self.stored.values() if is_exact(run)}
        origins.add(self.origin)
        kept, surplus = {}, []
        for stored in sorted(self.stored.values(), key=is_exact, reverse=True):
            key = stored.data.tags[_KEY]
            if stored.data.tags.get(_ORIGIN) not in origins:
                continue
            if key in wanted and key not in kept and self._is_usable(stored, wanted[key]):
                kept[key] = stored
            else:
                surplus.append(stored.info.run_id)
        return kept, surplus

    def _is_usable(self, stored: entities.Run, run: Run) -> bool:
        if _holds(stored, run):
            return self._has_artifacts(stored, run)
        # A parent is updated in place, unless that would mean changing a parameter or taking a
        # metric away, which MLflow cannot do.
        return (
            bool(run.children)
            and stored.data.params == run.params
            and stored.data.metrics.keys() <= run.metrics.keys()
        )

    def _has_artifacts(self, stored: entities.Run, run: Run) -> bool:
        if not run.artifacts:
            return True
        files = get_artifact_repository(stored.info.artifact_uri, self.location.uri)
        folders = {"/".join(PurePosixPath(path).parts[:-1]) for path in run.artifacts}
        listed = {file.path for folder in folders for file in files.list_artifacts(folder or None)}
        return listed >= run.artifacts.keys()

    def _put(self, run: Run, stored: entities.Run | None, links: dict[str, str]) -> str:
        """Make the store hold `run`, in `stored` if there is one, and return its id."""
        links = links | {_KEY: run.key, _ORIGIN: self.origin}
        if stored is None:
            stored = self.client.create_run(self.id, int(run.started * 1000), links, run.name)
        run_id = stored.info.run_id
        self.own[run_id] = run
        moved = {name: text for name, text in links.items() if stored.data.tags.get(name) != text}
        if not _holds(stored, run):
            self._write(run, stored, moved)
        elif moved:
            self.client.log_batch(run_id, tags=[entities.RunTag(*tag) for tag in moved.items()])
        else:
            return run_id
        self.stored.pop(run_id, None)  # so that the next sync reads it afresh
        return run_id

    def _write(self, run: Run, stored: entities.Run, links: dict[str, str]) -> None:
        run_id, now = stored.info.run_id, int(time.time() * 1000)
        for name in stored.data.tags.keys() & {_DIGEST, *OPTIONAL_TAGS} - run.tags.keys():
            self.client.delete_tag(run_id, name)
        metrics = [entities.Metric(name, value, now, 0) for name, value in run.metrics.items()]
        metrics += [
            entities.Metric(name, value, now, layer)
            for name, values in run.curves.items()
            for layer, value in enumerate(values, start=1)
        ]
        params = [entities.Param(*param) for param in run.params.items()]
        tags = [entities.RunTag(*tag) for tag in (run.tags | links).items()]
        self.client.log_batch(run_id, metrics, params, tags)  # the client splits long batches
        if run.artifacts:
            self._upload(run.artifacts, stored.info.artifact_uri)
        end = stored.info.start_time + round(run.seconds * 1000)
        self.client.set_terminated(run_id, run.status, end)
        self.client.set_tag(run_id, _DIGEST, run.digest)

    def _upload(self, artifacts: dict[str, bytes], uri: str) -> None:
        with tempfile.TemporaryDirectory() as folder:
            for name, data in artifacts.items():
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_bytes(data)
            # Not through the client, which remembers a run's address from before a move.
            get_artifact_repository(uri, self.location.uri).log_artifacts(folder)


def _holds(stored: entities.Run | None, run: Run | None) -> bool:
    return stored is not None and run is not None and stored.data.tags.get(_DIGEST) == run.digest
