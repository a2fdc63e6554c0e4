from dataclasses import replace

import numpy as np
import pytest

from mldf.study.statistics import corrected_t_test
from mldf.study.verdicts import judge_claims
from tests.report.studies import BASELINES, all_ablations, overrun, study


def judged(synthetic, key):
    """The judgements of mldf-mean and of mldf."""
    return next(claim.judgements for claim in judge_claims(synthetic) if claim.key == key)


def outcome(judgement):
    return judgement.verdict, len(judgement.favouring), len(judgement.opposing)


def overrun_study(splits=10, **settings):
    rng = np.random.default_rng(0)
    results = [overrun("d", split, rng, **settings) for split in range(splits)]
    return study({"rf-pct": 0.2}, {"d": splits}, ablations={"layer_overrun": results})


def test_one_better_baseline_refutes_best_throughout():
    synthetic = study({"mldf-mean": 0.255, "mldf": 0.2, **BASELINES}, {"d": 10}, noise=0.0001)
    published, guarded = judged(synthetic, "best")
    assert outcome(published) == ("did not hold", 24, 6)
    assert {cell.rival for cell in published.opposing} == {"rf-pct"}
    assert outcome(guarded) == ("held", 30, 0)


def test_only_the_five_baselines_are_rivals():
    published, guarded = judged(study({"mldf": 0.2, "rf-pct": 0.3, "knn": 0.1}, {"d": 5}), "best")
    assert published.verdict == "not tested"
    assert (guarded.verdict, len(guarded.cells), guarded.planned) == ("held", 6, 30)


def test_holm_keeps_chance_from_deciding():
    equals = dict.fromkeys(["mldf-mean", *BASELINES], 0.2)
    synthetic = study(equals, dict.fromkeys("abcde", 10))
    independent = [replace(r, n_test=1, n_train=10**6) for r in synthetic.comparison]
    published, _ = judged(replace(synthetic, comparison=independent), "best")
    assert any(cell.p_value < 0.05 for cell in published.cells)
    assert published.verdict == "undecided"


def test_splits_are_paired_by_number_and_corrected_by_their_sizes():
    synthetic = study({"mldf": 0.2, "ecc": 0.21}, {"d": 5})
    results = [replace(r, n_train=90, n_test=10) for r in synthetic.comparison]
    results[0] = replace(results[0], status="failed", scores={})
    coverage = np.array([r.scores.get("coverage", np.nan) for r in results]).reshape(2, 5)
    _, guarded = judged(replace(synthetic, comparison=results), "best")
    (cell,) = [cell for cell in guarded.cells if cell.measure == "coverage"]
    assert cell.splits == 4
    assert cell.p_value == pytest.approx(corrected_t_test((coverage[1] - coverage[0])[1:], 1 / 9))


def test_one_split_decides_nothing():
    _, guarded = judged(study({"mldf": 0.1, "ecc": 0.9}, {"d": 1}), "best")
    assert outcome(guarded) == ("undecided", 0, 0)


def test_claims_without_evidence_are_not_tested():
    claims = judge_claims(study({"knn": 0.2, "ecc": 0.3}, {"d": 3}))
    assert [j.verdict for claim in claims for j in claim.judgements] == ["not tested"] * 8


def test_reuse_is_judged_on_the_ablation_or_the_comparison():
    rules = {"mldf": 0.2, "mldf-mean": 0.23, "mldf-no-reuse": 0.215}
    for synthetic in (
        study({"ecc": 0.3}, {"d": 10}, ablations=all_ablations("d", 10)),
        study(rules, {"d": 10}),
    ):
        verdicts = [judgement.verdict for judgement in judged(synthetic, "reuse")]
        assert verdicts == ["did not hold", "held"]


@pytest.mark.parametrize(
    ("later_gain", "expected"),
    [
        (0.02, ("did not hold", 0, 6)),
        (0.002, ("undecided", 0, 0)),  # the margin: 1% of an error of 0.2
        (0.0, ("held", 6, 0)),
        (-0.02, ("held", 6, 0)),
    ],
)
def test_later_layers_are_set_against_the_margin(later_gain, expected):
    for judgement in judged(overrun_study(later_gain=later_gain), "later-layers"):
        assert outcome(judgement) == expected


def test_a_perfectly_flat_curve_adds_nothing():
    assert judged(overrun_study(noise=0), "later-layers")[0].verdict == "held"


def test_keeping_the_last_layer_leaves_no_later_ones():
    assert judged(overrun_study(kept=20), "later-layers")[0].verdict == "not tested"


def test_each_rule_is_judged_on_its_own_curves_and_scores():
    flat, rising = overrun_study(), overrun_study(later_gain=0.05)
    mixed = [
        replace(
            a,
            curves=a.curves | {key: c for key, c in b.curves.items() if key.startswith("mldf/")},
            variants={"mldf": dict.fromkeys(a.scores, 0.5)},
        )
        for a, b in zip(*(s.ablations["layer_overrun"] for s in (flat, rising)), strict=True)
    ]
    synthetic = replace(flat, ablations={"layer_overrun": mixed})
    for key in "later-layers", "beats-forest":
        assert [j.verdict for j in judged(synthetic, key)] == ["held", "did not hold"]
