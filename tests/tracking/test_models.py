"""`log_models`: from a study's jobs to a model that answers over HTTP."""

import os
import shutil
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil
import pytest
import requests
from mlflow import MlflowClient

from mldf import MLDFClassifier, load_model
from mldf.study import store
from mldf.study.splits import split_rows
from mldf.tracking.sync import sync
from tests.study.running import agenda_of, run_study
from tests.study.samples import ponds, prior, write_ponds
from tests.tracking.studies import client, in_another_process, runs_by_name

FEATURES, LABELS = ["depth", "flow", "shade", "reeds"], ["heron", "teal", "rail"]
CASCADE = {"name": "my cascade", "method": "mldf", "params": {"max_layers": 2, "n_folds": 2}}
SETTINGS = {"methods": [CASCADE, prior("prior")], "repeats": 2, "log_models": True}
FOLDER = Path("reports/s")
FILE = store.model_path(FOLDER, "ponds", "my cascade")
ROWS = pd.DataFrame(ponds()[0], columns=FEATURES)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setattr(sys, "path", sys.path.copy())
        write_ponds("ponds.csv")
        run_study(**SETTINGS)
    return folder


@pytest.fixture
def study(project, finished, monkeypatch):
    shutil.copytree(finished, project, dirs_exist_ok=True)
    monkeypatch.setattr(sys, "path", sys.path.copy())


def logged():
    return client().search_logged_models([client().get_experiment_by_name("s").experiment_id])


def opened(model):
    from mlflow import pyfunc

    return pyfunc.load_model(model.artifact_location)


def due(**changes):
    agenda = agenda_of(**SETTINGS | changes)
    return {(o.method, o.split) for path, o in agenda.orders.items() if path in agenda.due}


def test_the_kept_model_is_the_one_that_was_scored(study):
    found = store.load_study(FOLDER)
    assert list(FOLDER.rglob("*.mldf")) == [FILE]
    reasons = [bool(result.model_reason) for result in found.comparison]
    assert reasons == [False, False, True, False]
    model, (_, test) = load_model(FILE), split_rows(found.plan.protocol, 0, len(ROWS), None)
    assert type(model) is MLDFClassifier and model.label_names_ == LABELS
    score = model._measure().score(ponds()[1][test], model.predict_proba(ROWS.iloc[test]))
    assert score == pytest.approx(found.comparison[0].scores[model.measure], abs=1e-12)


def test_nothing_is_kept_by_default_and_only_split_0_is_redone_on_request(project, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    write_ponds("ponds.csv")
    run_study(methods=[CASCADE], repeats=2)
    sync(FOLDER)
    assert not (FOLDER / "models").exists() and not logged()
    assert due(methods=[CASCADE]) == {("my cascade", 0)}


def test_a_lost_or_damaged_file_is_due_again_and_not_logged(study):
    assert due() == due(retry_failed=True) == set()
    for damage in (lambda: FILE.write_bytes(FILE.read_bytes()[:-1]), FILE.unlink):
        damage()
        assert due() == {("my cascade", 0)} and due(log_models=False) == set()
        sync(FOLDER)
        assert not logged()


@pytest.mark.filterwarnings("error:.*input example")
def test_a_model_is_logged_once_offline_with_a_signature(study, monkeypatch):
    def refuse(*arguments):
        pytest.fail("logging opened a connection")

    monkeypatch.setattr(socket.socket, "connect", refuse)
    sync(FOLDER)
    (model,) = logged()
    runs = runs_by_name("s")
    assert (model.name, model.status) == ("ponds-my_cascade", "READY")
    assert model.source_run_id == runs["ponds / my cascade / split 0"].info.run_id
    assert "cannot hold" in runs["ponds / prior / split 0"].data.tags["model_reason"]
    scorer = opened(model)
    assert scorer.metadata.get_input_schema().input_names() == FEATURES
    assert scorer.metadata.get_output_schema().input_names() == LABELS
    expected = pd.DataFrame(load_model(FILE).predict_proba(ROWS), columns=LABELS)
    pd.testing.assert_frame_equal(scorer.predict(ROWS[FEATURES[::-1]]), expected, check_exact=True)
    files = {path.name for path in Path("mlruns").rglob("*") if path.is_file()}
    assert files == {"MLmodel", "model.mldf", "conda.yaml", "python_env.yaml", "requirements.txt"}
    sync(FOLDER)
    assert [each.model_id for each in logged()] == [model.model_id]


def test_a_wide_model_takes_a_matrix(study, monkeypatch):
    monkeypatch.setattr("mldf.study.models._MOST_NAMED_FEATURES", 3)
    FILE.unlink()
    run_study(**SETTINGS)
    sync(FOLDER)
    scorer = opened(logged()[0])
    assert scorer.metadata.get_input_schema().inputs[0].shape == (-1, 4)
    assert list(scorer.predict(ROWS.to_numpy())) == LABELS


def test_the_store_follows_faults_moves_and_changes(study, project, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(MlflowClient, "finalize_logged_model", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            sync(FOLDER)
    in_another_process(sync, FOLDER)
    (first,) = logged()
    assert first.status == "READY"

    monkeypatch.chdir(project.rename(project.with_name("moved")))
    sync(FOLDER)
    (moved,) = logged()
    assert moved.model_id == first.model_id and not project.exists()
    assert list(opened(moved).predict(ROWS)) == LABELS

    shutil.rmtree("mlruns")
    sync(FOLDER)
    (again,) = logged()
    assert list(opened(again).predict(ROWS)) == LABELS

    client().delete_run(again.source_run_id)
    sync(FOLDER)
    split = runs_by_name("s")["ponds / my cascade / split 0"]
    assert [model.source_run_id for model in logged()] == [split.info.run_id]

    mine = client().create_logged_model(first.experiment_id, "mine", split.info.run_id)
    run_study(**SETTINGS | {"log_models": False})
    sync(FOLDER)
    assert [model.model_id for model in logged()] == [mine.model_id]


def test_mlflow_models_serve(study):
    sync(FOLDER)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "mlflow", "models", "serve", "--env-manager", "local"]
    command += ["-m", f"models:/{logged()[0].model_id}", "--host", "127.0.0.1", "--port", str(port)]
    settings = {
        "MLFLOW_TRACKING_URI": "sqlite:///mlflow.db",
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",  # for uvicorn
    }
    server = psutil.Popen(command, env=os.environ | settings)
    try:
        deadline, address = time.monotonic() + 240, f"http://127.0.0.1:{port}"
        while not is_up(address):
            assert server.poll() is None and time.monotonic() < deadline
            time.sleep(0.2)

        def ask(*records):
            body = {"dataframe_records": records}
            return requests.post(f"{address}/invocations", json=body, timeout=120)

        row = {"reeds": 1, "depth": 0.9, "flow": None, "shade": 0.2}
        expected = load_model(FILE).predict_proba(pd.DataFrame([row], dtype=float))[0]
        (scores,) = ask(row).json()["predictions"]
        assert scores == pytest.approx(dict(zip(LABELS, expected, strict=True)), abs=1e-12)
        refusal = ask({"depth": 0.9, "flow": 0.1, "shade": 0.2})
        assert refusal.status_code == 400 and "reeds" in refusal.text
    finally:
        family = [server, *server.children(recursive=True)]
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        psutil.wait_procs(family, timeout=5)


def is_up(address):
    with suppress(requests.ConnectionError):
        return requests.get(f"{address}/ping", timeout=60).ok
