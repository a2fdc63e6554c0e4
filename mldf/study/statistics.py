"""The study's statistics: paired tests, ranks, and the noise floor of label removal."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import stats

from mldf.study.results import Removal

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


@dataclass(frozen=True)
class Effects:
    """What deleting label i does to one score of label j."""

    change: NDArray[np.float64]  # [i, j], the mean over splits and fits; NaN on the diagonal
    floor: NDArray[np.float64]  # [j], the largest mean harm that refitting explains
    marked: NDArray[np.bool_]  # [i, j], where the deletion does more harm than the floor


@dataclass(frozen=True)
class RemovalEffects:
    labels: list[str]
    fits: int
    accuracy: Effects
    brier: Effects


def removal_effects(removals: Sequence[Removal]) -> RemovalEffects:
    """Average the splits of one dataset's label removal, and mark which label leans on which.

    Only harm is marked: deleting an unrelated label reliably helps the others a little, as the
    trees stop spending splits on it. The floor is set so that refitting alone puts a mark anywhere
    in a matrix with a chance below `LEVEL`. Each scored label has a floor of its own, since
    some are far steadier than others.
    """
    return RemovalEffects(
        labels=removals[0].labels,
        fits=sum(len(removal.accuracy) for removal in removals),
        accuracy=_effects([r.accuracy for r in removals], [r.accuracy_noise for r in removals], -1),
        brier=_effects([r.brier for r in removals], [r.brier_noise for r in removals], 1),
    )


def _effects(changes: Sequence[ArrayLike], noises: Sequence[ArrayLike], harm: int) -> Effects:
    """Each split is fits × deleted label × scored label; `harm` is the sign of a worsening."""
    splits = [np.asarray(split, dtype=float) for split in changes]
    fits = np.concatenate(splits)
    change = fits.mean(axis=0)
    np.fill_diagonal(change, np.nan)
    n_labels = len(change)
    if n_labels < 2:
        return Effects(change, np.zeros(n_labels), np.zeros(change.shape, dtype=bool))

    noise = np.concatenate([np.asarray(split, dtype=float) for split in noises])
    variance, freedom = _noise_variance(_by_scored_label(noise))
    # A steady label's accuracy may not move in a few refits; that must not give a floor of zero.
    variance = np.maximum(variance, _reseeding_variance(splits)) / len(fits)
    # Which labels the trees favour varies with the training rows, and no reseeding averages it out.
    variance = np.maximum(variance, _split_variance(splits) / len(splits))
    n_cells = n_labels * (n_labels - 1)
    floor = stats.t.isf(LEVEL / n_cells, freedom) * np.sqrt(variance)
    return Effects(change, floor, np.round(harm * change - floor, _DECIMALS) > 0)


def _by_scored_label(matrices: NDArray[np.float64]) -> NDArray[np.float64]:
    """Drop the diagonals: fits × scored label × each of the other labels."""
    n_fits, n_labels, _ = matrices.shape
    off_diagonal = ~np.eye(n_labels, dtype=bool)
    return matrices.transpose(0, 2, 1)[:, off_diagonal].reshape(n_fits, n_labels, n_labels - 1)


def _noise_variance(noise: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Per scored label, the variance of one difference, and that estimate's degrees of freedom.

    The differences in one matrix are taken from the same undisturbed run, so they are not
    independent. Satterthwaite's formula weighs the part that they share against the rest.
    """
    n_fits, _, n_others = noise.shape
    shared = (noise.mean(axis=2) ** 2).mean(axis=0)
    own = noise.var(axis=2).mean(axis=0)
    variance = shared + own
    doubt = (shared**2 + own**2 / max(n_others - 1, 1)) / n_fits
    freedom = np.divide(variance**2, doubt, out=np.full(len(doubt), float(n_fits)), where=doubt > 0)
    return variance, freedom


def _reseeding_variance(splits: list[NDArray[np.float64]]) -> NDArray[np.float64] | float:
    """Per scored label, how much the same deletion's effect varies with the seed alone."""
    spreads = [_by_scored_label(fits).var(axis=0, ddof=1) for fits in splits if len(fits) > 1]
    return np.mean(spreads, axis=(0, 2)) if spreads else 0.0


def _split_variance(splits: list[NDArray[np.float64]]) -> NDArray[np.float64] | float:
    """Per scored label, how much the same deletion's mean effect varies from split to split."""
    means = _by_scored_label(np.array([fits.mean(axis=0) for fits in splits]))
    return means.var(axis=0, ddof=1).mean(axis=1) if len(splits) > 1 else 0.0
