import shutil

import pytest

from tests.tracking.studies import put_study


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
