from pathlib import Path

import pytest

from tests.cli.shell import BIRDS, FORMS, facts, mldf, ponds, refusal


def test_it_counts_what_the_file_holds():
    table = ponds(120, seed=0)
    table.loc[:1, "soil"] = None
    table.to_csv("ponds.csv", index=False)
    assert facts("info", "ponds.csv", "--labels", 3) == {
        "rows": 120,
        "features": 3,
        "labels": 3,
        "multilabel": True,
        "encoded_features": 5,
        "sparse": False,
        "missing_values": 14,
        "unknown_labels": 0,
        "train_rows": None,
        "labels_per_row": table[BIRDS].sum().sum() / 120,
        "label_sets": len(table[BIRDS].drop_duplicates()),
        "rows_without_labels": (table[BIRDS].sum(axis=1) == 0).sum(),
        "identifiers": ["id"],
        "kinds": {"depth": "numbers", "soil": "categories", "flow": "numbers"},
        "giveaways": {"soil": ["teal"]},
        "categories": {"soil": ["clay", "peat", "sand"]},
        "label_counts": table[BIRDS].sum().to_dict(),
        "feature_names": ["depth", "soil", "flow"],
    }


@pytest.mark.parametrize(
    "name, options",
    [
        ("mulan.arff", []),
        ("semicolons.csv", ["--labels", 3]),
        ("yes-no.csv", ["--labels", "heron, cetti's warbler", "--labels", "märzente"]),
        ("tag-list.csv", ["--tags", "birds"]),
    ],
)
def test_every_form_shows_the_same(name, options):
    clean = mldf("info", FORMS / "clean.csv", "--labels", 3).stdout
    assert "cetti's warbler     2  33.3%" in clean
    assert mldf("info", FORMS / name, *options).stdout == clean


def test_a_dataset_by_name():
    shown = facts("info", "digit-sets")
    assert (shown["rows"], shown["features"], shown["labels"]) == (600, 192, 10)
    assert "./digit-sets" in refusal("info", "digit-sets", "--labels", 3)
    assert "the datasets are digit-sets" in refusal("info", "yeest")


def test_quotes_protect_a_name():
    Path("odd.csv").write_text('x,"wet, warm",7\n0.5,1,0\n1.5,0,1\n')
    for given, names in (('"wet, warm",7', ["wet, warm", "7"]), ('"7"', ["7"])):
        assert list(facts("info", "odd.csv", "--labels", given)["label_counts"]) == names
    assert "as in CSV" in mldf("info", "odd.csv", "--labels", '"wet', status=2).stderr


def test_a_name_cannot_steer_the_terminal():
    Path("odd.csv").write_text('x,"a\x1b[2Jb"\n0.5,1\n1.5,0\n')
    assert r"a\x1b[2Jb" in mldf("info", "odd.csv", "--labels", 1).stdout


def test_many_labels_are_cut_to_the_most_frequent():
    rows = [",".join(map(str, range(first, 35))) + " 1:1" for first in range(35)]
    Path("many.svm").write_text("\n".join(rows))
    lines = mldf("info", "many.svm").stdout.splitlines()
    assert lines[-31].split() == ["34", "35", "100.0%"] and lines[-1].startswith("and 5 more")


@pytest.mark.parametrize(
    "arguments, words",
    [
        ([FORMS / "bad-label-value.csv", "--labels", 3], ["bad-label-value.csv", "row 5", "'2'"]),
        ([FORMS / "bad-cut-short.arff"], ["bad-cut-short.arff", "line 14"]),
        (["ponds.csv"], ["ponds.csv", "give --labels", "--target or --tags"]),
        (["ponds.csv", "--labels", "herron"], ["did you mean 'heron'"]),
        (["ponds.csv", "--labels", -3], ["count the last columns"]),
        (["ponds.csv", "--labels", ""], ["at least one"]),
        (["ponds.csv", "--labels", 3, "--tags", "soil"], ["only one of"]),
        (["ponds.csv", "--labels", 3, "--encoding", "nonsense"], ["nonsense"]),
        (["ponds.csv", "--target", "flow"], ["'flow'", "regression"]),
        (["absent.csv"], ["absent.csv: No such file"]),
        (["."], ["folder"]),
    ],
)
def test_bad_input_gets_one_line(arguments, words):
    line = refusal("info", *arguments)
    assert all(word in line for word in words), line


def test_it_shows_each_columns_kind_and_warns_of_a_giveaway():
    table = ponds(120, seed=0).assign(notes=[f"seen from the bank at {n}" for n in range(120)])
    table.assign(seen="2024-05-17").to_csv("notes.csv", index=False)
    done = mldf("info", "notes.csv", "--labels", ",".join(BIRDS))
    lines = [line.split()[:2] for line in done.stdout.splitlines()]
    for line in (["id", "identifier"], ["soil", "categories"], ["notes", "text"], ["seen", "date"]):
        assert line in lines
    assert "--text, --lists, --categorical" in done.stdout
    assert done.stderr.count("\n") == 1 and "column 'soil' gives away 'teal'" in done.stderr
    said = facts("info", "notes.csv", "--labels", ",".join(BIRDS), "--text", "soil")
    assert said["kinds"]["soil"] == "text"
