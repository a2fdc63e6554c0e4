import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from mldf.encoding.columns import Columns
from mldf.encoding.labels import parse_labels
from tests.datasets.ponds import assert_same, refusal

nan = np.nan
FRAME = pd.DataFrame(
    {
        "pond_id": [11, 12, 13, 14],
        "soil": ["sand", "clay", None, "peat"],
        "depth": [1.5, nan, 0, 4],
        "bank": ["steep", "flat", "flat", None],
        "fenced": ["Yes", "no", "NO", None],
    },
    index=[7, 7, 2, 0],
)
ENCODED = [[0, 0, 1, 1.5, 1, 1], [1, 0, 0, nan, 0, 0], [0, 0, 0, 0, 0, 0], [0, 1, 0, 4, nan, nan]]
STORED = {
    "version": 1,
    "names": ["soil", "depth", "bank", "fenced"],
    "categories": {"soil": ["clay", "peat", "sand"], "bank": ["flat", "steep"]},
    "identifiers": ["pond_id"],
}


def encoded(frame):
    return Columns.learn(frame).encode(frame)


@pytest.mark.parametrize(
    "frame",
    [
        FRAME,
        FRAME.astype(object),
        FRAME.convert_dtypes(),
        FRAME.convert_dtypes().astype(object),
        FRAME.convert_dtypes(dtype_backend="pyarrow"),
        FRAME.astype({"soil": "category", "bank": "category", "depth": "string"}),
        FRAME.astype({"depth": pd.SparseDtype(float, 0)}),
        FRAME.astype({"depth": pd.SparseDtype(float, nan)}),
        FRAME.assign(fenced=pd.array([True, False, False, None], dtype="boolean")),
        FRAME.assign(fenced=[True, False, False, None]),
    ],
)
def test_every_dtype_gives_the_same_matrix(frame):
    assert Columns.learn(frame).to_json() == STORED
    assert_same(encoded(frame), ENCODED)


def test_new_rows_are_matched_by_name():
    columns = Columns.from_json(json.loads(json.dumps(STORED)))
    assert columns.encoded_names[2:5] == ["soil=sand", "depth", "bank=steep"]
    shuffled = FRAME.iloc[:, :0:-1].assign(extra=[[1], [2], [3], [4]])
    assert_same(columns.encode(shuffled), ENCODED)
    unseen = FRAME[:2].assign(soil=["chalk", " CLAY."], bank="walled")
    assert_same(columns.encode(unseen), [[0, 0, 0, 1.5, nan, 1], [1, 0, 0, nan, nan, 0]])
    assert "column 'depth' is missing" in refusal(columns.encode, FRAME.drop(columns="depth"))
    assert "row 1, column 'depth': 'deep'" in refusal(columns.encode, FRAME.assign(depth="deep"))


def test_codes_survive_being_read_as_numbers():
    columns = Columns.learn(pd.DataFrame({"zone": pd.Categorical(["007", "2", "x"])}))
    assert_same(columns.encode(pd.DataFrame({"zone": [2.0, 7.0, nan]})), np.eye(4, 3)[[1, 0, 3]])


def test_spellings_of_a_word_are_one_category_but_codes_keep_their_case():
    frame = pd.DataFrame({"soil": ["clay", "Clay", "ｃｌａｙ", "clay"], "gene": ["AA", "Aa"] * 2})
    assert Columns.learn(frame).categories == {"soil": ["clay"], "gene": ["AA", "Aa"]}


def test_names_need_not_be_text():
    frame = pd.DataFrame({0: [1, 2], ("a", 1): [3, 4], 2.5: [5, 6]})
    assert_same(Columns.learn(frame).encode(frame.iloc[:, ::-1]), frame)
    assert "more than one" in refusal(Columns.learn, pd.DataFrame({0: [1], "0": [2]}))


