"""Serving a packaged model where mldf is not installed."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import requests

from tests.servers import OFFLINE, free_port, serving


@contextmanager
def served(package, folder):
    """Post to `mlflow models serve`, in a Python that has our libraries but not mldf."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    (libraries,) = folder.glob("lib/*/site-packages")
    for place in (Path(each) for each in sys.path if each.endswith("site-packages")):
        for entry in place.iterdir():
            if "mldf" not in entry.name and entry.suffix != ".pth":
                (libraries / entry.name).exists() or (libraries / entry.name).symlink_to(entry)
    python = folder / "bin" / "python"
    absent = subprocess.run([python, "-I", "-c", "import mldf"], capture_output=True, text=True)
    assert "No module named 'mldf'" in absent.stderr
    (folder / "bin" / "uvicorn").write_text(f'#!/bin/sh\nexec "{python}" -m uvicorn "$@"\n')
    (folder / "bin" / "uvicorn").chmod(0o755)

    port = free_port()
    command = [python, "-m", "mlflow", "models", "serve", "--env-manager", "local", "-m", package]
    command += ["--host", "127.0.0.1", "--port", str(port)]
    with serving(
        command, folder, port, PATH=f"{folder}/bin:/usr/bin:/bin", PYTHONPATH="", **OFFLINE
    ):
        yield lambda **body: requests.post(
            f"http://127.0.0.1:{port}/invocations", timeout=240, **body
        )
