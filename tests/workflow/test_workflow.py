"""Snakemake itself, on a tiny study. A run takes seconds, so each one is asked several things."""

import csv
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from mldf.study.store import load_study, result_path
from tests.study.samples import prior, wait_until, write_ponds
from tests.workflow.running import job_counts, run, start

ODD = "=a_b & <c>/{d} $(e) 'f'"
STUDY = {
    "study": "R&D 1",
    "repeats": 1,
    "datasets": [{"name": "my ponds", "path": "my {ponds}.csv", "labels": 3}],
    "methods": [prior(ODD), prior("broken", fault="raise")],
    "ablations": {"feature_reuse": ["my ponds"]},
}
REPORT = Path("reports/R&D 1")
# MLflow takes seconds to make a store, so runs that are not about it get one that cannot be used.
NO_STORE = {"MLFLOW_TRACKING_URI": "sqlite:///study.json/mlflow.db"}


def set_up(folder, **changes):
    write_ponds(folder / "my {ponds}.csv")
    (folder / "study.json").write_text(json.dumps(STUDY | changes))
    return folder


def logged_runs(folder):
    with closing(sqlite3.connect(f"file:{folder}/mlflow.db?mode=ro", uri=True)) as store:
        return sorted(store.execute("SELECT name FROM runs WHERE lifecycle_stage = 'active'"))


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = set_up(tmp_path_factory.mktemp("a study"))
    return folder, run(folder)


@pytest.fixture
def copy(finished, tmp_path):
    """The finished study somewhere else, without Snakemake's records or MLflow's."""
    ignored = shutil.ignore_patterns(".snakemake", "mlflow.db*", "mlruns")
    return shutil.copytree(finished[0], tmp_path / "copy", ignore=ignored)


def test_the_report_is_made_although_a_method_failed(finished):
    folder, output = finished
    with (folder / REPORT / "results.csv").open(newline="") as file:
        scored = [row for row in csv.DictReader(file) if row["value"]]
    assert len(scored) == 6
    assert all(row["method"].endswith(ODD) for row in scored)
    assert "no &lt;herons&gt; today" in (folder / REPORT / "index.html").read_text()
    assert "broken on my ponds: RuntimeError" in output


def test_feature_reuse_runs_variants_that_the_comparison_omits(finished):
    (result,) = load_study(finished[0] / REPORT).ablations["feature_reuse"]
    assert list(result.variants) == ["mldf", "mldf-mean", "mldf-no-reuse"]


def test_a_second_run_does_nothing_but_refill_mlflow(finished, copy):
    assert "Nothing to be done" in run(copy)
    assert logged_runs(copy) == logged_runs(finished[0])
    assert len(logged_runs(copy)) >= 6  # a parent and a child for each method and the ablation


def test_a_dry_run_lists_the_new_jobs_and_writes_nothing(copy):
    def files():
        return {p: p.stat().st_mtime_ns for p in copy.rglob("*") if ".snakemake" not in p.parts}

    before = files()
    output = run(copy, "--dry-run", "--config", "repeats=2", "retry_failed=true")
    jobs = {"plan": 1, "compile": 1, "fit": 5 + 1, "feature_reuse": 1, "report": 1, "all": 1}
    assert job_counts(output) == jobs
    assert files() == before


def test_a_changed_method_reruns_alone_and_survives_a_kill_and_a_broken_store(copy):
    set_up(copy, methods=[prior(ODD), prior("broken", fault="wait")], ablations={})
    kept = result_path(copy / REPORT, "my ponds", ODD, 0)
    before = kept.read_bytes()
    with start(copy, **NO_STORE) as process:
        wait_until(lambda: list(copy.glob("waiting-*")) or process.poll() is not None)
        assert "another run is at work" in run(copy, status=1, **NO_STORE)
    assert [result.method for result in load_study(copy / REPORT).comparison] == [ODD]
    assert not (copy / REPORT / "index.html").exists()

    (copy / "go").touch()
    output = run(copy, **NO_STORE)
    assert job_counts(output)["fit"] == 1
    assert "Warning: MLflow is not up to date" in output
    assert [result.status for result in load_study(copy / REPORT).comparison] == ["ok", "ok"]
    assert kept.read_bytes() == before
    assert (copy / REPORT / "index.html").exists()


def test_snakemakes_own_report(finished, tmp_path):
    run(finished[0], "--report", str(tmp_path / "report.html"))
    assert "results.csv" in (tmp_path / "report.html").read_text()


def test_a_mistake_in_the_config_is_one_line(tmp_path):
    output = run(set_up(tmp_path, methods=["mdlf"]), status=1)
    assert output.splitlines()[-1].startswith("Error in the study: unknown method 'mdlf'")
    assert "Traceback" not in output
    assert not (tmp_path / "reports").exists()


def test_the_cause_of_an_unusable_dataset_comes_last(tmp_path):
    set_up(tmp_path, protocol={"kind": "given"}, methods=[prior("p")], ablations={})
    output = run(tmp_path, "--quiet", "rules", status=1, **NO_STORE)
    assert "Error: dataset 'my ponds': it has no train and test parts" in output[-1000:]
