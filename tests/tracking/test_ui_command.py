"""`mldf ui` as a real process."""

import os
import shutil
import signal
import subprocess

import psutil
import pytest
import requests

from mldf.tracking.sync import sync
from tests.servers import MLDF, free_port, serving, stop
from tests.study.samples import wait_until
from tests.tracking.studies import ids, put_report, put_study


@pytest.fixture(scope="module")
def ui(tmp_path_factory, empty_store):
    """The UI of a project that was logged and then moved: its process, address and report run."""
    old = tmp_path_factory.mktemp("old")
    shutil.copy(empty_store, old)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(old)
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        put_report(put_study(old / "moved", methods=[]), page="still here")
        sync("moved")
        report = ids("moved")["report"]
    new = old.rename(old.with_name("it's new"))
    port = free_port()
    with serving([*MLDF, "ui", "--port", str(port)], new, port) as process:
        yield process, f"http://127.0.0.1:{port}", report
    assert not old.exists()


def test_the_ui_is_light_private_and_quiet(ui):
    process, address, _ = ui
    assert "<html" in requests.get(address, timeout=60).text
    assert address in process.stdout.readline()
    assert process.stdout.readline().startswith(f"  moved: {address}/#/experiments/1/runs")
    (launcher,) = process.children()
    (server,) = launcher.children(recursive=True)
    assert {c.laddr.ip for c in server.net_connections() if c.status == "LISTEN"} == {"127.0.0.1"}
    assert server.environ()["MLFLOW_DISABLE_TELEMETRY"] == "true"
    assert server.environ()["MLFLOW_MODEL_CATALOG_URI"] == ""


def test_the_ui_shows_the_artifacts_of_a_moved_project(ui):
    _, address, report = ui
    query = {"run_uuid": report, "path": "index.html"}
    assert requests.get(f"{address}/get-artifact", query, timeout=60).text == "still here"


def test_ctrl_c_while_the_server_starts_leaves_no_traceback_and_no_process(project):
    command = [*MLDF, "ui", "--port", str(free_port())]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with psutil.Popen(command, start_new_session=True, **pipes) as process:
        try:
            wait_until(lambda: len(process.children(recursive=True)) > 1, 240)
            family = process.children(recursive=True)
            os.killpg(process.pid, signal.SIGINT)  # as a terminal does
            output, _ = process.communicate(timeout=240)
        finally:
            stop(process)
    assert "Traceback" not in output and process.returncode == 0
    assert not psutil.wait_procs(family, timeout=60)[1]
