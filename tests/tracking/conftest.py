import shutil

import pytest

from mldf import tracking
from tests.tracking.studies import put_study


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    """Made once, since MLflow's migrations take seconds."""
    file = tmp_path_factory.mktemp("empty") / "mlflow.db"
    tracking.prepare(tracking.Location(f"sqlite:///{file}", file))
    return file


@pytest.fixture
def project(tmp_path, monkeypatch, empty_store):
    """The working folder, with an empty store."""
    project = tmp_path / "project"
    project.mkdir()
    shutil.copy(empty_store, project)
    monkeypatch.chdir(project)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    return project


@pytest.fixture
def folder(project):
    """A finished study of two methods and two splits."""
    return put_study(project / "reports" / "demo")
