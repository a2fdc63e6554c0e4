"""The `mldf` group, `mldf track`, and the refusals of `mldf ui`."""

import socket
import subprocess
import sys
from importlib.metadata import version

import pytest
from click.testing import CliRunner

from mldf.cli import commands, main
from tests.tracking.studies import assert_mirrors, client, put_study


def mldf(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def test_version():
    assert mldf("--version").stdout == f"mldf {version('mldf')}\n"


def test_help_lists_the_commands_without_loading_the_heavy_libraries():
    script = (
        "import sys; from mldf.cli import main; main(['--help'], standalone_mode=False);"
        "assert not {'mlflow', 'snakemake', 'matplotlib'} & set(sys.modules)"
    )
    shown = subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout
    assert b"  track " in shown and b"  ui " in shown


@pytest.mark.parametrize(
    "name, statement, line",
    [
        ("refuse", r"raise InputError('a.csv, row 2:\nno label')", "a.csv, row 2: no label"),
        ("miss", "open('no/such.csv')", "no/such.csv: No such file or directory"),
    ],
)
def test_a_new_module_is_a_command_whose_errors_are_one_line(
    tmp_path, monkeypatch, name, statement, line
):
    (tmp_path / f"{name}.py").write_text(
        "import click\nfrom mldf.core.errors import InputError\n"
        f"@click.command()\ndef {name}(): {statement}"
    )
    monkeypatch.setattr(commands, "__path__", [*commands.__path__, str(tmp_path)])
    done = mldf(name)
    assert (done.exit_code, done.stdout, done.stderr) == (1, "", f"Error: {line}\n")


def test_an_unknown_command():
    assert "No such command" in mldf("__init__").stderr


def test_track_logs_the_studies_named_or_else_all_that_it_can_read(project):
    assert "Nothing to log" in mldf("track").stdout
    bad, one, two = (
        put_study(project / "reports" / name, methods=["knn"], repeats=1)
        for name in ("bad", "one", "two")
    )
    (bad / "results/yeast/knn/0.json").write_text("{")
    (project / "reports/published").mkdir()

    assert "one: 2 runs" in mldf("track", "one").stdout
    assert client().get_experiment_by_name("two") is None
    assert "(0 written, 0 removed)" in mldf("track", "reports/one").stdout
    assert "No study 'three'" in mldf("track", "three").stderr
    done = mldf("track")
    assert done.exit_code == 1 and "0.json is damaged" in done.stderr
    assert_mirrors(one)
    assert_mirrors(two)


def test_ui_names_a_port_that_is_taken(project):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = mldf("ui", "--port", str(taken.getsockname()[1]))
    assert done.exit_code == 1 and "already in use" in done.stderr and "--port" in done.stderr


def test_ui_points_to_a_server_instead_of_starting_one(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}"
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        assert address in mldf("ui").stdout
