"""What is due after each kind of change."""

import os
import shutil
from pathlib import Path

import pytest

from mldf.study import steps, store
from tests.study.running import PONDS, agenda_of, run_study
from tests.study.samples import prior, write_ponds

LAKES = {"name": "lakes", "path": "lakes.csv", "labels": 3}
SETTINGS = {"datasets": [PONDS, LAKES], "methods": [prior("a"), prior("b")]}


@pytest.fixture
def finished(folder):
    write_ponds("lakes.csv", seed=1)
    run_study(**SETTINGS)


def due_fits(**changes):
    agenda = agenda_of(**SETTINGS | changes)
    orders = (order for path, order in agenda.orders.items() if path in agenda.due)
    return {f"{order.dataset} {order.method} {order.split}" for order in orders}


def test_each_change_of_the_config_calls_for_just_its_jobs(finished):
    assert agenda_of(**SETTINGS).due == set()
    assert due_fits(datasets=[PONDS | {"repeats": 2}, LAKES]) == {"ponds a 1", "ponds b 1"}
    assert due_fits(datasets=[PONDS, LAKES | {"name": "new"}]) == {"new a 0", "new b 0"}
    assert due_fits(datasets=[PONDS | {"labels": 2}, LAKES]) == {"ponds a 0", "ponds b 0"}
    assert due_fits(methods=[prior("a"), prior("c")]) == {"ponds c 0", "lakes c 0"}
    assert due_fits(methods=[prior("a", random_state=1), prior("b")]) == {"ponds a 0", "lakes a 0"}
    assert len(due_fits(protocol={"kind": "holdout", "train_share": 0.6})) == 4
    assert due_fits(time_limit=5, retry_failed=True) == set()
    reordered = agenda_of(**SETTINGS | {"datasets": [LAKES, PONDS]})
    assert reordered.due == {store.plan_path("reports/s")}


def test_data_counts_by_content_wherever_and_whenever_it_was_saved(finished, folder):
    shutil.copytree(folder, folder / "copy", ignore=shutil.ignore_patterns("copy"))
    os.chdir(folder / "copy")
    Path("ponds.csv").touch()
    assert agenda_of(**SETTINGS).due == set()
    write_ponds("lakes.csv", seed=2)
    os.utime("lakes.csv", (0, 0))
    assert due_fits() == {"lakes a 0", "lakes b 0"}


def test_the_xml_beside_an_arff_file_counts(folder):
    settings = {"datasets": [{"name": "p", "path": "p.arff"}], "methods": ["ecc"]}
    Path("p.arff").touch()
    Path("p.xml").write_text("one")
    before = agenda_of(**settings).fingerprints
    Path("p.xml").write_text("two")
    assert agenda_of(**settings).fingerprints != before


def test_a_damaged_result_is_due_and_an_outdated_one_is_not_loaded(finished):
    path = store.result_path("reports/s", "ponds", "a", 0)
    path.write_text(path.read_text()[:50])
    assert due_fits() == {"ponds a 0"}
    changed = agenda_of(**SETTINGS | {"methods": [prior("b", random_state=1)]})
    steps.plan("reports/s", vars(changed.plan))
    assert store.load_study("reports/s").comparison == []


def test_failures_are_retried_on_request_or_with_more_time(folder):
    settings = {
        "datasets": [PONDS],
        "methods": [
            prior("a"),
            prior("slow", fault="wait") | {"time_limit": 0.1},
            prior("bad", fault="raise"),
        ],
    }
    run_study(**settings)
    assert due_fits(**settings) == set()
    assert due_fits(**settings, retry_failed=True) == {"ponds slow 0", "ponds bad 0"}
    settings["methods"][1]["time_limit"] = 0.2
    assert due_fits(**settings) == {"ponds slow 0"}


def test_feature_reuse_shares_the_comparisons_fits(folder):
    agenda = agenda_of(methods=["mldf"], ablations={"feature_reuse": ["ponds"]})
    assert [order.method for order in agenda.orders.values()] == [
        "mldf",
        "mldf-mean",
        "mldf-no-reuse",
    ]
    assert list(agenda.gathered.values()) == [list(agenda.orders)]
    assert agenda.plan.methods == ["mldf"]
