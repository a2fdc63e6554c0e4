from pathlib import Path

import pytest

from mldf import load_model
from tests.cli.shell import BIRDS, facts, mldf, refusal
from tests.storage.examples import kept_files


def test_it_says_what_a_model_expects_how_it_was_fitted_and_how_it_scored():
    Path("ponds.mldf").rename("any name")
    model, found = load_model("any name"), facts("info", "any name")
    assert found["columns"] == {"depth": "numbers", "soil": "categories", "flow": "numbers"}
    assert found["categories"] == {"soil": ["clay", "peat", "sand"]}
    assert (found["identifiers"], found["label_names"]) == (["id"], BIRDS)
    assert (found["method"], found["file"], found["rows"]) == ("mldf-plus", "ponds.csv", 120)
    assert (found["options"], found["parameters"]) == ({"labels": 3}, model.get_params())
    assert found["history"] == model.history_
    assert [row["recall"] for row in found["expected"]["per_label"]] == [*model.expected_["recall"]]
    shown = mldf("info", "any name").stdout
    for words in ("120 rows of ponds.csv", "'clay', 'peat', 'sand'", "kept", "Expect precision"):
        assert words in shown


@pytest.mark.parametrize("file", kept_files(), ids=lambda file: f"{file.parent.name}-{file.stem}")
def test_it_describes_any_saved_model(file):
    name = type(load_model(file)).__name__
    assert facts("info", file)["estimator"] == name and name in mldf("info", file).stdout


def test_a_damaged_model_is_refused_as_a_model():
    Path("cut.mldf").write_bytes(Path("ponds.mldf").read_bytes()[:-50])
    assert "the model file is cut off" in refusal("info", "cut.mldf")
