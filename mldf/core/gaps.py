"""Labels that are unknown.

A label matrix without gaps holds integers. One with gaps holds floats, with NaN for unknown, so
that code which overlooks a gap gives NaN and not a plausible number.
"""

import numpy as np


def known_cells(Y: np.ndarray) -> np.ndarray | None:
    """Return where the labels are known, as bool in the shape of Y; None if they all are."""
    if Y.dtype.kind != "f":
        return None
    known = ~np.isnan(Y)
    return None if known.all() else known


def positives(Y: np.ndarray) -> np.ndarray:
    """Return uint8 in the shape of Y: 1 where a label is known to be present."""
    return Y if Y.dtype == np.uint8 else np.ascontiguousarray(Y == 1).view(np.uint8)


def with_gaps(Y: np.ndarray, known: np.ndarray | None) -> np.ndarray:
    """Return Y as float32 with NaN outside `known`; or Y itself, if every cell is known."""
    if known is None or known.all():
        return Y
    return np.where(known, Y, np.nan).astype(np.float32, copy=False)