def test_sparse_frames_and_many_categories_are_sparse():
    matrix = sparse.random(20, 50, density=0.1, rng=0).toarray()
    result = encoded(pd.DataFrame(matrix).astype(pd.SparseDtype(float, 0)))
    assert sparse.issparse(result)
    assert_same(result, matrix)
    dummies = pd.get_dummies(pd.Series(["a", "b"]), sparse=True)
    mixed = dummies.assign(depth=pd.arrays.SparseArray([0, 1.5], fill_value=0))
    assert_same(encoded(mixed), [[1, 0, 0], [0, 1, 1.5]])
    assert encoded(pd.DataFrame({"town": [f"t{n % 1500}" for n in range(4500)]})).nnz == 4500


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("id", range(30), True),
        ("ID", [*range(29), 0], True),
        ("sampleId", range(30), True),
        ("protein", [f"O{n:05}" for n in range(30)], True),
        ("year", range(1990, 2020), False),
        ("grid", range(30), False),
        ("index", np.linspace(1, 2, 30), False),
        ("user_id", [1, 2, 3] * 10, False),
        ("id", [0, 1, 0] * 10, False),
        ("colour", ["red", "green", "blue"], False),
    ],
)
def test_identifiers_are_found_conservatively(name, values, expected):
    columns = Columns.learn(pd.DataFrame({name: values, "x": 1}))
    assert (name not in columns.names) == expected == (columns.identifiers == [name])


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ([f"seen at {n}" for n in range(30)], "free text"),
        (["水" * n for n in range(1, 30)], "free text"),
        ([f"{n}kg" for n in range(30)], "free text"),
        ([*range(29), "unknown"], "row 30, column 'c': 'unknown' is not a plain number"),
        ([0, 1, 0, 1, "l"], "row 5"),
        ([1.5, 2.5, 3.5, *["-"] * 9], "row 4"),
        ([f"${n}.50" for n in range(30)], "'$0.50' is not a plain number"),
        (pd.date_range("2024-01-01", periods=30), "dates"),
        ([f"2024-01-{n:02}" for n in range(1, 30)], "dates"),
        ([[1], [2]], "lists"),
        ([1j, 2j], "complex"),
        ([1, -np.inf], "row 2, column 'c': the value is infinite"),
    ],
)
def test_what_cannot_be_a_feature_is_refused_by_name(values, cause):
    message = refusal(encoded, pd.DataFrame({"c": values, "x": 1}))
    assert cause in message
    assert "column 'c'" in message


@pytest.mark.parametrize(
    "change",
    [
        {"names": []},
        {"names": "soil"},
        {"names": [*STORED["names"], "soil"]},
        {"names": [["soil"]]},
        {"categories": {"other": ["a"]}},
        {"categories": {"soil": []}},
        {"categories": {"soil": [1, 2]}},
        {"categories": None},
        {"identifiers": ["depth"]},
    ],
)
def test_a_damaged_description_is_refused(change):
    assert "damaged" in refusal(Columns.from_json, STORED | change)


def test_a_later_version_is_refused():
    assert "upgrade" in refusal(Columns.from_json, STORED | {"version": 2})
    assert "damaged" in refusal(Columns.from_json, [])


@given(
    st.lists(st.tuples(st.sampled_from("abcd"), st.floats(-9, 9), st.booleans()), min_size=1),
    st.permutations(range(3)),
    st.booleans(),
)
def test_encoding_equals_a_loop_over_the_cells(rows, order, thin):
    frame = pd.DataFrame(rows).astype({1: pd.SparseDtype(float, 0) if thin else float})
    seen = sorted({letter for letter, _, _ in rows})
    shown = seen[1:] if len(seen) == 2 else seen
    expected = [[*(letter == each for each in shown), *rest] for letter, *rest in rows]
    assert_same(Columns.learn(frame).encode(frame[order]), expected)


@pytest.mark.parametrize(
    "table",
    [
        [[1, 0], [0, 1]],
        np.array([[1, -1], [-1, 1]]),
        np.eye(2, dtype=bool),
        sparse.eye(2),
        [["Yes", "0"], [" no", "TRUE"]],
        pd.DataFrame({"a": pd.Categorical(["1", "0"], ["1", "0", "2"]), "id": [0.0, 1.0]}),
    ],
)
def test_labels_in_every_spelling(table):
    assert parse_labels(table).dtype == np.uint8
    assert_same(parse_labels(table), np.eye(2))


@pytest.mark.parametrize(
    ("value", "found"), [(2, "'2'"), (0.5, "'0.5'"), (257, "'257'"), ("so", "'so'"), (None, "miss")]
)
def test_a_bad_label_is_named(value, found):
    frame = pd.DataFrame({"coot": [0, 1], "heron": [1, value]})
    assert f"row 2, label 'heron': the value is {found}" in refusal(parse_labels, frame)
