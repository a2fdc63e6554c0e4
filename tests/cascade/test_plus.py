from functools import partial
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import metrics

from mldf import MLDFPlusClassifier, PCTForestClassifier, evaluate, load_model
from mldf.learners.plus import kernel_ridge, layer
from mldf.learners.plus.combiner import fit_combiner
from mldf.learners.plus.distances import distance_blocks
from mldf.learners.plus.evidence import Evidence
from mldf.learners.plus.learner import TrainingRows
from mldf.learners.plus.leave_one_out import debias_leave_one_out
from mldf.learners.plus.objectives import objective_for
from mldf.learners.plus.points import Inputs, PointEncoder, Points
from mldf.measures import MEASURES
from mldf.storage import registry, require, stored
from mldf.study.scoring import Split, score_estimator
from mldf.trees import binning
from tests.samples import awkward_rows, labelled_rows

seeds = st.integers(0, 2**32)


def random_points(rng, n_rows, n_dense=4, n_words=9):
    words = sparse.csr_array((rng.random((n_rows, n_words)) < 0.3).astype(np.float32))
    return Points(rng.random((n_rows, n_dense), np.float32), words)


@given(seeds, st.sampled_from([0, 5]), st.sampled_from([0, 9]), st.booleans())
def test_distances_match_their_definitions(seed, n_dense, n_words, manhattan):
    rng = np.random.default_rng(seed)
    a, b = (random_points(rng, size, n_dense, n_words) for size in (7, 600))
    differences = np.abs(a.dense[:, None] - b.dense) ** (1 if manhattan else 2)
    words = np.square(a.words.toarray()[:, None] - b.words.toarray())
    found = np.vstack([block for _, block in distance_blocks(a, b, manhattan)])
    assert np.allclose(found, differences.sum(axis=2) + words.sum(axis=2), atol=1e-5)


@pytest.mark.parametrize("max_exact_rows", [1000, 10], ids=["exact", "landmarks"])
def test_leave_one_out_scores_equal_refits(max_exact_rows, monkeypatch):
    monkeypatch.setattr(kernel_ridge, "MAX_EXACT_ROWS", max_exact_rows)
    monkeypatch.setattr(kernel_ridge, "N_LANDMARKS", 15)
    monkeypatch.setattr(kernel_ridge, "_tune", lambda *_: (0.7, 0.3))
    rng = np.random.default_rng(0)
    points, Y = random_points(rng, 40, n_words=0), rng.integers(0, 2, (40, 3))
    weights = rng.uniform(0.5, 1.5, 40)
    inputs = Inputs(None, points)
    model, scores = kernel_ridge.KernelRidge.fit(TrainingRows(inputs, None, Y, weights), False)

    def similarity(a, b):
        return np.exp(-0.7 * cdist(a.dense, b.dense, "sqeuclidean")) + 1

    gram = similarity(points, points)
    if max_exact_rows == 10:
        across = similarity(points, model.landmarks)
        among = similarity(model.landmarks, model.landmarks) + 0.01 * np.eye(15)
        gram = across @ np.linalg.solve(among, across.T)

    def fitted_on(rows, targets):
        system = gram[np.ix_(rows, rows)] + np.diag(0.3 / weights[rows])
        return gram[:, rows] @ np.linalg.solve(system, targets[rows])

    def left_out(targets):
        return np.array([fitted_on(np.delete(np.arange(40), i), targets)[i] for i in range(40)])

    centred = Y - model.prior
    expected = debias_leave_one_out(
        left_out(centred) + model.prior, Y, weights, left_out(np.ones(40))
    )
    assert scores == pytest.approx(expected, abs=1e-3)
    everything = fitted_on(np.arange(40), centred) + model.prior
    assert model.scores(inputs) == pytest.approx(everything, abs=1e-3)


def test_a_learner_that_knows_nothing_leaves_no_trace():
    Y, weights = labelled_rows(30)[1], np.linspace(0.5, 1.5, 30)
    others = [np.average(np.delete(Y, i, 0), 0, np.delete(weights, i)) for i in range(30)]
    assert np.ptp(debias_leave_one_out(np.array(others), Y, weights), axis=0).max() < 1e-12


