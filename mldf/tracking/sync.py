"""Bring MLflow up to date with a study's files. Internal: users run `mldf track`."""

import os
from dataclasses import dataclass
from pathlib import Path

from mldf.core.errors import InputError
from mldf.study.store import load_study, plan_path
from mldf.tracking.runs import study_runs
from mldf.tracking.store import Location, locked, set_environment
from mldf.tracking.view import VIEW_TAG

set_environment()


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
    if not plan_path(folder).is_file():
        raise InputError(f"{folder} holds no study: study.json is missing")
    location = Location.from_environment()
    from mldf.tracking.client import connected
    from mldf.tracking.experiment import Experiment
    from mldf.tracking.models import sync_models

    with locked(location.lock(folder)), connected(location) as client:
        # Read under the lock, or an older view of the folder could undo a newer one.
        study = load_study(folder)
        experiment = Experiment(client, location, study.plan.study, folder)
        written, removed = experiment.update(study_runs(study, folder))
        sync_models(client, experiment.id, experiment.own, experiment.stored)
    return Synced(study.plan.study, str(location), len(experiment.own), written, removed)


def prepare(location: Location) -> dict[str, str]:
    """Make the store fit for the UI to open, and return each study's experiment id."""
    from mldf.tracking.client import connected

    with locked(location.lock(Path())), connected(location) as client:
        found = client.search_experiments(order_by=["name"])
    return {each.name: each.experiment_id for each in found if VIEW_TAG in each.tags}
