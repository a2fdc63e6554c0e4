"""The three ablations."""

from functools import partial

import numpy as np

from mldf.inspection.removal_effects import RemovalEffects
from mldf.measures import MEASURES
from mldf.report import wording
from mldf.report.cells import score_cells
from mldf.report.document import MISSING, Block, Cell, Chart, Paragraph, Section, Table
from mldf.report.figures.overrun import draw_overrun
from mldf.report.figures.radar import draw_radars
from mldf.report.figures.removal import draw_removal
from mldf.report.paper_files import finished, removals_by_dataset
from mldf.study import verdicts
from mldf.study.results import Study
from mldf.study.scoreboard import Scoreboard
from mldf.study.statistics import LEVEL
from mldf.study.store import slug

_NO_RESULTS = Paragraph("This ablation has no results: see Caveats.")
_RULES = (verdicts.NO_REUSE, *verdicts.SUBJECTS)
_NAMED_PAIRS = 5


def feature_reuse(study: Study) -> Section | None:
    planned = verdicts.reuse_datasets(study)
    if not planned:
        return None
    board = verdicts.reuse_scores(study)
    datasets = [
        dataset
        for dataset in planned
        if board.has(dataset, verdicts.NO_REUSE)
        and any(board.has(dataset, s) for s in verdicts.SUBJECTS)
    ]
    caption = (
        "Each axis gives the mean gain over the cascade without reuse, which is the dashed "
        "hexagon: outward is better. Each chart has its own scale, given under its title, so a "
        "wide gap may be a small number."
    )
    blocks: list[Block] = [
        Paragraph(
            "A layer may keep the previous layer's scores for the rows or labels that it is unsure "
            "of. The published rule (mldf-mean) always applies its threshold; the guarded rule "
            "(mldf) applies it only if that improves the out-of-fold score."
        ),
        Chart(
            "feature-reuse",
            "With and without reuse",
            caption,
            partial(draw_radars, board, datasets),
            "A radar chart per dataset of each reuse rule's gains. The next table has the scores.",
        ),
        _reuse_table(board, datasets),
    ]
    return Section("feature-reuse", "Feature reuse", blocks if datasets else [_NO_RESULTS])


def _reuse_table(board: Scoreboard, datasets: list[str]) -> Table:
    def entry(dataset: str, rule: str, measure: str) -> Cell:
        return score_cells(board, dataset, measure, _RULES).get(rule, Cell(MISSING))

    return Table(
        "feature-reuse",
        "Scores by reuse rule",
        ["Dataset", "Method", *map(wording.arrowed, MEASURES)],
        [
            [dataset, rule, *(entry(dataset, rule, measure) for measure in MEASURES)]
            for dataset in datasets
            for rule in _RULES
            if board.has(dataset, rule)
        ],
        "ll" + "r" * len(MEASURES),
        "Mean ± standard deviation, each dataset's best in bold.",
    )


def layer_overrun(study: Study) -> Section | None:
    datasets = study.plan.ablations.get("layer_overrun")
    if not datasets:
        return None
    charts: list[Block] = []
    for dataset in datasets:
        results = [r for r in finished(study.ablations["layer_overrun"]) if r.dataset == dataset]
        for subject in verdicts.SUBJECTS:
            curves = [verdicts.overrun_curves(result, subject) for result in results]
            if not any(curves):
                continue
            caption = (
                "The red circle is the kept layer L, and the green triangle is RF-PCT's test score."
            )
            if len(results) > 1:
                caption = (
                    f"Means over {len(results)} splits. The ticks show each split's kept layer L. "
                    "The red circle stands at their lower median, and at the mean of the "
                    "splits' test "
                    "scores at their own L, so it may lie off the curve. The green triangle is "
                    "RF-PCT's test score."
                )
            charts.append(
                Chart(
                    f"layer-overrun-{slug(dataset)}-{subject}",
                    f"Layer overrun of {subject} on {dataset}",
                    caption,
                    partial(
                        draw_overrun,
                        f"{subject} on {dataset}",
                        curves,
                        [r.reference for r in results],
                    ),
                    f"Training and test score of {subject} after each layer, for each measure.",
                )
            )
    text = (
        "Here the cascade grows to its last layer, past the point at which it would stop. The "
        "training curve is taken on out-of-fold scores, and it alone chooses the kept layer."
    )
    return Section(
        "layer-overrun", "Layer overrun", [Paragraph(text), *charts] if charts else [_NO_RESULTS]
    )


def label_removal(study: Study) -> Section | None:
    if not study.plan.ablations.get("label_removal"):
        return None
    blocks: list[Block] = []
    for dataset, removal in removals_by_dataset(study).items():
        caption = (
            f"Mean changes over {wording.count(removal.fits, 'fit')}, in thousandths; orange is "
            f"worse and blue better. A box marks harm beyond its column's noise floor. "
            + _findings(removal)
        )
        name, title = f"label-removal-{slug(dataset)}", f"Label removal on {dataset}"
        blocks.append(
            Chart(
                name,
                title,
                caption,
                partial(draw_removal, removal),
                f"Heat maps of the changes. {_findings(removal)}",
            )
        )
    text = (
        "Which label leans on which? One label's scores are deleted from the first layer's output, "
        "the cascade trains on, and every other label's test score is set against the same run "
        "without the deletion. The noise floor comes from refits that delete nothing, and is "
        "raised where the splits disagree. Refitting alone marks any cell of a matrix with a "
        f"chance below {LEVEL:.0%}. Only harm is marked: deleting an unrelated label tends to help "
        "the others a little, as the trees stop cutting on it."
    )
    return Section(
        "label-removal", "Label removal", [Paragraph(text), *blocks] if blocks else [_NO_RESULTS]
    )


def _findings(removal: RemovalEffects) -> str:
    labels, brier = removal.labels, removal.brier
    text = (
        f"Marked, of {len(labels) * (len(labels) - 1)} pairs: {removal.accuracy.marked.sum()} for "
        f"accuracy and {brier.marked.sum()} for the Brier score, which is steadier."
    )
    harmed = sorted(np.argwhere(brier.marked), key=lambda ij: -brier.change[*ij])
    if harmed:
        pairs = (f"“{labels[j]}” leans on “{labels[i]}”" for i, j in harmed[:_NAMED_PAIRS])
        text += f" By that score, strongest first, {wording.listed(pairs)}."
    return text
