import io
from pathlib import Path

import pandas as pd
import pytest

import mldf as library
from tests.browser import browser, open_page  # noqa: F401
from tests.cli.shell import mldf, refusal
from tests.explaining.tickets import tickets

AWKWARD = "<b>Refund</b> & <script>document.title = 'ran'</script> {{ 7 * 7 }}"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, (X, Y) = tmp_path_factory.mktemp("explain"), tickets(200, seed=0)
    X.join(Y.rename(columns={"money": "=<i>money"})).to_csv(folder / "train.csv", index=False)
    new = tickets(4, seed=1)[0].assign(id=["=1+1", "007", "<u>", "d"])
    new.loc[0, "text"], new.loc[:1, "amount"] = AWKWARD, 95
    new.loc[3, ["text", "amount", "region", "staff"]] = "box " * 400 + "x" * 90, 1, "east", "Bo Li"
    new.assign(sent="2024-01-02").to_csv(folder / "new.csv", index=False)
    mldf("fit", folder / "train.csv", "--labels", 6, "--method", "ecc", "-o", folder / "m.mldf")
    return folder


@pytest.fixture(autouse=True)
def inside(folder, monkeypatch):
    monkeypatch.chdir(folder)


def written(*options):
    done = mldf("explain", "m.mldf", "new.csv", *options)
    return pd.read_csv(io.StringIO(done.stdout), dtype={"id": str})


def test_the_table_is_pythons_with_the_identifier():
    expected = library.load_model("m.mldf").explain(pd.read_csv("new.csv"))
    table = written("--verbatim")
    pd.testing.assert_frame_equal(table.drop(columns="id"), expected, check_dtype=False)
    assert table["id"].tolist() == pd.read_csv("new.csv")["id"][table["row"]].tolist()
    assert written().iloc[0].tolist()[:4] == ["'=1+1", 0, "'=<i>money", "text: refund"]


def test_rows_labels_and_inputs_can_be_chosen():
    table = written("--for", "large", "--rows", 2, "--inputs", 1)
    assert table[["row", "label", "input"]].to_numpy().tolist() == [
        [0, "large", "amount"],
        [1, "large", "amount"],
    ]
    assert "no label 'lage'" in refusal("explain", "m.mldf", "new.csv", "--for", "lage")
    assert ".csv, .tsv or .html" in refusal("explain", "m.mldf", "new.csv", "-o", "why.pdf")


def test_the_page_marks_the_words_and_keeps_text_as_text(open_page):  # noqa: F811
    mldf("explain", "m.mldf", "new.csv", "-o", "why.html")
    page = open_page(Path("why.html").resolve().as_uri(), "phone", "dark")
    assert page.locator("script, b, i, u").count() == 0
    money = page.locator("#row-0 section", has_text="=<i>money")
    assert money.locator("dd").inner_text() == AWKWARD
    assert "Refund" in money.locator("mark.up").all_inner_texts()
    assert money.locator("th").first.inner_text() == "text “refund”"
    assert "No label" in page.locator("#row-3").inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
