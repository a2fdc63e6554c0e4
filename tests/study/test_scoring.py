import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from mldf import MLDFClassifier
from mldf.inspection.evaluation import evaluate
from mldf.measures import MEASURES
from mldf.study.recipes import build
from mldf.study.scoring import Split, score_estimator
from tests.study.samples import Cautious, Prior, ponds

SPLIT = Split(*ponds(60, seed=0), *ponds(60, seed=1))


def test_a_single_output_estimator_is_fitted_per_label():
    peer = OneVsRestClassifier(LogisticRegression()).fit(SPLIT.X_train, SPLIT.Y_train)
    expected = evaluate(SPLIT.Y_test, peer.predict_proba(SPLIT.X_test))
    assert score_estimator(LogisticRegression(), SPLIT)["scores"] == pytest.approx(expected)


@pytest.mark.parametrize(
    "estimator",
    [
        GaussianNB(),
        LinearSVC(random_state=0),
        Ridge(solver="cholesky", fit_intercept=False),
        KNeighborsClassifier(),
        make_pipeline(StandardScaler(), LogisticRegression()),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_sparse_features_and_constant_labels_suit_every_kind(estimator):
    def with_constants(Y):
        return np.column_stack([Y, np.zeros(len(Y), int), np.ones(len(Y), int)])

    dense = Split(
        SPLIT.X_train, with_constants(SPLIT.Y_train), SPLIT.X_test, with_constants(SPLIT.Y_test)
    )
    thin = dense._replace(
        X_train=sparse.csr_matrix(dense.X_train), X_test=sparse.csr_matrix(dense.X_test)
    )
    scores = score_estimator(estimator, thin)["scores"]
    assert scores == pytest.approx(score_estimator(estimator, dense)["scores"], abs=0.01)
    assert scores["macro_auc"] > 0.85


def test_an_undeclared_multi_label_estimator_gets_dense_rows_and_all_labels():
    thin = SPLIT._replace(
        X_train=sparse.csr_matrix(SPLIT.X_train), X_test=sparse.csr_matrix(SPLIT.X_test)
    )
    assert score_estimator(Prior(), thin)["scores"]["macro_auc"] == 0.5


def test_hamming_loss_is_taken_on_an_estimators_own_predictions():
    split = SPLIT._replace(Y_train=np.ones_like(SPLIT.Y_train))
    loss = score_estimator(Cautious(), split)["scores"]["hamming_loss"]
    assert loss == pytest.approx(SPLIT.Y_test.mean())


def test_a_cascade_at_the_end_of_a_pipeline_is_fitted_for_each_measure():
    cascade = MLDFClassifier(max_layers=2, random_state=0)
    scaler = StandardScaler().fit(SPLIT.X_train)
    scaled = SPLIT._replace(
        X_train=scaler.transform(SPLIT.X_train), X_test=scaler.transform(SPLIT.X_test)
    )
    fields = score_estimator(make_pipeline(StandardScaler(), cascade), SPLIT)
    assert fields["scores"] == score_estimator(cascade, scaled)["scores"]
    assert fields["curves"].keys() == MEASURES.keys()


def test_recipes_nest_and_are_seeded_unless_they_say_otherwise():
    tree = {"estimator": "sklearn.tree.DecisionTreeClassifier"}
    bag = {"estimator": "sklearn.ensemble.BaggingClassifier"}
    scale = {"estimator": "sklearn.preprocessing.MinMaxScaler", "params": {"feature_range": [0, 2]}}
    steps = [["scale", scale], ["bag", {**bag, "params": {"estimator": tree, "random_state": 1}}]]
    recipe = {"estimator": "sklearn.pipeline.Pipeline", "params": {"steps": steps}}
    pipeline = build(recipe, seed=7, threads=2)
    assert pipeline["scale"].feature_range == (0, 2)
    assert (pipeline["bag"].random_state, pipeline["bag"].n_jobs) == (1, 2)
    assert pipeline["bag"].estimator.random_state == 7
    assert score_estimator(pipeline, SPLIT)["scores"]["macro_auc"] > 0.9


def scanner(input_shape=None):
    return input_shape


def test_a_recipe_is_given_the_shape_of_the_images():
    recipe = {"estimator": "tests.study.test_scoring.scanner"}
    assert build(recipe, seed=0, input_shape=(8, 24)) == (8, 24)