@given(seeds)
def test_evidence_is_the_highest_smoothed_share_among_a_rows_words(seed):
    rng = np.random.default_rng(seed)
    inputs, weights = Inputs(None, random_points(rng, 15, n_words=6)), rng.uniform(0.5, 2, 15)
    Y, present = (rng.random((15, 4)) < 0.2).astype(np.uint8), inputs.points.words.toarray()
    model, left_out = Evidence.fit(TrainingRows(inputs, None, Y, weights))

    def strongest(row, weights):
        counted = present[:, present[row] > 0].T * weights
        shares = (counted @ Y + 5 * model.prior) / (counted.sum(axis=1, keepdims=True) + 5)
        return shares.max(axis=0) if len(shares) else model.prior

    for row in range(15):
        assert model.scores(inputs)[row] == pytest.approx(strongest(row, weights))
        assert left_out[row] == pytest.approx(strongest(row, weights * (np.arange(15) != row)))


@given(seeds)
def test_points_are_finite_and_the_same_however_the_columns_are_stored(seed):
    X, _ = awkward_rows(seed, 200, 12, 1)

    def distances(X):
        points = PointEncoder.learn(X).code(X).points
        return next(distance_blocks(points, points, False))[1]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(binning, "_ALWAYS_AFFORDABLE_BYTES", -(1 << 60))
        mixed = distances(sparse.csr_array(X))
    assert np.allclose(mixed, distances(X * 1000), atol=1e-4)


def test_the_combiner_trusts_the_informed_learner_and_calibrates_it():
    rng = np.random.default_rng(0)
    truth = rng.beta(0.3, 2, (8000, 40))
    Y = (rng.random(truth.shape) < truth).astype(np.uint8)
    learners = [truth / 2, rng.random(truth.shape) / 50]
    combined = fit_combiner(learners, Y, np.ones(len(Y))).scores(learners)
    assert np.abs(combined - truth).mean() < 0.015


def test_a_second_layer_cannot_read_labels_off_the_first_layers_scores():
    """The labels are noise, and the scores those of a linear regression without the row."""
    rng = np.random.default_rng(0)
    X, Y = rng.normal(size=(200, 4)), (rng.random((200, 120)) < 0.3).astype(np.uint8)
    hat = X @ np.linalg.pinv(X)
    previous = (0.3 + (hat - np.diag(np.diag(hat))) @ (Y - 0.3)).clip(0, 1).astype(np.float32)
    _, scores = MLDFPlusClassifier()._trainer(X, Y, None, 0).fit_layer(2, previous)
    assert MEASURES["macro_auc"].score(Y, scores) < 0.6


def test_it_beats_a_forest_where_a_kernel_should():
    X, Y = labelled_rows(1300, 20, 5, noise=0.2)
    forest, plus = (
        evaluate(Y[300:], kind(random_state=0).fit(X[:300], Y[:300]).predict_proba(X[300:]))
        for kind in (PCTForestClassifier, MLDFPlusClassifier)
    )
    assert plus["hamming_loss"] < 0.7 * forest["hamming_loss"]


def test_a_rare_label_is_found_by_its_word():
    rng = np.random.default_rng(0)
    X = rng.random((1200, 400)) < 0.03
    Y, X = X[:, :20], sparse.csr_array(X, dtype=float)
    model = MLDFPlusClassifier(max_layers=1, random_state=0).fit(X[:600], Y[:600])
    assert metrics.f1_score(Y[600:], model.predict(X[600:]), average="macro") > 0.95


def test_shared_layers_and_single_rows_give_the_scores_of_a_plain_fit():
    X, Y = labelled_rows(160)
    X_train, X_test, Y_train, Y_test = *np.split(X, 2), *np.split(Y.astype(np.uint8), 2)
    shared = score_estimator(
        MLDFPlusClassifier(random_state=0), Split(X_train, Y_train, X_test, Y_test)
    )
    for name in MEASURES:
        model = MLDFPlusClassifier(name, random_state=0).fit(X_train, Y_train)
        scores = model.predict_proba(X_test)
        assert shared["scores"][name] == evaluate(Y_test, scores)[name]
        assert np.array_equal(model.predict_proba(X_test[3:4]), scores[3:4])


