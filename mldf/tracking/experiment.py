"""Make an experiment hold a study's runs.

Each run is tagged with a key (which result it is) and, once all else is written, a digest (what
it holds). A run without the right digest is stale or half-written, so a sync may die anywhere.
"""

import os
import socket
import tempfile
import time
from pathlib import Path, PurePosixPath

from mlflow import MlflowClient, MlflowException, entities

from mldf.core.progress import progress
from mldf.tracking.client import all_pages
from mldf.tracking.runs import OPTIONAL_TAGS, Run
from mldf.tracking.store import Location
from mldf.tracking.view import experiment_tags

_KEY, _DIGEST, _ORIGIN = "mldf.key", "mldf.digest", "mldf.origin"
_PARENT = "mlflow.parentRunId"
_PAGE = 200  # runs that a slow server can return within the request timeout


class Experiment:
    """One pass over a study's experiment."""

    def __init__(self, client: MlflowClient, location: Location, name: str, folder: Path) -> None:
        self.client, self.location, self.name = client, location, name
        # Relative to a SQLite store, so that it stays the same when both move.
        self.origin = (
            os.path.relpath(folder.resolve(), location.file.parent)
            if location.file
            else f"{socket.gethostname()}:{folder.resolve()}"
        )
        self.id = self._open().experiment_id
        self.own: dict[str, Run] = {}  # by id, all of this folder's runs
        ours = all_pages(client.search_runs, [self.id], f"tags.`{_KEY}` != ''", max_results=_PAGE)
        self.stored = {run.info.run_id: run for run in ours}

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

    def update(self, runs: list[Run]) -> tuple[int, int]:
        """Return how many runs were written, and how many removed."""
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
        return len(due), len(surplus)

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
        folders = {"/".join(PurePosixPath(path).parts[:-1]) for path in run.artifacts}
        listed = (self.client.list_artifacts(stored.info.run_id, each or None) for each in folders)
        return {file.path for files in listed for file in files} >= run.artifacts.keys()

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
            self._upload(run.artifacts, run_id)
        end = stored.info.start_time + round(run.seconds * 1000)
        self.client.set_terminated(run_id, run.status, end)
        self.client.set_tag(run_id, _DIGEST, run.digest)

    def _upload(self, artifacts: dict[str, bytes], run_id: str) -> None:
        with tempfile.TemporaryDirectory() as folder:
            for name, data in artifacts.items():
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_bytes(data)
            self.client.log_artifacts(run_id, folder)


def _holds(stored: entities.Run | None, run: Run | None) -> bool:
    return stored is not None and run is not None and stored.data.tags.get(_DIGEST) == run.digest
