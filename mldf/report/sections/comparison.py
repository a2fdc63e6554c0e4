"""The comparison of methods: scores, ranks and time."""

from functools import partial
from itertools import product
from statistics import fmean, geometric_mean

from mldf.measures import MEASURES
from mldf.report import wording
from mldf.report.document import MISSING, Block, Cell, Chart, Heading, Paragraph, Section, Table
from mldf.report.figures.ranks import draw_critical_differences
from mldf.report.figures.time import draw_accuracy_against_time
from mldf.report.score_tables import Comparison, rank_cell
from mldf.study.results import Study
from mldf.study.scoreboard import Ranking, Scoreboard, error
from mldf.study.statistics import LEVEL, critical_difference, direction, friedman
from mldf.study.verdicts import GUARDED

PLUS = "mldf-plus"
# Below these, the χ² approximation to Friedman's statistic is too coarse to quote.
FRIEDMAN_DATASETS, FRIEDMAN_METHODS = 4, 3
_SHORTEST_TIME = 1e-4  # a logarithmic axis has no place for zero


def scores(study: Study) -> Section:
    comparison = Comparison(study)
    text = (
        "All methods get the same splits. A cascade is fitted once per measure, and each fit is "
        "scored on its own measure."
    )
    if comparison.reference:
        text += (
            f" Each method is tested against {comparison.reference} by the corrected resampled "
            "t-test, which allows for overlapping training sets. Unlike the verdicts, these marks "
            "are not corrected for the number of tests. Rank is the mean rank over the datasets."
        )
    blocks: list[Block] = [Paragraph(text), *map(comparison.score_table, MEASURES)]
    return Section("scores", "Scores", blocks + _plus(comparison.board, comparison.datasets))


def _plus(board: Scoreboard, datasets: list[str]) -> list[Block]:
    """How mldf-plus fares against mldf, if the study has both."""
    pairs = {
        (dataset, measure): pair
        for dataset, measure in product(datasets, MEASURES)
        if (pair := board.pair(dataset, measure, PLUS, GUARDED))
    }
    if not pairs:
        return []
    better = sum(pair.gain > 0 for pair in pairs.values())
    outcomes = {
        key: direction(p.gain, p.p_value) for key, p in pairs.items() if p.p_value is not None
    }
    worse = [
        f"{wording.in_sentence(m)} on {d}" for (d, m), outcome in outcomes.items() if outcome < 0
    ]
    text = (
        f"By the mean, {PLUS} is better than {GUARDED} in {better} of "
        f"{wording.count(len(pairs), 'dataset × measure cell')} ({better / len(pairs):.0%})."
    )
    if outcomes:
        text += (
            f" Of the {len(outcomes)} that can be tested, it is significantly better in "
            f"{sum(o > 0 for o in outcomes.values())} and significantly worse in {len(worse)}"
            + (f": {wording.listed(worse)}." if worse else ".")
        )
    return [Heading(f"{PLUS} against {GUARDED}"), Paragraph(text)]


def ranks(study: Study) -> Section | None:
    comparison = Comparison(study)
    rankings = {m: r for m in MEASURES if (r := comparison.ranking(m)) and len(r.methods) > 1}
    if not rankings:
        return None
    testable = {
        measure: ranking
        for measure, ranking in rankings.items()
        if len(ranking.datasets) >= FRIEDMAN_DATASETS and len(ranking.methods) >= FRIEDMAN_METHODS
    }
    blocks: list[Block] = [_rank_table(comparison.methods, rankings)]
    if testable:
        caption = (
            f"Methods joined by a bar are not told apart by Nemenyi's test at {LEVEL}: their mean "
            "ranks differ by less than the critical difference, CD. Where Friedman's test finds no "
            "difference, one bar joins them all."
        )
        draw = partial(draw_critical_differences, testable)
        blocks += [
            _friedman_table(testable),
            Chart("critical-difference", "Critical differences", caption, draw),
        ]
    if len(testable) < len(rankings):
        blocks.append(
            Paragraph(
                f"Friedman's test and the critical-difference diagram need {FRIEDMAN_DATASETS} "
                f"datasets on which {FRIEDMAN_METHODS} or more methods all have a score. This "
                f"study has too few{' for some measures' if testable else ''}."
            )
        )
    return Section("ranks", "Ranks", blocks)


def _rank_table(methods: list[str], rankings: dict[str, Ranking]) -> Table:
    columns = [ranking.ranks for ranking in rankings.values()]
    overall = {m: fmean(c[m] for c in columns) for m in methods if all(m in c for c in columns)}
    rows: list[list[Cell | str]] = [
        [method, *(rank_cell(column, method) for column in [*columns, overall])]
        for method in sorted(methods, key=lambda method: overall.get(method, len(methods) + 1))
    ]
    used = sorted({len(ranking.datasets) for ranking in rankings.values()})
    extent = (f"{used[0]} to " if len(used) > 1 else "") + wording.count(used[-1], "dataset")
    return Table(
        "ranks",
        "Mean rank (1 is best)",
        ["Method", *map(wording.title, rankings), "Overall"],
        rows,
        "l" + "r" * (len(columns) + 1),
        f"Over the {extent} on which every ranked method has a score; equal means share a rank."
        + (
            f" A method with no score ({MISSING}) is not ranked."
            if len(overall) < len(methods)
            else ""
        ),
    )


def _friedman_table(rankings: dict[str, Ranking]) -> Table:
    rows = []
    for measure, ranking in rankings.items():
        n_datasets, n_methods = ranking.errors.shape
        statistic, p = friedman(ranking.errors)
        difference = critical_difference(n_methods, n_datasets)
        rows.append(
            [
                wording.title(measure),
                str(n_datasets),
                str(n_methods),
                f"{statistic:.2f}",
                wording.p_value(p),
                f"{difference:.2f}",
            ]
        )
    header = ["Measure", "Datasets", "Methods", "χ²", "Significance", "Critical difference"]
    return Table("friedman", "Friedman's test that all methods rank alike", header, rows, "lrrrrr")


def time(study: Study) -> Section | None:
    comparison = Comparison(study)
    if not any(result.seconds for result in study.comparison):
        return None
    points = {m: found for m in MEASURES if (found := _time_and_score(comparison, m))}
    blocks: list[Block] = [comparison.time_table()]
    if points:
        caption = (
            "Each point is a method's mean score and geometric mean time, over the datasets on "
            "which every method shown has a score. The dashed steps join the methods that no "
            "faster one beats. Arrows point the better way."
        )
        draw = partial(draw_accuracy_against_time, points, comparison.methods)
        blocks.insert(0, Chart("accuracy-against-time", "Accuracy against time", caption, draw))
    return Section("time", "Time", blocks)


def _time_and_score(comparison: Comparison, measure: str) -> dict[str, tuple[float, float]]:
    ranking = comparison.ranking(measure)
    if ranking is None:
        return {}
    points = {}
    for method, mean_error in zip(ranking.methods, ranking.errors.mean(axis=0), strict=True):
        times = [comparison.seconds(dataset, method, measure) for dataset in ranking.datasets]
        if None not in times:
            seconds = geometric_mean(max(time or 0, _SHORTEST_TIME) for time in times)
            points[method] = seconds, error(measure, mean_error)  # `error` is its own inverse
    return points
