import sys

import pytest

from tests.study.samples import write_ponds


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A working folder that holds ponds.csv."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    write_ponds(tmp_path / "ponds.csv")
    yield tmp_path
    # Or another test's module of the same name would be taken for this one's.
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]
