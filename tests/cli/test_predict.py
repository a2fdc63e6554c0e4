import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mldf import PCTForestClassifier, load_dataset, load_model
from mldf.cli import predictions as prediction_table
from mldf.cli.prediction_file import write_predictions
from mldf.datasets import new_rows
from tests.cli.shell import BIRDS, QUICK, mldf, ponds, predictions, refusal, with_tags


def cells(path, delimiter=","):
    with Path(path).open(encoding="utf-8", newline="") as stream:
        return list(csv.reader(stream, delimiter=delimiter))


def test_it_writes_what_the_model_predicts(monkeypatch):
    monkeypatch.setattr(prediction_table, "_BATCH_ROWS", 16)
    model, test = load_model("ponds.mldf"), ponds(40, seed=1)
    decided, scores, both = (
        predictions("ponds.mldf", "test.csv", *flag) for flag in ([], ["--scores"], ["--both"])
    )
    assert list(decided) == list(scores) == ["id", *BIRDS]
    assert list(both) == ["id", *BIRDS, "heron score", "coot score", "teal score"]
    assert list(decided["id"]) == list(test["id"])
    assert np.array_equal(decided[BIRDS], model.predict(test))
    assert np.array_equal(scores[BIRDS], model.predict_proba(test))
    assert np.array_equal(both.iloc[:, 1:], np.hstack([decided[BIRDS], scores[BIRDS]]))
    assert (decided[BIRDS] == test[BIRDS]).mean(axis=None) > 0.8


def test_each_piece_is_written_before_the_next_is_read(monkeypatch):
    whole = mldf("predict", "ponds.mldf", "test.csv", "--both").stdout
    monkeypatch.setattr(new_rows, "PIECE_ROWS", 16)
    assert mldf("predict", "ponds.mldf", "test.csv", "--both").stdout == whole

    with Path("test.csv").open("a") as stream:
        stream.write("040,deep,clay,1,0,0,0\n")
    stopped = mldf("predict", "ponds.mldf", "test.csv", "--both", status=1)
    assert stopped.stdout.splitlines() == whole.splitlines()[:33] and "row 41" in stopped.stderr
    assert "row 41" in refusal("predict", "ponds.mldf", "test.csv", "-o", "out.csv")


def test_a_file_holds_what_standard_output_does():
    shown = mldf("predict", "ponds.mldf", "test.csv").stdout
    Path("link.csv").symlink_to("out.csv")
    for name in ("link.csv", "out.tsv"):
        assert mldf("predict", "ponds.mldf", "test.csv", "-o", name).stdout == ""
    assert Path("out.csv").read_text() == shown
    assert cells("out.tsv", "\t") == cells("out.csv")


@pytest.mark.parametrize(
    "write",
    [
        lambda rows: rows.drop(columns=BIRDS).to_csv("new", index=False),
        lambda rows: rows.assign(heron="?", coot=None).to_csv("new", index=False),
        lambda rows: rows.iloc[:, ::-1].assign(notes="a b c").to_csv("new", index=False),
        lambda rows: rows.to_csv("new", index=False, sep=";", decimal=","),
        lambda rows: rows.to_csv("new", index=False, header=False),
        lambda rows: rows.drop(columns=BIRDS).to_csv("new", index=False, header=False),
        lambda rows: rows.to_parquet("new"),
    ],
)
@pytest.mark.parametrize("n_rows", [1, 40])
def test_new_rows_in_another_form_get_the_same_scores(write, n_rows):
    write(ponds(40, seed=1).head(n_rows))
    expected = predictions("ponds.mldf", "test.csv", "--scores").head(n_rows)
    assert predictions("ponds.mldf", "new", "--scores").equals(expected)


def test_options_for_reading_are_remembered_and_can_be_replaced():
    rows = with_tags(ponds(40, seed=1)).rename(columns={"id": "étang"}).assign(notes="a b c")
    rows.to_csv("old.csv", index=False, encoding="cp1252")
    options = ("--tags", "birds", "--id", "étang", "--drop", "notes", "--encoding", "cp1252")
    mldf("fit", "old.csv", *options, *QUICK, "-o", "m.mldf")
    done = mldf("predict", "m.mldf", "old.csv")
    assert done.stdout.startswith("étang,") and "--encoding cp1252" in done.stderr

    rows.drop(columns=["birds", "notes"]).to_csv("new.csv", index=False)
    again = mldf("predict", "m.mldf", "new.csv", "--encoding", "utf-8")
    assert (again.stdout, again.stderr) == (done.stdout, "")
    rows[["depth", "soil", "flow"]].to_csv("bare.csv", index=False)
    assert set(predictions("m.mldf", "bare.csv")) == set(BIRDS)
    assert predictions("m.mldf", "old.csv", "--id", "notes").columns[0] == "notes"


def test_an_unseen_category_is_predicted_and_reported():
    Path("new.csv").write_text("depth,soil,flow\n1,chalk,2\n1,,2\n1,Clay,2\n")
    done = mldf("predict", "ponds.mldf", "new.csv", "--scores")
    _, unseen, missing, _ = done.stdout.splitlines()
    assert unseen == missing and "'soil': 'chalk' not seen" in done.stderr


