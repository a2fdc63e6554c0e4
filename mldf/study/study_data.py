"""A dataset as a study uses it: with its groups and parts, and encoded anew for each split."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from mldf.datasets.dataset import Dataset
from mldf.study.splits import Splitter
from mldf.tables.cells import show_some


class Split(NamedTuple):
    """Features, (n_rows, n_features), and labels, (n_rows, n_labels), of the two parts."""

    X_train: Any
    Y_train: np.ndarray
    X_test: Any
    Y_test: np.ndarray


@dataclass(frozen=True)
class StudyData:
    dataset: Dataset
    splitter: Splitter
    checksum: str  # the dataset's, which is slow to compute
    fingerprint: str = ""
    warnings: list[str] = field(default_factory=list)  # about how it was read

    def split(self, train: np.ndarray, test: np.ndarray) -> Split:
        """Return these rows, with an encoding that is learnt from the training rows alone."""
        data = self.dataset
        if data.raw is not None:
            train_rows, known = data.raw.iloc[train], data.table_encoder.encoders
            encoder = data.table_encoder.relearn(train_rows)
            if any(encoder.encoders[name] is not known[name] for name in known):
                X_train, X_test = encoder.encode(train_rows), encoder.encode(data.raw.iloc[test])
                return Split(X_train, data.Y[train], X_test, data.Y[test])
        return Split(data.X[train], data.Y[train], data.X[test], data.Y[test])

    def unlearnable_labels(self, train: np.ndarray) -> list[str]:
        """Return the labels that none of these training rows has."""
        absent = np.flatnonzero(~self.dataset.Y[train].any(axis=0))
        return [self.dataset.label_names[label] for label in absent]


def no_positive_warning(labels: list[str], where: str = "") -> str:
    what = "a label has" if len(labels) == 1 else f"{len(labels):,} labels have"
    return f"{what} no positive training row{where}: {show_some(labels)}"
