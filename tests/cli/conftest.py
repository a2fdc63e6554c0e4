import shutil

import pytest

from tests.cli.shell import mldf, ponds


@pytest.fixture(scope="session")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fitted")
    ponds(120, seed=0).to_csv(folder / "ponds.csv", index=False)
    ponds(40, seed=1).to_csv(folder / "test.csv", index=False)
    mldf("fit", folder / "ponds.csv", "--labels", 3, "-j", 1, "-o", folder / "ponds.mldf")
    return folder


@pytest.fixture(autouse=True)
def folder(fitted, tmp_path, monkeypatch):
    """Each test starts in a folder with ponds.csv, its model ponds.mldf, and test.csv."""
    shutil.copytree(fitted, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path
