"""The paper's claims, each with its verdict and evidence."""

from collections.abc import Sequence

from mldf.measures import MEASURES
from mldf.report import wording
from mldf.report.document import (
    FAVOURS,
    MISSING,
    OPPOSES,
    SUPPORT_MARKS,
    Block,
    Cell,
    ClaimCard,
    Finding,
    Paragraph,
    Ruling,
    Section,
    Table,
)
from mldf.study import verdicts
from mldf.study.results import Study
from mldf.study.statistics import LEVEL
from mldf.study.verdicts import Claim, Evidence, Judgement

_INTRODUCTION = (
    "The claims are those of Yang, Wu, Jiang and Zhou, “Multi-Label Learning with Deep Forest”, "
    "as a published summary gives them. They are judged on mldf-mean, which reuses features by "
    "the published rule. Beside it stands mldf, whose guarded rule is this project's own, and was "
    "chosen after seeing the test scores of several benchmarks' first split."
)
_RULE = (
    "A cell is one comparison on one dataset and measure. Each gets the corrected resampled "
    f"t-test at {LEVEL}, with Holm's correction within the claim; the claims' p-values are the "
    "corrected ones. A claim held if some cells favour it significantly and none oppose it, did "
    "not hold if any oppose it, and is undecided otherwise."
)
_READINGS = {
    "best": f"MLDF is set against each of {wording.listed(verdicts.BASELINES)}, on every dataset "
    "and measure.",
    "reuse": f"MLDF is set against the same cascade without reuse, {verdicts.NO_REUSE}.",
    "later-layers": "Growth goes on past the kept layer L, and the test score at the last layer is "
    "set against that at L. A test cannot show that a difference is nil, so “next to nothing” is "
    f"read as less than {verdicts.NEGLIGIBLE:.0%} of the error left at L (the loss, or one minus "
    "the score). A cell favours the claim if the later layers gain significantly less than that, "
    "as when they do harm, and opposes it if they gain significantly more.",
    "beats-forest": "In each panel of the overrun ablation, the test score at the kept layer is "
    "set against that of RF-PCT on the same split.",
}
_PAPER_DATASETS = (
    *("cal500", "enron", "image", "scene", "yeast"),
    *("corel16k-s1", "corel16k-s2", "eurlex-sm", "mediamill"),
)
_NEEDS = {
    "best": "{subject} and at least one of the five baselines",
    "reuse": "the feature_reuse ablation",
    "later-layers": "the layer_overrun ablation, with layers after the kept one",
    "beats-forest": "the layer_overrun ablation",
}
_MARKS = f"{FAVOURS} favours the claim significantly, {OPPOSES} opposes it."


def section(study: Study) -> Section:
    claims = verdicts.judge_claims(study)
    cards = [
        ClaimCard(
            claim.statement,
            _READINGS[claim.key],
            [_ruling(study, claim, judgement) for judgement in claim.judgements],
            _evidence_table(claim),
        )
        for claim in claims
    ]
    blocks: list[Block] = [Paragraph(_INTRODUCTION), _overview(claims)]
    if scope := _scope(study):
        blocks.append(Paragraph(scope))
    findings = [Finding(c.statement, c.rulings[0].evidence, c.rulings[0].verdict) for c in cards]
    return Section("claims", "The paper's claims", [*blocks, *cards], findings)


def _scope(study: Study) -> str:
    run = {result.dataset for result in study.comparison if result.status == "ok"}
    absent = [dataset for dataset in _PAPER_DATASETS if dataset not in run]
    if len(absent) == len(_PAPER_DATASETS):
        return "None of the paper's nine datasets was run: these verdicts are on other data."
    return f"Not run, of the paper's nine datasets: {wording.listed(absent)}." if absent else ""


def _counts(cells: Sequence[Evidence]) -> dict[str, int]:
    supports = [cell.support for cell in cells]
    return {
        "favour": supports.count(1),
        "undecided": supports.count(0),
        "oppose": supports.count(-1),
    }


def _overview(claims: Sequence[Claim]) -> Table:
    def entries(judgement: Judgement) -> list[Cell | str]:
        if not judgement.cells:
            return [Cell(judgement.verdict, bold=True), MISSING]
        counts = " / ".join(map(str, _counts(judgement.cells).values()))
        if len(judgement.cells) < judgement.planned:
            counts += f" ({judgement.planned - len(judgement.cells)} missing)"
        return [Cell(judgement.verdict, bold=True), counts]

    return Table(
        "verdicts",
        "Verdicts, with the cells that favour / leave undecided / oppose each claim",
        ["Claim", *(title for subject in verdicts.SUBJECTS for title in (subject, "Cells"))],
        [[c.statement, *(entry for j in c.judgements for entry in entries(j))] for c in claims],
        "lllll",
        _RULE,
    )


