"""Scores by dataset, method and measure, and the comparisons made from them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev

import numpy as np
from numpy.typing import NDArray

from mldf.measures import MEASURES
from mldf.study.results import Result
from mldf.study.statistics import corrected_t_test, mean_ranks


def error(measure: str, score: float) -> float:
    """A score's distance from perfect, which is better when lower for every measure."""
    return 1 - score if MEASURES[measure].higher_is_better else score


@dataclass(frozen=True)
class Pairing:
    """One method against another, on the splits that both have."""

    gain: float  # the mean difference, positive where the first is better
    splits: int
    p_value: float | None


@dataclass(frozen=True)
class Ranking:
    """One measure's means on the datasets where each of the methods has one."""

    methods: list[str]
    datasets: list[str]
    errors: NDArray[np.float64]  # datasets × methods

    @property
    def ranks(self) -> dict[str, float]:
        return dict(zip(self.methods, mean_ranks(self.errors).tolist(), strict=True))


class Scoreboard:
    """Holds the defined scores only: a failed job or an undefined score leaves a gap."""

    def __init__(self, results: Iterable[Result] = ()) -> None:
        self._scores: dict[tuple[str, str, str], dict[int, float]] = defaultdict(dict)
        self._test_ratios: dict[str, dict[int, float]] = defaultdict(dict)
        for result in results:
            self.add(result, result.method, result.scores)

    def add(self, result: Result, method: str, scores: Mapping[str, float]) -> None:
        """Enter scores that were taken on the dataset and split of `result`."""
        if result.status != "ok":
            return
        self._test_ratios[result.dataset][result.split] = result.n_test / result.n_train
        for measure, score in scores.items():
            if math.isfinite(score):
                self._scores[result.dataset, method, measure][result.split] = score

    def scores(self, dataset: str, method: str, measure: str) -> dict[int, float]:
        """The scores by split."""
        return self._scores.get((dataset, method, measure), {})

    def has(self, dataset: str, method: str) -> bool:
        return any(self.scores(dataset, method, measure) for measure in MEASURES)

    def entries(self) -> Iterator[tuple[str, str, str, int, float]]:
        """Every dataset, method, measure, split and score."""
        for key, scores in self._scores.items():
            for split, score in scores.items():
                yield (*key, split, score)

    def mean(self, dataset: str, method: str, measure: str) -> float | None:
        scores = self.scores(dataset, method, measure)
        return fmean(scores.values()) if scores else None

    def deviation(self, dataset: str, method: str, measure: str) -> float | None:
        scores = self.scores(dataset, method, measure)
        return stdev(scores.values()) if len(scores) > 1 else None

    def pair(
        self, dataset: str, measure: str, method: str, rival: str, handicap: float = 0.0
    ) -> Pairing | None:
        """Test whether `method`'s gain on `rival`, plus `handicap`, differs from zero."""
        ours, theirs = self.scores(dataset, method, measure), self.scores(dataset, rival, measure)
        splits = sorted(ours.keys() & theirs.keys())
        if not splits:
            return None
        gains = [error(measure, theirs[split]) - error(measure, ours[split]) for split in splits]
        test_ratio = fmean(self._test_ratios[dataset][split] for split in splits)
        p_value = corrected_t_test(np.add(gains, handicap), test_ratio)
        return Pairing(round(fmean(gains), 12), len(splits), p_value)

    def ranking(
        self, measure: str, datasets: Sequence[str], methods: Sequence[str]
    ) -> Ranking | None:
        """Leave out the methods with no score, then the datasets that lack any of the rest."""
        scored = [m for m in methods if any(self.scores(d, m, measure) for d in datasets)]
        complete = [d for d in datasets if all(self.scores(d, m, measure) for m in scored)]
        if not scored or not complete:
            return None
        errors = [
            [error(measure, fmean(self.scores(d, m, measure).values())) for m in scored]
            for d in complete
        ]
        return Ranking(scored, complete, np.array(errors))
