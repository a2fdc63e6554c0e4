"""The record of a label removal. A study reads it without loading any numeric library."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Removal:
    """Change in label j's test score when label i is deleted, at [i][j]; the diagonal is unused.

    Each is a list of matrices, one per reseeded fit. The `noise` matrices hold the same
    difference between refits that delete nothing.
    """

    labels: list[str]
    accuracy: list[list[list[float]]]
    brier: list[list[list[float]]]
    accuracy_noise: list[list[list[float]]]
    brier_noise: list[list[list[float]]]
    intact_accuracy: list[float] | None = None  # each label's, without a deletion