@pytest.mark.parametrize(
    ("measure", "average"),
    [
        ("micro_f1", "micro"),
        ("macro_f1", "macro"),
        (partial(metrics.f1_score, average="micro"), "micro"),
        (lambda Y, P: 1 - metrics.f1_score(Y, P > 0.5, average="macro"), "macro"),
    ],
)
def test_thresholds_are_fitted_for_the_measure(measure, average):
    X, Y = labelled_rows(1500, noise=1.5)
    Y &= np.random.default_rng(0).random(Y.shape) < 0.5
    model = MLDFPlusClassifier(measure, random_state=0).fit(X[:400], Y[:400])
    scores, predictions = model.predict_proba(X[400:]), model.predict(X[400:])
    assert np.array_equal(predictions, scores > model.thresholds_)
    fitted, plain = (
        metrics.f1_score(Y[400:], P, average=average) for P in (predictions, scores > 0.5)
    )
    assert fitted > plain + 0.15


@given(seeds)
def test_the_best_f1_is_that_of_the_best_threshold(seed):
    rng = np.random.default_rng(seed)
    y, scores = rng.integers(0, 2, 12), rng.integers(0, 5, 12) / 4
    best = max(2 * (y & (scores >= t)).sum() / (y.sum() + (scores >= t).sum()) for t in scores)
    for name in ("micro_f1", "macro_f1"):
        measure = objective_for(name, 1).measure
        assert measure.score(y[:, None], scores[:, None]) == pytest.approx(best)


def test_a_label_that_no_row_has_is_left_out_of_macro_f1():
    Y = np.array([[1, 0], [0, 0]])
    assert objective_for("macro_f1", 2).measure.score(Y, Y / 2 + 0.1) == 1


def test_the_settings_say_which_learners_take_part():
    X, Y = labelled_rows(40, 25)
    settings = MLDFPlusClassifier()._trainer(X, Y, None, 0).settings
    assert [each["n_candidates"] for each in settings["first_layer_forests"]] == [5, 5]
    assert len(settings["first_layer_kernels"]) == 2 and settings["first_layer_evidence"] == []


def test_a_new_learner_needs_only_its_class_and_a_line_in_the_list(monkeypatch, tmp_path):
    class Parity(NamedTuple):
        """It knows what the others cannot learn from so few rows."""

        odd_score: float

        @staticmethod
        def plan(rows):
            return [{"odd_score": 0.9}] if rows.depth == 1 else []

        @classmethod
        def fit(cls, rows, odd_score):
            return cls(odd_score), cls(odd_score).scores(rows.inputs)

        def scores(self, inputs, n_threads=1):
            return self.odd_score * (inputs.binned.dense.sum(axis=1, keepdims=True) % 2)

        def check(self, widths, n_labels):
            require.number(self.odd_score, "a score", most=1)

    monkeypatch.setitem(registry.BY_TAG, "parity", None)  # so that the test leaves no type behind
    monkeypatch.setitem(registry.BY_CLASS, Parity, None)
    monkeypatch.setitem(layer.LEARNERS, "parity", stored("parity", "plus learner")(Parity))
    X = np.random.default_rng(0).integers(0, 2, (300, 20))
    Y = X.sum(axis=1, keepdims=True) % 2
    MLDFPlusClassifier(random_state=0).fit(X[:100], Y[:100]).save(tmp_path / "model.mldf")
    assert load_model(tmp_path / "model.mldf").score(X[100:], Y[100:]) == 1


def test_a_measure_that_cannot_tell_right_from_wrong_is_refused():
    with pytest.raises(ValueError, match="for right scores"):
        MLDFPlusClassifier(lambda Y, P: 1.0).fit(*labelled_rows())
