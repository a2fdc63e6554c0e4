import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier

import mldf
from mldf.baselines import DBPNN, ECC, MLFE, RAkEL
from mldf.encoding.rescaling import Rescaling

RANDOM = np.random.default_rng(0)
SECONDS, NOISE = RANDOM.uniform(0, 60, 300), RANDOM.normal(size=300)
Y = np.column_stack([SECONDS > 30, SECONDS < 15])
COLUMNS = {
    "unix time": SECONDS + 1.7e9,
    "nanoseconds": np.round(SECONDS) * 1e9 + 1.7e18,
    "tiny unit": SECONDS * 1e-60,
    "huge unit": SECONDS * 1e200,
}
MODELS = [
    mldf.PCTForestClassifier(20),
    mldf.MLDFClassifier(max_layers=1, n_folds=2),
    mldf.MLDFClassifier(max_layers=1, n_folds=2, learners=[DecisionTreeClassifier()]),
    mldf.MLDFPlusClassifier(max_layers=1),
    ECC(DecisionTreeClassifier(), n_chains=2),
    RAkEL(),
    MLFE(tune=False),
    DBPNN(n_hidden=16),
]


@pytest.mark.parametrize("name", COLUMNS)
@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_an_offset_or_a_unit_hides_nothing_from_a_model(model, name):
    X = np.column_stack([COLUMNS[name], NOISE])
    scores = model.set_params(random_state=0).fit(X[:200], Y[:200]).predict_proba(X[200:])
    assert mldf.evaluate(Y[200:], scores)["macro_auc"] > 0.95


def test_a_scan_sees_the_same_image_under_any_offset():
    images = RANDOM.integers(0, 2, (40, 12)).astype(float)
    images[:, 0] = 0

    def features(X):
        scanner = mldf.MultiGrainedScanner(4, n_estimators=4, n_folds=2, random_state=0)
        return scanner.fit_transform(X, images[:, 5])

    assert np.array_equal(features(images + 1e9), features(images))


@given(
    steps=st.lists(st.integers(1, 50), min_size=2, max_size=30),
    strays=st.lists(st.sampled_from([0.0, -1.0, np.nan]), max_size=2),
    offset=st.sampled_from([0, 1.7e9, -1e13]),
    unit=st.sampled_from([1, 1e-3, 1e-70, 1e90]),
)
def test_values_stay_apart_and_in_order_however_they_are_stored(steps, strays, offset, unit):
    column = np.append(np.array([1, 2, 3, 4, 5, *steps]) + offset, strays) * unit
    X = np.column_stack([np.arange(len(column)) % 2 / 3, column])
    results = []
    for form in (np.asarray, sparse.csr_array):
        rescaling = Rescaling.learn(form(X))
        results.append(sparse.csr_array(rescaling.apply(form(X)) if rescaling else X).toarray())
    np.testing.assert_array_equal(*results)
    assert np.array_equal(results[0][:, 0], X[:, 0])
    ranks = [np.unique(v, return_inverse=True)[1] for v in (results[0][:, 1].astype("f4"), column)]
    assert np.array_equal(*ranks)


def test_ordinary_features_are_left_alone():
    noisy_constant = RANDOM.choice([0.3, 0.1 + 0.2], 50_000)
    days = 1.7e9 + RANDOM.uniform(0, 1e7, 50_000)
    assert (
        Rescaling.learn(np.column_stack([RANDOM.normal(size=50_000), noisy_constant, days])) is None
    )
