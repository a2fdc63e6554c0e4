"""The mean effects of label removal, and the noise floor that they must exceed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import special

from mldf.inspection.removal import Removal

LEVEL = 0.05
_DECIMALS = 12  # scores that agree this far differ only by floating-point rounding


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
    intact_accuracy: NDArray[np.float64] | None = None  # [j], without a deletion


def removal_effects(removals: Sequence[Removal]) -> RemovalEffects:
    """Average the splits of one dataset's label removal, and mark which label leans on which.

    Only harm is marked: deleting an unrelated label reliably helps the others a little, as the
    trees stop spending splits on it. The floor is set so that refitting alone puts a mark anywhere
    in a matrix with a chance below `LEVEL`. Each scored label has a floor of its own, since
    some are far steadier than others.
    """
    intact = [r.intact_accuracy for r in removals if r.intact_accuracy]
    return RemovalEffects(
        labels=removals[0].labels,
        fits=sum(len(removal.accuracy) for removal in removals),
        accuracy=_effects([r.accuracy for r in removals], [r.accuracy_noise for r in removals], -1),
        brier=_effects([r.brier for r in removals], [r.brier_noise for r in removals], 1),
        intact_accuracy=np.mean(intact, axis=0) if intact else None,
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
    floor = -special.stdtrit(freedom, LEVEL / n_cells) * np.sqrt(variance)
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
