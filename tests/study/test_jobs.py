import json
import os
import signal
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import numpy as np
import psutil
import pytest
from scipy import sparse

from mldf.inspection.evaluation import evaluate
from mldf.measures import MEASURES
from mldf.study import steps, store
from mldf.study.arrays import Arrays, read_arrays, write_arrays
from tests.study.running import agenda_of, run_study
from tests.study.samples import ponds, prior, wait_until

pytestmark = pytest.mark.usefixtures("folder")
ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}


def test_a_result_holds_the_scores_of_its_split():
    result = run_study(methods=[prior("p")], repeats=2).comparison[1]
    _, Y = ponds()
    train, test = np.split(np.random.RandomState(1).permutation(40), 2)
    assert result.scores == evaluate(Y[test], np.tile(Y[train].mean(axis=0), (20, 1)))
    assert (result.status, result.seed, result.n_train, result.n_test) == ("ok", 1, 20, 20)
    assert result.peak_memory_mb > 10
    assert result.provenance["python"] in sys.version


@pytest.mark.parametrize(
    ("fault", "status", "reason"),
    [
        ("raise", "failed", "RuntimeError: no <herons> today"),
        ("kill", "failed", "killed by signal 9"),
        ("exit", "failed", "exit code 3"),
        ("wait", "timeout", "time limit of 2 s"),
    ],
)
def test_a_fault_of_the_method_is_a_result(fault, status, reason):
    (result,) = run_study(methods=[prior("p", fault=fault)], time_limit=2).comparison
    assert (result.status, result.scores) == (status, {})
    assert reason in result.reason


def test_a_full_disk_within_a_fit_is_no_result():
    with pytest.raises(OSError, match="No space left"):
        run_study(methods=[prior("p", fault="full")])
    assert store.load_study("reports/s").comparison == []


def job_command(**settings):
    run_study(methods=[prior("to prepare the data")])
    (order,) = agenda_of(**settings).orders.values()
    return ["-m", "mldf.study.job", json.dumps(asdict(order)), "1"], Path(order.output)


@pytest.mark.parametrize("child_first", [False, True])
def test_an_interrupted_job_leaves_no_result_and_no_process(child_first):
    command, output = job_command(methods=[prior("p", fault="wait")])
    with subprocess.Popen([sys.executable, *command], env=ENVIRONMENT) as process:
        (marker,) = wait_until(lambda: list(Path().glob("waiting-*")))
        child = psutil.Process(int(marker.name.partition("-")[2]))
        if child_first:
            child.send_signal(signal.SIGTERM)
        process.kill()

    def has_ended():
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(has_ended, seconds=30)
    assert not output.exists()


def test_a_job_imports_nothing_heavy():
    command, output = job_command(methods=["rf-pct"])
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *command], capture_output=True, text=True, check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert store.read_result(output).status == "ok"
    assert "numba" in imported
    assert not imported & {"jsonschema", "matplotlib", "mlflow", "requests", "snakemake"}


def test_the_ablations_that_fit_record_their_fields():
    ablations = {"layer_overrun": ["ponds"], "label_removal": ["ponds"]}
    study = run_study(methods=[prior("p")], ablations=ablations)
    (overrun,), (removal,) = study.ablations.values()
    assert overrun.curves.keys() >= overrun.reference.keys() == MEASURES.keys()
    assert sorted(removal.removal.labels) == ["heron", "rail", "teal"]


def test_feature_reuse_fails_with_the_variant_that_failed():
    run_study(methods=[prior("a"), prior("b", fault="raise")])
    steps.gather([store.result_path("reports/s", "ponds", name, 0) for name in "ab"], "f", "r.json")
    result = store.read_result("r.json")
    assert (result.status, list(result.variants)) == ("failed", ["a"])
    assert result.reason.startswith("b: RuntimeError")


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize(("n_train", "shape"), [(None, None), (30, (2, 2))])
def test_arrays_come_back_as_they_were(form, n_train, shape):
    X, Y = ponds()
    write_arrays(Path("a.npz"), Arrays(form(X), Y, ["é", "b", "c"], n_train, shape, "sum"))
    back = read_arrays(Path("a.npz"))
    assert type(back.X) is type(form(X))
    assert abs(back.X - form(X)).max() == 0
    assert np.array_equal(back.Y, Y)
    assert (back.label_names, back.n_train, back.input_shape) == (["é", "b", "c"], n_train, shape)
