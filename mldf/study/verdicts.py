"""The paper's claims, judged on a study's results."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal

from mldf.measures import MEASURES
from mldf.study.results import Curve, Result, Study
from mldf.study.scoreboard import Scoreboard, error
from mldf.study.statistics import direction, holm

PUBLISHED, GUARDED, NO_REUSE, FOREST = "mldf-mean", "mldf", "mldf-no-reuse", "rf-pct"
SUBJECTS = (PUBLISHED, GUARDED)
BASELINES = (FOREST, "dbpnn", "mlfe", "rakel", "ecc")
LAST_LAYER = "the last layer"
# "Next to nothing" is less than this share of the error that is left at the kept layer.
NEGLIGIBLE = 0.01

Verdict = Literal["held", "did not hold", "undecided", "not tested"]


@dataclass(frozen=True)
class Evidence:
    """One cell of a claim: the subject against a rival, on one dataset and measure."""

    dataset: str
    measure: str
    rival: str
    splits: int
    gain: float  # positive where the subject is better
    margin: float  # how far the subject may fall behind with the claim still true
    p_value: float | None
    adjusted_p_value: float | None = None

    @property
    def leaning(self) -> int:
        """1 if the mean alone is on the claim's side, -1 if it is against it, else 0."""
        return (self.gain > -self.margin) - (self.gain < -self.margin)

    @property
    def support(self) -> int:
        """1 if the cell favours the claim significantly, -1 if it opposes it, else 0."""
        return direction(self.leaning, self.adjusted_p_value)


@dataclass(frozen=True)
class Judgement:
    subject: str
    cells: list[Evidence]
    planned: int  # the cells that there would be with every rival, job and score present

    @property
    def favouring(self) -> list[Evidence]:
        return [cell for cell in self.cells if cell.support > 0]

    @property
    def opposing(self) -> list[Evidence]:
        return [cell for cell in self.cells if cell.support < 0]

    @property
    def verdict(self) -> Verdict:
        if not self.cells:
            return "not tested"
        if self.opposing:
            return "did not hold"
        return "held" if self.favouring else "undecided"


@dataclass(frozen=True)
class Claim:
    key: str
    statement: str
    rivals: Sequence[str]
    judgements: list[Judgement]  # in the order of SUBJECTS


def judge_claims(study: Study) -> list[Claim]:
    overrun_datasets = study.plan.ablations.get("layer_overrun", [])
    return [
        _claim(
            "best",
            "MLDF is best throughout",
            Scoreboard(study.comparison),
            list(study.plan.splits),
            BASELINES,
        ),
        _claim(
            "reuse", "Feature reuse helps", reuse_scores(study), reuse_datasets(study), [NO_REUSE]
        ),
        Claim(
            "later-layers",
            "Later layers add next to nothing",
            [LAST_LAYER],
            [_judge_later_layers(study, subject, overrun_datasets) for subject in SUBJECTS],
        ),
        _claim(
            "beats-forest",
            "MLDF beats RF-PCT in every overrun panel",
            overrun_scores(study),
            overrun_datasets,
            [FOREST],
        ),
    ]


def reuse_datasets(study: Study) -> list[str]:
    """The ablation's datasets, or all of them where the comparison holds the same methods."""
    methods = set(study.plan.methods)
    if NO_REUSE in methods and methods.intersection(SUBJECTS):
        return list(study.plan.splits)
    return study.plan.ablations.get("feature_reuse", [])


def reuse_scores(study: Study) -> Scoreboard:
    """The three reuse rules' scores: the ablation's where it ran, else the comparison's."""
    board = Scoreboard(r for r in study.comparison if r.method in (*SUBJECTS, NO_REUSE))
    for result in study.ablations.get("feature_reuse", []):
        for method, scores in result.variants.items():
            board.add(result, method, scores)
    return board


def overrun_curves(result: Result, subject: str) -> dict[str, Curve]:
    """One reuse rule's curves in a result of the overrun ablation, by measure."""
    prefix = "" if subject == PUBLISHED else f"{subject}/"
    return {m: result.curves[prefix + m] for m in MEASURES if prefix + m in result.curves}


def overrun_scores(study: Study) -> Scoreboard:
    board = Scoreboard()
    for result in study.ablations.get("layer_overrun", []):
        board.add(result, PUBLISHED, result.scores)
        board.add(result, GUARDED, result.variants.get(GUARDED, {}))
        board.add(result, FOREST, result.reference)
    return board


def _judge_later_layers(study: Study, subject: str, datasets: Sequence[str]) -> Judgement:
    """A lack of difference cannot be significant, so the test is against a margin instead."""
    board = Scoreboard()
    for result in study.ablations.get("layer_overrun", []):
        for measure, curve in overrun_curves(result, subject).items():
            if curve.kept < len(curve.test):  # else this split has no later layers
                board.add(result, subject, {measure: curve.test[curve.kept - 1]})
                board.add(result, LAST_LAYER, {measure: curve.test[-1]})
    return _judge(board, subject, datasets, [LAST_LAYER], NEGLIGIBLE)


def _claim(
    key: str, statement: str, board: Scoreboard, datasets: Sequence[str], rivals: Sequence[str]
) -> Claim:
    return Claim(key, statement, rivals, [_judge(board, s, datasets, rivals) for s in SUBJECTS])


def _judge(
    board: Scoreboard,
    subject: str,
    datasets: Sequence[str],
    rivals: Sequence[str],
    margin_share: float = 0.0,
) -> Judgement:
    cells = []
    for dataset in datasets:
        for measure in MEASURES:
            scores = board.scores(dataset, subject, measure)
            if not scores:
                continue
            margin = margin_share * error(measure, fmean(scores.values()))
            for rival in rivals:
                if pair := board.pair(dataset, measure, subject, rival, margin):
                    cells.append(
                        Evidence(
                            dataset, measure, rival, pair.splits, pair.gain, margin, pair.p_value
                        )
                    )
    adjusted = holm([cell.p_value for cell in cells])
    cells = [replace(cell, adjusted_p_value=p) for cell, p in zip(cells, adjusted, strict=True)]
    return Judgement(subject, cells, len(datasets) * len(MEASURES) * len(rivals))
