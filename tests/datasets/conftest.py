from dataclasses import replace

import pytest

from mldf.datasets.catalogue import REMOTE_FILES


@pytest.fixture(autouse=True)
def no_real_addresses(monkeypatch):
    """A file that a mirror lacks must not be fetched. Without a scheme, no socket is opened."""
    for key, remote in REMOTE_FILES.items():
        monkeypatch.setitem(REMOTE_FILES, key, replace(remote, url="no-address"))
