"""`mldf ui` as a real process, which also serves as the tracking server that goes down."""

import shutil
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import requests

from mldf.tracking.store import TrackingError
from mldf.tracking.sync import sync
from tests.servers import MLDF, free_port, serving
from tests.tracking.studies import assert_mirrors, ids, put_report, put_study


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


@contextmanager
def front(upstream, answer):
    """A proxy. `answer(path)` gives "pass", "lose" (the reply, once the work is done) or a code."""

    class Handler(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            code, content = answer(self.path), b"unavailable"
            if code in ("pass", "lose"):
                headers = {"Content-Type": "application/json"}
                reply = requests.request(
                    self.command, upstream + self.path, data=body, headers=headers, timeout=60
                )
                if code == "lose":
                    return
                code, content = reply.status_code, reply.content
            self.send_response(code)
            self.send_header("Retry-After", "600")
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = relay

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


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


@pytest.mark.parametrize("fault", ["lose", 503])
def test_a_server_that_goes_down_is_caught_up_later(ui, tmp_path, monkeypatch, fault):
    folder = put_study(tmp_path / f"study-{fault}", methods=["mldf"])
    put_report(folder)
    paths = []

    def answer(path):
        """Down from the third run on."""
        paths.append(path)
        return fault if sum("runs/create" in path for path in paths) >= 3 else "pass"

    with front(ui[1], answer) as address:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        with pytest.raises(TrackingError, match="mldf track"):
            sync(folder)
    assert sum("runs/create" in path for path in paths) <= 4  # at most one retry

    monkeypatch.setenv("MLFLOW_TRACKING_URI", ui[1])
    assert sync(folder).written == 2
    assert_mirrors(folder)
    assert [sync(folder).written for _ in range(2)] == [0, 0]


@pytest.mark.parametrize("listens, reason", [(False, "refused"), (True, "timed out")])
def test_a_dead_or_silent_server_is_one_clear_line(tmp_path, monkeypatch, listens, reason):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "1")
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        if listens:
            dead.listen()
        address = f"127.0.0.1:{dead.getsockname()[1]}"
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://me:secret@{address}")
        with pytest.raises(TrackingError, match=f"{address}: .*{reason}") as raised:
            sync(put_study(tmp_path / "demo"))
    assert "secret" not in str(raised.value)
    assert "\n" not in str(raised.value)
