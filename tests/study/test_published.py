"""The published run agrees with the code and the manual."""

from pathlib import Path

import pandas as pd
import pytest

from mldf.datasets.catalogue import CATALOGUE
from mldf.study.memory import job_memory_mb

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
    rows = [line for line in verdicts if line.startswith("|")]
    assert len(rows) == 6
    assert "\n".join(rows) in (ROOT / page).read_text("utf-8")
