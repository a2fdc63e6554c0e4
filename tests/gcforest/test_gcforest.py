import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import DataConversionWarning
from sklearn.model_selection import GridSearchCV

from mldf import GCForestClassifier
from mldf.core.errors import InputError
from tests.gcforest.samples import bumps


def gcforest(*windows, **settings):
    settings = {"n_estimators": 12, "max_layers": 2, "random_state": 0, **settings}
    return GCForestClassifier(windows or None, **settings)


@pytest.mark.parametrize("windows", [(), (1,)])
@pytest.mark.parametrize("classes", [[100, 101, 102], ["heron", "coot", "wren"], [True, False]])
def test_class_values_come_back_as_given(windows, classes):
    positions = np.arange(90) % len(classes)
    X = positions[:, None] + np.random.default_rng(0).normal(0, 0.05, (90, 2))
    y = np.array(classes)[positions]
    model = gcforest(*windows).fit(X, y)
    assert model.predict(X).tolist() == y.tolist()
    assert model.classes_[model.predict_proba(X).argmax(axis=1)].tolist() == y.tolist()


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame, sparse.csr_array, np.ndarray.tolist])
def test_a_label_matrix_is_sent_to_mldf(form):
    X, y = bumps(30)
    with pytest.raises(InputError, match="use MLDFClassifier"):
        gcforest().fit(X, form(np.eye(3)[y]))


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame])
def test_one_column_of_zeros_and_ones_is_two_classes(form):
    X, y = bumps(30)
    with pytest.warns(DataConversionWarning):
        model = gcforest().fit(X, form(y[:, None] % 2))
    assert model.predict_proba(X).shape == (30, 2) and model.predict(X).shape == (30,)


def test_growth_stops_after_the_most_accurate_level():
    X, y = bumps(150)
    model = gcforest(max_layers=20).fit(X, y)
    scores = [entry["score"] for entry in model.history_]
    assert model.n_layers_ == np.argmax(scores) + 1 == len(scores) - model.patience
    staged = list(model.staged_predict_proba(X))
    assert len(staged) == model.n_layers_ and np.array_equal(staged[-1], model.predict_proba(X))


@pytest.mark.parametrize("windows", [(), (4, 8)])
def test_random_classes_are_not_learnt_out_of_fold(windows):
    rng = np.random.default_rng(0)
    model = gcforest(*windows).fit(rng.random((200, 12)), rng.integers(2, size=200))
    assert max(entry["score"] for entry in model.history_) < 0.65


def test_a_level_has_a_sublevel_of_four_forests_per_window():
    X, y = bumps(60)
    sublevels = gcforest(4, 8, 16).fit(X, y)._stages[0].layer.sublevels
    assert [len(sublevel.forests) for sublevel in sublevels] == [4, 4, 4]
    widths = [len(sublevel.forests[0][0].column_gains) for sublevel in sublevels]
    assert widths == [17 * 6, 13 * 6 + 4 * 3, 5 * 6 + 4 * 3]


def test_scanning_finds_a_shape_wherever_it_stands():
    train, test = bumps(60, 40), bumps(300, 40, seed=1)
    model = gcforest(3, 5, pooling="max", n_estimators=60).fit(*train)
    assert model.score(*test) > 0.95 > 0.7 > gcforest(n_estimators=60).fit(*train).score(*test)
    assert np.array_equal(list(model.staged_predict(test[0]))[-1], model.predict(test[0]))
    assert not hasattr(model, "feature_importances_")


def test_an_input_shape_alone_turns_scanning_on():
    X, y = bumps(30)
    by_default = gcforest(input_shape=(20,)).fit(X, y).predict_proba(X)
    assert np.array_equal(by_default, gcforest(5, 10, 15).fit(X, y).predict_proba(X))
    with pytest.raises(InputError, match="give windows or input_shape"):
        gcforest(stride=2).fit(X, y)


def test_rows_without_weight_play_no_part():
    X, y = bumps(60)
    weights = np.arange(60) % 2
    expected = gcforest(4).fit(X[1::2], y[1::2]).predict_proba(X)
    assert np.array_equal(gcforest(4).fit(X, y, weights).predict_proba(X), expected)


def test_a_grid_search_can_choose_the_windows():
    X, y = bumps(90)
    grid = {"windows": [[1], [3]]}
    search = GridSearchCV(gcforest(pooling="mean"), grid, scoring="roc_auc", cv=2).fit(X, y == 0)
    assert search.best_params_ == {"windows": [3]}
