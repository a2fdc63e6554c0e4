"""scikit-learn's conventions, and the forms in which callers pass their data."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from mldf import GCForestClassifier, MultiGrainedScanner
from tests.gcforest.samples import bumps

CASCADE = GCForestClassifier(n_estimators=5, max_layers=2, n_folds=2, random_state=0)
SCANNING_CASCADE = clone(CASCADE).set_params(windows=1)
SCANNER = MultiGrainedScanner(n_estimators=6, n_folds=2, random_state=0)

RESAMPLED = "Bootstrap samples and folds draw rows, so a weight of two is not two rows."
OUT_OF_FOLD = "fit_transform scores each row out of fold, so it differs from fit().transform()."
EXPECTED_FAILURES = {
    "check_sample_weight_equivalence_on_dense_data": RESAMPLED,
    "check_sample_weight_equivalence_on_sparse_data": RESAMPLED,
    "check_transformer_general": OUT_OF_FOLD,
    "check_transformer_data_not_an_array": OUT_OF_FOLD,
}


@parametrize_with_checks(
    [CASCADE, SCANNING_CASCADE, SCANNER], expected_failed_checks=lambda _: EXPECTED_FAILURES
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.fixture(params=[CASCADE, SCANNING_CASCADE, SCANNER], ids=["plain", "scanning", "scanner"])
def model(request):
    return clone(request.param)


def output(model, X):
    return model.transform(X) if hasattr(model, "transform") else model.predict_proba(X)


def test_the_seed_alone_decides_the_model(model):
    X, y = bumps(300)
    X[X < 0.1] = 0
    X[::7, 3] = np.nan
    expected = output(model.fit(X, y), X)
    assert np.array_equal(expected, output(pickle.loads(pickle.dumps(model)), X))
    model.set_params(n_jobs=3).fit(sparse.coo_array(X), y)
    assert np.array_equal(expected, output(model, sparse.csc_matrix(X)))
    assert not np.allclose(expected, output(model.set_params(random_state=1).fit(X, y), X))


def test_a_row_does_not_depend_on_its_batch(model):
    X, y = bumps(60)
    together = output(model.fit(X, y), X)
    assert np.array_equal(together[[17]], output(model, X[[17]]))


def test_a_data_frame_is_read_by_column_name(model):
    X, y = bumps(60)
    frame = pd.DataFrame(X).add_prefix("t")
    expected = output(model.fit(X, y), X)
    assert np.array_equal(expected, output(model.fit(frame, pd.Series(y)), frame.iloc[:, ::-1]))


@pytest.mark.parametrize("y", [[0, 1], [4, 4, 4], [0, 0, 0, 0, 1], [0, 1, 2, 3]])
@pytest.mark.parametrize("fill", [np.zeros, np.random.default_rng(0).random])
def test_tiny_and_constant_tables_give_scores(model, y, fill):
    X = fill((len(y), 3))
    scores = output(model.fit(X, y), X)
    assert scores.reshape(len(y), -1, len(set(y))).sum(axis=2) == pytest.approx(1)