def _ruling(study: Study, claim: Claim, judgement: Judgement) -> Ruling:
    subject, cells = judgement.subject, judgement.cells
    if not cells:
        needs = _NEEDS[claim.key].format(subject=subject)
        return Ruling(subject, judgement.verdict, {}, f"This needs results of {needs}.", "")
    counts = _counts(cells)
    leanings = [cell.leaning for cell in cells]
    sentences = [
        f"{wording.count(len(cells), 'cell')}: {counts['favour']} for the claim, "
        f"{counts['undecided']} undecided, {counts['oppose']} against.",
        f"By the mean alone: {leanings.count(1)} for, {leanings.count(0)} level, "
        f"{leanings.count(-1)} against.",
    ]
    if judgement.opposing:
        worst = min(judgement.opposing, key=lambda cell: cell.gain)
        sentences.append(f"Furthest against it: {_describe(subject, worst)}.")
    elif judgement.favouring:
        best = max(judgement.favouring, key=lambda cell: cell.gain)
        sentences.append(f"Furthest for it: {_describe(subject, best)}.")
    return Ruling(
        subject, judgement.verdict, counts, " ".join(sentences), _gaps(study, claim, judgement)
    )


def _describe(subject: str, cell: Evidence) -> str:
    ours = "the kept layer" if cell.rival == verdicts.LAST_LAYER else subject
    standing = f"{'trails' if cell.gain < 0 else 'leads'} {cell.rival} by {abs(cell.gain):.4f}"
    return (
        f"{wording.in_sentence(cell.measure)} on {cell.dataset}, where {ours} "
        f"{standing if cell.gain else f'is level with {cell.rival}'} "
        f"({wording.p_value(cell.adjusted_p_value)})"
    )


def _gaps(study: Study, claim: Claim, judgement: Judgement) -> str:
    """What the verdict does not rest on, though the claim or the plan would have it."""
    cells, gaps = judgement.cells, []
    if absent := [rival for rival in claim.rivals if all(c.rival != rival for c in cells)]:
        gaps.append(f"Not tested against {wording.listed(absent)}.")
    if missing := judgement.planned - len(cells):
        gaps.append(f"Cells without scores to compare: {missing} of {judgement.planned}.")
    if short := sum(cell.splits < study.plan.splits[cell.dataset] for cell in cells):
        gaps.append(f"Cells with fewer splits than planned: {short}.")
    if untested := sum(cell.p_value is None for cell in cells):
        gaps.append(f"Cells with one split, which allows no test: {untested}.")
    if judgement.verdict == "undecided" and 2 <= (most := max(c.splits for c in cells)) <= 3:
        gaps.append(f"With {most} splits, only a very large difference can be significant.")
    return " ".join(gaps)


def _evidence_table(claim: Claim) -> Table | None:
    if not any(judgement.cells for judgement in claim.judgements):
        return None
    return _by_rival(claim) if len(claim.rivals) > 1 else _by_dataset(claim)


def _by_rival(claim: Claim) -> Table:
    def tally(judgement: Judgement, rival: str, measure: str) -> str:
        cells = [c for c in judgement.cells if (c.rival, c.measure) == (rival, measure)]
        return " / ".join(map(str, _counts(cells).values())) if cells else MISSING

    return Table(
        f"claim-{claim.key}",
        "Datasets on which MLDF is significantly better / undecided / significantly worse",
        ["Method", "Against", *map(wording.title, MEASURES)],
        [
            [judgement.subject, rival, *(tally(judgement, rival, measure) for measure in MEASURES)]
            for judgement in claim.judgements
            for rival in claim.rivals
            if any(cell.rival == rival for cell in judgement.cells)
        ],
        "ll" + "r" * len(MEASURES),
    )


def _by_dataset(claim: Claim) -> Table:
    (rival,) = claim.rivals
    # That claim speaks of what the later layers gain, not of what the kept layer does.
    later_layers = rival == verdicts.LAST_LAYER

    def entry(cell: Evidence | None) -> Cell:
        if cell is None:
            return Cell(MISSING)
        hint = f"{wording.count(cell.splits, 'split')}, {wording.p_value(cell.adjusted_p_value)}"
        gain = wording.gain(-cell.gain if later_layers else cell.gain)
        return Cell(gain, marks=SUPPORT_MARKS[cell.support], hint=hint)

    rows: list[list[Cell | str]] = []
    for judgement in claim.judgements:
        cells = {(cell.dataset, cell.measure): cell for cell in judgement.cells}
        for dataset in dict.fromkeys(dataset for dataset, _ in cells):
            rows.append(
                [judgement.subject, dataset, *(entry(cells.get((dataset, m))) for m in MEASURES)]
            )
    return Table(
        f"claim-{claim.key}",
        "Mean gain of the last layer over the kept one"
        if later_layers
        else f"Mean gain over {rival}",
        ["Method", "Dataset", *map(wording.title, MEASURES)],
        rows,
        "ll" + "r" * len(MEASURES),
        f"A positive gain is an improvement, whichever way the measure runs. {_MARKS}",
    )
