"""The study's statistics: paired tests and ranks."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

LEVEL = 0.05
_DECIMALS = 12  # scores that agree this far differ only by floating-point rounding


def corrected_t_test(differences: ArrayLike, test_ratio: float) -> float | None:
    """The two-sided p-value of Nadeau and Bengio's test, or None with fewer than two splits.

    `differences` holds one paired difference per split; `test_ratio` is test rows per training
    row. Where all differences are equal, t is undefined and the exact sign test stands in:
    counted scores such as one-error often repeat by chance, which must not pass for certainty.
    """
    values = np.asarray(differences, dtype=float)
    n = len(values)
    if n < 2:
        return None
    if round(float(np.ptp(values)), _DECIMALS) == 0:
        return 1.0 if round(float(values[0]), _DECIMALS) == 0 else 2.0 ** (1 - n)
    t = values.mean() / math.sqrt((1 / n + test_ratio) * values.var(ddof=1))
    return float(2 * stats.t.sf(abs(t), n - 1))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's adjusted p-values, in the same order. A None is no test, and does not count."""
    ascending = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    highest = 0.0
    for step, (p, place) in enumerate(ascending):
        highest = max(highest, (len(ascending) - step) * p)
        adjusted[place] = min(highest, 1.0)
    return adjusted


def direction(difference: float, p_value: float | None) -> int:
    """The difference's sign if it is significant, else 0."""
    if p_value is None or p_value >= LEVEL:
        return 0
    return 1 if difference > 0 else -1


def mean_ranks(errors: ArrayLike) -> NDArray[np.float64]:
    """Each method's mean rank, from datasets × methods errors. The lowest error ranks 1."""
    return stats.rankdata(np.round(np.asarray(errors), _DECIMALS), axis=1).mean(axis=0)


def friedman(errors: ArrayLike) -> tuple[float, float]:
    """Friedman's χ², corrected for ties, and its p-value, from datasets × methods errors."""
    rounded = np.round(np.asarray(errors), _DECIMALS)
    if not np.ptp(rounded, axis=1).any():
        return 0.0, 1.0
    test = stats.friedmanchisquare(*rounded.T)
    return float(test.statistic), float(test.pvalue)


def critical_difference(n_methods: int, n_datasets: int) -> float:
    """The gap in mean rank beyond which Nemenyi's test tells two methods apart."""
    q = stats.studentized_range.ppf(1 - LEVEL, n_methods, np.inf) / math.sqrt(2)
    return float(q * math.sqrt(n_methods * (n_methods + 1) / (6 * n_datasets)))
