"""A study's model files as MLflow's logged models, each tied to the run of its split.

A model counts once it is ready and carries its file's checksum, so a sync may die anywhere.
"""

import shutil
import tempfile
import warnings
from collections.abc import Container
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from mlflow import MlflowClient, entities

from mldf.study.store import model_checksum
from mldf.tracking.client import all_pages
from mldf.tracking.runs import ModelFile, Run

_CHECKSUM = "mldf.checksum"
_FILE = "model.mldf"
_REQUIREMENTS = ("mldf", "mlflow", "numba", "numpy", "pandas", "scikit-learn", "scipy")


def sync_models(
    client: MlflowClient, experiment: str, own: dict[str, Run], active: Container[str]
) -> None:
    """Leave one model for each of the `own` runs that has one. Other `active` runs keep theirs."""
    due = {run_id: run.model for run_id, run in own.items() if run.model}
    for logged in all_pages(client.search_logged_models, [experiment]):
        if _CHECKSUM not in logged.tags:
            continue
        run_id = logged.source_run_id
        if run_id in due and _holds(client, logged, due[run_id]):
            del due[run_id]
        elif run_id in own or run_id not in active:
            client.delete_logged_model(logged.model_id)
    for run_id, model in due.items():
        with tempfile.TemporaryDirectory() as folder:
            # A copy, since a job may be replacing the file. Its result will bring a new sync.
            copy = Path(folder, _FILE)
            with suppress(FileNotFoundError):
                shutil.copyfile(model.path, copy)
            if model_checksum(copy) == model.checksum:
                _log(client, experiment, run_id, own[run_id].params, model, copy)


def _holds(client: MlflowClient, logged: entities.LoggedModel, model: ModelFile) -> bool:
    if logged.status != "READY" or logged.tags[_CHECKSUM] != model.checksum:
        return False
    files = client.list_logged_model_artifacts(logged.model_id, "data")
    return any(file.path == f"data/{_FILE}" for file in files)


def _log(
    client: MlflowClient,
    experiment: str,
    run_id: str,
    params: dict[str, str],
    model: ModelFile,
    file: Path,
) -> None:
    # These take seconds to import, and most studies log no models.
    from mlflow import pyfunc
    from mlflow.models import Model

    from mldf.storage import load_model

    signature = _signature(load_model(file))
    tags = {_CHECKSUM: model.checksum}
    logged = client.create_logged_model(experiment, model.name, run_id, tags, params)
    package = str(file.with_name("package"))
    with warnings.catch_warnings():
        # An example would be a row of the user's data, published with the model.
        warnings.filterwarnings("ignore", ".*An input example was not provided")
        pyfunc.save_model(
            package,
            loader_module="mldf.tracking.pyfunc",
            data_path=str(file),
            signature=signature,
            # Listed, or MLflow would work them out in another process and ask a package index.
            pip_requirements=[f"{name}=={version(name)}" for name in _REQUIREMENTS],
            mlflow_model=Model(run_id=run_id, model_id=logged.model_id),
        )
    client.log_model_artifacts(logged.model_id, package)
    client.log_outputs(run_id, [entities.LoggedModelOutput(logged.model_id, step=0)])
    client.finalize_logged_model(logged.model_id, "READY")


def _signature(estimator: Any) -> Any:
    from mlflow.models import ModelSignature
    from mlflow.types import ColSpec, Schema, TensorSpec

    def columns(names: list[str]) -> Schema:
        return Schema([ColSpec("double", name) for name in names])

    if not hasattr(estimator, "feature_names_in_"):
        inputs = Schema([TensorSpec(np.dtype(np.float64), (-1, estimator.n_features_in_))])
    else:
        inputs = columns(list(estimator.feature_names_in_))
    return ModelSignature(inputs, columns(estimator.label_names_))
