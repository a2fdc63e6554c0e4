import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import metrics

from mldf.inspection.evaluation import evaluate
from mldf.measures import MEASURES


@st.composite
def labels_and_scores(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = draw(st.integers(2, 20)), draw(st.integers(2, 12))
    levels = draw(st.sampled_from([2, 4, 1000]))  # few levels make ties, zeros and ones
    Y = (rng.random(shape) < draw(st.sampled_from([0.1, 0.5, 0.9]))).astype(np.uint8)
    return Y, rng.integers(0, levels + 1, shape) / levels


@given(labels_and_scores())
def test_measures_agree_with_scikit_learn_on_the_units_that_count(case):
    Y, P = case
    rows, labels = Y.any(1) & ~Y.all(1), Y.any(0) & ~Y.all(0)
    assume(rows.any() and labels.any())
    ranked = Y[rows], P[rows]
    aucs = [metrics.roc_auc_score(Y[:, j], P[:, j]) for j in np.flatnonzero(labels)]
    assert evaluate(Y, P) == pytest.approx(
        {
            "hamming_loss": metrics.hamming_loss(Y, P > 0.5),
            "one_error": np.mean([1 - y[p.argmax()] for y, p in zip(*ranked, strict=True)]),
            "coverage": (metrics.coverage_error(*ranked) - 1) / Y.shape[1],
            "ranking_loss": metrics.label_ranking_loss(*ranked),
            "average_precision": metrics.label_ranking_average_precision_score(*ranked),
            "macro_auc": np.mean(aucs),
        }
    )


@given(labels_and_scores())
def test_a_weight_counts_like_repeated_rows(case):
    Y, P = case
    weights = np.arange(len(Y)) % 3 + 1
    for measure in MEASURES.values():
        repeated = measure.score(Y.repeat(weights, 0), P.repeat(weights, 0))
        assert measure.score(Y, P, weights.astype(float)) == pytest.approx(repeated, nan_ok=True)


def confidence_by_formula(name, scores):
    p = sorted(map(Fraction, scores), reverse=True)
    k = len(p)
    absent_after = [math.prod(1 - q for q in p[j:]) for j in range(k + 1)]
    if name == "hamming_loss":
        return sum(max(q, 1 - q) for q in p) / k
    if name == "one_error":
        return p[0]
    if name == "coverage":
        return 1 - sum(j * p[j - 1] * absent_after[j] for j in range(1, k + 1)) / k
    return sum(math.prod(p[:j]) * absent_after[j] for j in range(k + 1))


@given(labels_and_scores())
def test_confidences_follow_their_formulas(case):
    _, P = case
    for name, measure in MEASURES.items():
        units = P if measure.unit == "row" else P.T
        expected = [float(confidence_by_formula(name, unit)) for unit in units]
        assert np.exp(measure.log_confidence(P)) == pytest.approx(expected, abs=1e-12)


def test_confidence_of_a_long_column_does_not_underflow():
    k = 5000
    log_confidence = MEASURES["macro_auc"].log_confidence(np.full((k, 1), 0.5))
    assert log_confidence == pytest.approx(math.log(k + 1) + k * math.log(0.5))


def test_more_labels_than_rows_and_absent_labels_stay_finite():
    Y = np.zeros((3, 40), int)
    Y[0, 1] = Y[1, 2] = 1
    scores = np.random.default_rng(0).random(Y.shape)
    assert np.isfinite(list(evaluate(Y, scores).values())).all()


def test_hamming_loss_uses_the_predictions_if_given():
    Y = np.array([[1, 0], [0, 1]])
    assert evaluate(Y, Y * 0.4)["hamming_loss"] == 0.5
    assert evaluate(Y, Y * 0.4, predictions=Y)["hamming_loss"] == 0


def test_other_forms_of_input_give_the_same_scores():
    Y, P = np.array([[1, 0], [0, 1], [1, 0]]), np.array([[0.9, 0.2], [0.6, 0.4], [0.7, 0.1]])
    frames = pd.DataFrame(Y, columns=["a", "b"]), pd.DataFrame(P[:, ::-1], columns=["b", "a"])
    for form in (frames, (2 * Y - 1, P), (sparse.csr_array(Y), P), (Y.tolist(), P.tolist())):
        assert evaluate(*form) == evaluate(Y, P)


@pytest.mark.parametrize(
    ("scores", "message"),
    [([[0.1, 0.2]], r"scores \(1, 2\)"), ([[0.1, 0.2], [np.nan, 0.3]], "row 2, column 1")],
)
def test_bad_scores_are_refused(scores, message):
    with pytest.raises(ValueError, match=message):
        evaluate(np.eye(2), scores)