def test_formulas_stay_text_and_other_identifiers_stay_as_they_are():
    plain = ["-5", "007", "+1.5e3", "12345678901234567890", "a-b", "-", "NA", 'a "b", c', "x;=1"]
    formulas = ["=1+1", "+A1", "-2+3", "@SUM(A1)"]
    rows = ponds(13, seed=1).assign(id=plain + formulas).rename(columns={"teal": "=teal"})
    rows.to_csv("odd.csv", index=False)
    mldf("fit", "odd.csv", "--labels", 3, *QUICK, "-o", "m.mldf")
    assert "5 cells" in mldf("predict", "m.mldf", "odd.csv", "-o", "out.csv").stderr
    header, *written = cells("out.csv")
    assert header == ["id", "heron", "coot", "'=teal"]
    assert [row[0] for row in written] == plain + [f"'{text}" for text in formulas]
    mldf("predict", "m.mldf", "odd.csv", "--verbatim", "-o", "out.csv")
    assert [row[0] for row in cells("out.csv")] == ["id", *plain, *formulas]


@given(st.lists(st.text("=+-@'\" ,;\t\r\n1aé", max_size=4), min_size=1, max_size=5), st.booleans())
def test_any_text_comes_back_as_one_cell(tmp_path_factory, texts, verbatim):
    path = tmp_path_factory.mktemp("out") / "out.csv"
    pieces = [pd.DataFrame({"id": part, "label": 1}) for part in (texts[:2], texts[2:]) if part]
    write_predictions(pieces, path, ",", verbatim=verbatim)
    for text, (cell, label) in zip(texts, cells(path)[1:], strict=True):
        assert label == "1" and cell in ([text] if verbatim else [text, f"'{text}"])
        if not verbatim and len(cell.strip()) > 1 and cell.strip()[0] in "=+-@":
            float(cell)


def test_classes():
    mldf("fit", "ponds.csv", "--target", "soil", *QUICK, "-o", "m.mldf")
    test = ponds(40, seed=1)
    test.drop(columns="soil").to_csv("new.csv", index=False)
    both = predictions("m.mldf", "new.csv", "--both")
    assert list(both) == ["id", "soil", "clay score", "peat score", "sand score"]
    assert list(both["soil"] + " score") == list(both.iloc[:, 2:].idxmax(axis=1))
    assert ((both["soil"] == "peat") == (test["soil"] == "peat")).all()


def test_a_model_fitted_in_python_on_arrays():
    data = load_dataset("digit-traits")
    model = PCTForestClassifier(5, random_state=0).fit(data.X[:100], data.Y[:100])
    model.save("m.mldf")
    pd.DataFrame(data.X[:9], columns=data.feature_names).to_csv("new.csv", index=False)
    assert np.array_equal(predictions("m.mldf", "digit-traits"), model.predict(data.X))
    assert np.array_equal(predictions("m.mldf", "new.csv"), model.predict(data.X[:9]))
    assert "192 features" in refusal("predict", "m.mldf", "digit-sets")


def test_sparse_rows_that_lack_the_last_features_and_their_labels():
    Path("train.svm").write_text("0 1:1\n1 2:1 9:1\n" * 10)
    Path("new.svm").write_text(" 2:1 9:1\n 1:1\n")
    mldf("fit", "train.svm", *QUICK, "-o", "m.mldf")
    assert mldf("predict", "m.mldf", "new.svm").stdout == "0,1\n0,1\n1,0\n"


@pytest.mark.parametrize(
    "arguments, words",
    [
        (["ponds.mldf", "short.csv", "-o", "out.csv"], "short.csv: the model's column 'flow'"),
        (["ponds.mldf", "word.csv", "-o", "out.csv"], "word.csv: row 2 (line 3), column 'flow'"),
        (["ponds.mldf", "digit-sets"], "digit-sets: the model's columns"),
        (["ponds.mldf", "test.csv", "-o", "test.csv"], "overwrite the input test.csv"),
        (["ponds.mldf", "test.csv", "-o", "./ponds.mldf"], "overwrite the input ponds.mldf"),
        (["ponds.mldf", "test.csv", "-o", "out.xlsx"], "not as .xlsx"),
        (["ponds.mldf", "test.csv", "--target", "soil"], "--target does not suit"),
        (["ponds.mldf", "test.csv", "--id", "heron"], "named 'heron'"),
        (["test.csv", "ponds.mldf"], "test.csv"),
        (["cut.mldf", "test.csv"], "cut.mldf"),
        (["absent.mldf", "test.csv"], "absent.mldf"),
    ],
)
def test_bad_input_gets_one_line(arguments, words):
    Path("short.csv").write_text("depth,soil\n1,clay\n")
    Path("word.csv").write_text("depth,soil,flow\n1,clay,2\n1,clay,fast\n")
    Path("cut.mldf").write_bytes(Path("ponds.mldf").read_bytes()[:-50])
    assert words in refusal("predict", *arguments)
