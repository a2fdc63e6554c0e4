import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mldf.core.errors import InputError
from mldf.study.splits import count_splits, split_rows


@given(st.integers(2, 500), st.integers(0, 200))
def test_holdout_is_the_papers(rows, repeat):
    order = np.random.RandomState(repeat).permutation(rows)
    train, test = split_rows({"kind": "holdout", "train_share": 0.5}, repeat, rows)
    assert (list(train), list(test)) == (list(order[: rows // 2]), list(order[rows // 2 :]))


def test_a_share_is_taken_as_written():
    assert len(split_rows({"kind": "holdout", "train_share": 0.29}, 0, 100)[0]) == 29


@given(st.integers(10, 200), st.integers(2, 10), st.integers(0, 3))
def test_each_repeat_of_kfold_tests_every_row_once(rows, folds, repeat):
    protocol = {"kind": "kfold", "folds": folds}
    splits = [split_rows(protocol, repeat * folds + fold, rows) for fold in range(folds)]
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(rows))
    assert all(sorted([*train, *test]) == list(range(rows)) for train, test in splits)


def test_given_parts_are_one_split():
    assert count_splits({"kind": "given"}, 10) == 1
    train, test = split_rows({"kind": "given"}, 0, 5, n_train=3)
    assert (list(train), list(test)) == ([0, 1, 2], [3, 4])


@pytest.mark.parametrize(
    ("protocol", "message"),
    [
        ({"kind": "given"}, "no train and test parts"),
        ({"kind": "kfold", "folds": 6}, "too few for 6 folds"),
        ({"kind": "holdout", "train_share": 0.1}, "leave 0 to train"),
    ],
)
def test_an_impossible_split_is_refused(protocol, message):
    with pytest.raises(InputError, match=message):
        split_rows(protocol, 0, 5)
