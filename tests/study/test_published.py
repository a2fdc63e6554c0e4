"""The published run agrees with the code and the manual."""

from pathlib import Path

import pandas as pd
import pytest

from benchmarks.packed import unpack
from benchmarks.publish import CONFIG
from mldf.datasets.catalogue import CATALOGUE
from mldf.study.config import load_config
from mldf.study.memory import job_memory_mb
from mldf.study.plan import StudyPlan
from mldf.study.store import load_study, plan_path, write_plan

ROOT = Path(__file__).parents[2]
PUBLISHED = ROOT / "reports/published"


def test_every_published_job_kept_to_the_memory_that_it_declares():
    peaks = pd.read_csv(PUBLISHED / "jobs.csv").groupby("dataset").peak_memory_mb.max()
    assert len(peaks) >= 5
    for name, peak in peaks.items():
        entry = CATALOGUE[name]
        assert peak + 250 < job_memory_mb(entry.rows, entry.features, entry.labels) < 3 * peak


@pytest.mark.parametrize("page", ["README.md", "docs/results.md"])
def test_the_manual_quotes_the_published_verdicts(page):
    verdicts = (PUBLISHED / "tables/verdicts.md").read_text("utf-8").splitlines()
    rows = [" ".join(line.split()) for line in verdicts if line.startswith("| ")]
    assert len(rows) > 1
    assert all(row in (ROOT / page).read_text("utf-8") for row in rows)


def test_the_packed_results_are_the_published_ones_and_fit_todays_code(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    unpack(PUBLISHED / "results.tar.xz", tmp_path)
    write_plan(plan_path(tmp_path), StudyPlan(load_config([CONFIG])).manifest)
    packed = {
        (result.dataset, result.method, measure, result.split): value
        for result in load_study(tmp_path).comparison
        for measure, value in result.scores.items()
    }
    listed = pd.read_csv(PUBLISHED / "results.csv", index_col=[0, 1, 2, 3]).value.to_dict()
    assert packed and packed == pytest.approx(listed)
