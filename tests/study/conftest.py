import sys

import pytest

from tests.study.samples import write_ponds


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A working folder that holds ponds.csv."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    write_ponds(tmp_path / "ponds.csv")
    return tmp_path
