import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from mldf import PCTForestClassifier, evaluate
from tests.samples import labelled_rows


def test_one_full_search_is_scikit_learns_tree():
    X, Y = labelled_rows(250, 6, 12)
    ours = PCTForestClassifier(1, max_features=None, max_depth=3, bootstrap=False).fit(X, Y)
    theirs = DecisionTreeRegressor(max_depth=3).fit(X, Y)
    assert ours.predict_proba(X) == pytest.approx(theirs.predict(X), abs=1e-6)
    assert ours.feature_importances_ == pytest.approx(theirs.feature_importances_, abs=1e-4)


@pytest.mark.parametrize(
    ("splitter", "peer"), [("best", RandomForestRegressor), ("random", ExtraTreesRegressor)]
)
def test_as_accurate_as_scikit_learns_forests(splitter, peer):
    X, Y = labelled_rows(2000, 16, 6)
    ours = PCTForestClassifier(splitter=splitter, bootstrap=splitter == "best", random_state=0)
    theirs = peer(max_features="sqrt", random_state=0).fit(X[:400], Y[:400]).predict(X[400:])
    scores = ours.fit(X[:400], Y[:400]).predict_proba(X[400:])
    assert evaluate(Y[400:], scores) == pytest.approx(evaluate(Y[400:], theirs), abs=0.015)


def test_integer_weights_count_like_repeated_rows():
    X, Y = labelled_rows(200)
    weights = np.arange(200) % 4 + 1
    model = PCTForestClassifier(1, max_features=None, max_depth=3, bootstrap=False)
    weighted = model.fit(X, Y, weights).predict_proba(X)
    repeated = model.fit(X.repeat(weights, 0), Y.repeat(weights, 0)).predict_proba(X)
    assert weighted == pytest.approx(repeated, abs=1e-6)


def test_being_missing_can_be_learned():
    X, _ = labelled_rows(400)
    Y = (np.arange(400) % 3 == 0)[:, None]
    X[Y[:, 0], 0] = np.nan
    model = PCTForestClassifier(random_state=0).fit(X[:300], Y[:300])
    assert (model.predict(X[300:]) == Y[300:]).all()


def test_sparse_input_stays_sparse():
    X = sparse.random_array((5000, 200_000), density=1e-4, rng=0, format="csr")
    _, Y = labelled_rows(5000)
    model = PCTForestClassifier(2, max_depth=5).fit(X[:50], Y[:50])
    model.predict(X[:1])
    tracemalloc.start()
    model.fit(X, Y).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.shape[0] * X.shape[1] / 20


def test_values_beyond_float32_are_learnt_from():
    X = [[1e300], [0.0], [2e300]]
    assert PCTForestClassifier(bootstrap=False).fit(X, [0, 1, 1]).predict(X).tolist() == [0, 1, 1]
