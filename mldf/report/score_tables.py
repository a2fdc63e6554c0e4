"""Tables with a row per method and a column per dataset."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from mldf.measures import MEASURES
from mldf.report import wording
from mldf.report.document import (
    APPROXIMATE,
    FAVOURS,
    INCOMPLETE,
    MISSING,
    OPPOSES,
    SUPPORT_MARKS,
    Cell,
    Table,
)
from mldf.report.sections.setting import NOT_RUN, STATUS
from mldf.study.results import Result, Study
from mldf.study.scoreboard import Ranking, Scoreboard, error
from mldf.study.statistics import LEVEL, direction
from mldf.study.verdicts import GUARDED, PUBLISHED

_FOOTNOTES = {
    APPROXIMATE: "An approximation of the method.",
    INCOMPLETE: "From fewer splits than planned.",
}


class Comparison:
    """A study's methods side by side, each tested against one reference method."""

    def __init__(self, study: Study) -> None:
        self.splits = study.plan.splits
        self.datasets = list(study.plan.splits)
        self.methods = study.plan.methods
        self.board = Scoreboard(study.comparison)
        self._results: dict[tuple[str, str], list[Result]] = defaultdict(list)
        for result in study.comparison:
            self._results[result.dataset, result.method].append(result)
        scored = [m for m in self.methods if any(self.board.has(d, m) for d in self.datasets)]
        candidates = [m for m in (GUARDED, PUBLISHED) if m in scored] or scored
        self.reference = candidates[0] if len(scored) > 1 else None

    def ranking(self, measure: str) -> Ranking | None:
        return self.board.ranking(measure, self.datasets, self.methods)

    def seconds(self, dataset: str, method: str, measure: str) -> float | None:
        """The mean time to fit and predict."""
        times = [
            r.seconds[measure] for r in self._finished(dataset, method) if measure in r.seconds
        ]
        return fmean(times) if times else None

    def score_table(self, measure: str) -> Table:
        ranking = self.ranking(measure)
        ranks = ranking.ranks if ranking else {}
        header = ["Method", *self.datasets]
        if self.reference:
            header += ["W / T / L", "Rank"]
        rows = []
        for method in self.methods:
            row: list[Cell | str] = [
                method,
                *(self._score(d, method, measure) for d in self.datasets),
            ]
            if self.reference:
                row += [self._tally(method, measure), rank_cell(ranks, method)]
            rows.append(row)
        better = "higher" if MEASURES[measure].higher_is_better else "lower"
        return Table(
            measure,
            f"{wording.title(measure)} ({better} is better)",
            header,
            rows,
            "l" + "r" * (len(header) - 1),
            self._note(rows, ranking),
        )

    def time_table(self) -> Table:
        def entry(dataset: str, method: str) -> Cell:
            times = [self.seconds(dataset, method, measure) for measure in MEASURES]
            known = [time for time in times if time is not None]
            if not known:
                return self._absence(dataset, method)
            approximation = self._approximation(dataset, method)
            marks = APPROXIMATE if approximation else ""
            return Cell(wording.seconds(fmean(known)), marks=marks, hint=approximation)

        def memory(method: str) -> str:
            peaks = [r.peak_memory_mb for d in self.datasets for r in self._finished(d, method)]
            return f"{max(peaks):,.0f}" if peaks else MISSING

        rows: list[list[Cell | str]] = [
            [method, *(entry(dataset, method) for dataset in self.datasets), memory(method)]
            for method in self.methods
        ]
        note = (
            "The mean over splits and measures. A cascade is fitted for one measure, and charged "
            "for that measure's layers. Peak memory is the highest of any of the method's jobs."
        )
        return Table(
            "time",
            "Seconds to fit and predict",
            ["Method", *self.datasets, "Peak memory (MB)"],
            rows,
            "l" + "r" * (len(self.datasets) + 1),
            " ".join([note, *_footnotes(rows)]),
        )

    def _finished(self, dataset: str, method: str) -> list[Result]:
        return [result for result in self._results[dataset, method] if result.status == "ok"]

    def _approximation(self, dataset: str, method: str) -> str:
        return next(
            (r.approximation for r in self._finished(dataset, method) if r.approximation), ""
        )

    def _absence(self, dataset: str, method: str) -> Cell:
        results = self._results[dataset, method]
        if self._finished(dataset, method):
            return Cell("undefined")
        return Cell(STATUS[results[0].status], hint=results[0].reason) if results else Cell(NOT_RUN)

    def _score(self, dataset: str, method: str, measure: str) -> Cell:
        cell = score_cell(self.board, dataset, method, measure, self.methods)
        if cell is None:
            return self._absence(dataset, method)
        splits = len(self.board.scores(dataset, method, measure))
        support, test = self._test(dataset, method, measure) or (0, "")
        approximation = self._approximation(dataset, method)
        hints = [f"{splits} of {wording.count(self.splits[dataset], 'split')}", test, approximation]
        marks = (
            SUPPORT_MARKS[support]
            + (APPROXIMATE if approximation else "")
            + (INCOMPLETE if splits < self.splits[dataset] else "")
        )
        return replace(cell, marks=marks, hint="; ".join(filter(None, hints)))

    def _test(self, dataset: str, method: str, measure: str) -> tuple[int, str] | None:
        """The reference's win (1), tie (0) or loss (-1) and its p-value, if there is a test."""
        if self.reference is None or method == self.reference:
            return None
        pair = self.board.pair(dataset, measure, self.reference, method)
        if pair is None or pair.p_value is None:
            return None
        return direction(pair.gain, pair.p_value), wording.p_value(pair.p_value)

    def _tally(self, method: str, measure: str) -> str:
        outcomes = [test[0] for d in self.datasets if (test := self._test(d, method, measure))]
        return " / ".join(str(outcomes.count(o)) for o in (1, 0, -1)) if outcomes else MISSING

    def _note(self, rows: list[list[Cell | str]], ranking: Ranking | None) -> str:
        deviations = [cell.deviation for row in rows for cell in row if isinstance(cell, Cell)]
        notes = [f"Mean{' ± standard deviation' if any(deviations) else ''}, the best in bold."]
        if self.reference and any(deviations):
            notes.append(
                f"Marks: {self.reference} is significantly better ({FAVOURS}) or worse "
                f"({OPPOSES}) at {LEVEL}; W / T / L counts its wins, ties and losses."
            )
        if 1 in self.splits.values():
            notes.append("One split gives no deviation and no test.")
        notes += _footnotes(rows)
        left_out = [d for d in self.datasets if ranking is None or d not in ranking.datasets]
        if self.reference and left_out:
            notes.append(f"Ranks leave out {wording.listed(left_out)}, where a score is missing.")
        return " ".join(notes)


def _footnotes(rows: list[list[Cell | str]]) -> list[str]:
    marks = "".join(cell.marks for row in rows for cell in row if isinstance(cell, Cell))
    return [f"{mark} {meaning}" for mark, meaning in _FOOTNOTES.items() if mark in marks]


def score_cell(
    board: Scoreboard, dataset: str, method: str, measure: str, among: Sequence[str]
) -> Cell | None:
    """Mean and deviation, in bold if no method `among` is better in the digits shown."""
    means = {m: mean for m in among if (mean := board.mean(dataset, m, measure)) is not None}
    if method not in means:
        return None
    text = wording.score(measure, means[method])
    best = min(means.values(), key=lambda mean: error(measure, mean))
    deviation = board.deviation(dataset, method, measure)
    spread = "" if deviation is None else wording.score(measure, deviation)
    return Cell(text, spread, bold=text == wording.score(measure, best))


def rank_cell(ranks: dict[str, float], method: str) -> Cell:
    if method not in ranks:
        return Cell(MISSING)
    return Cell(
        f"{ranks[method]:.2f}", bold=round(ranks[method], 9) == round(min(ranks.values()), 9)
    )
