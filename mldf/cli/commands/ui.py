"""`mldf ui`."""

import os
import signal
import socket
import subprocess
import sys

import click

from mldf.core.errors import InputError
from mldf.tracking.view import view_path

_HOST = "127.0.0.1"


@click.command()
@click.option(
    "--port",
    type=click.IntRange(1, 65535),
    default=5000,
    show_default=True,
    help=f"The port on {_HOST}.",
)
def ui(port: int) -> None:
    """Serve the MLflow UI on loopback, until Ctrl-C.

    It shows the store in MLFLOW_TRACKING_URI, or else mlflow.db.
    """
    from mldf.tracking.store import Location

    location = Location.from_environment()
    if location.is_server:
        click.echo(f"MLFLOW_TRACKING_URI names a server, which has its own UI: {location}")
        return
    try:
        socket.create_server((_HOST, port)).close()
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise InputError(f"Cannot use port {port} ({reason}); choose another with --port") from None

    log_level = os.environ.get("MLFLOW_LOGGING_LEVEL", "WARNING")  # before tracking silences it
    from mldf.tracking.sync import prepare

    studies = prepare(location)
    command = [sys.executable, "-m", "mlflow", "server", "--host", _HOST, "--port", str(port)]
    command += ["--workers", "1", "--uvicorn-opts", "--no-access-log"]
    if location.artifact_root:
        command += ["--no-serve-artifacts", "--default-artifact-root", location.artifact_root]
    settings = {
        "MLFLOW_BACKEND_STORE_URI": location.uri,  # not an argument, since it may hold a password
        "MLFLOW_LOGGING_LEVEL": log_level,
        "MLFLOW_ENABLE_AI_GATEWAY": "false",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    address = f"http://{_HOST}:{port}"
    click.echo(f"Starting the MLflow UI for {location} at {address}")
    for study, experiment_id in studies.items():
        click.echo(f"  {study}: {address}/{view_path(experiment_id)}")
    if not studies:
        click.echo("  If a finished study is missing there, `mldf track` logs it.")
    sys.exit(_serve(command, os.environ | settings))


def _serve(command: list[str], environment: dict[str, str]) -> int:
    """Run the server until it fails or we are told to stop, and return the exit code."""
    # The server inherits this, since Ctrl-C during its slow imports would print tracebacks.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    server = subprocess.Popen(command, env=environment)
    stopped = []

    def stop(number: int, frame: object) -> None:
        stopped.append(number)
        server.terminate()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, stop)
    code = server.wait()
    return 0 if stopped else code
