"""A dataset ready to learn from."""

import hashlib
import os
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy import sparse

from mldf.datasets.catalogue import BUILT_IN, CATALOGUE
from mldf.datasets.grid import Matrix


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features and labels, with their names."""

    name: str
    X: Matrix = field(repr=False)
    Y: np.ndarray = field(repr=False)
    feature_names: list[str] = field(repr=False)
    label_names: list[str] = field(repr=False)
    credit: str = ""
    n_train: int | None = None
    input_shape: tuple[int, ...] | None = None

    def __post_init__(self) -> None:
        # Signed and wide, so that a user's `2 * Y - 1` or `Y.T @ Y` cannot wrap around.
        object.__setattr__(self, "Y", self.Y.astype(np.int32))

    @cached_property
    def checksum(self) -> str:
        """SHA-256 of the values, whatever format they were read from."""
        X = sparse.csr_matrix(self.X)
        digest = hashlib.sha256(repr((X.shape, self.Y.shape)).encode())
        values = np.where(np.isnan(X.data), np.nan, X.data)  # NaN has many bit patterns
        for array in (X.indptr.astype("<i8"), X.indices.astype("<i8"), values.astype("<f8")):
            digest.update(array.tobytes())
        digest.update(np.packbits(self.Y).tobytes())
        return digest.hexdigest()


def load_dataset(
    name_or_path: str | os.PathLike[str],
    labels=None,
    tags=None,
    *,
    folder: str | os.PathLike[str] = "data",
) -> Dataset:
    if isinstance(name_or_path, str) and name_or_path in BUILT_IN:
        from mldf.datasets import digits

        make = digits.digit_sets if name_or_path == "digit-sets" else digits.digit_traits
        return Dataset(name_or_path, **make())
    if isinstance(name_or_path, str) and name_or_path in CATALOGUE:
        from mldf.datasets.benchmark import load_benchmark

        return Dataset(name_or_path, **load_benchmark(CATALOGUE[name_or_path], Path(folder)))
    from mldf.datasets.columns import Columns
    from mldf.datasets.labels import label_matrix
    from mldf.datasets.readers import Request, read_sheet

    sheet = read_sheet(Path(name_or_path), Request(labels_chosen=labels is not None))
    names = sheet.labels if labels is None else sheet.grid.names[-labels:]
    features = sheet.grid.without(names)
    columns = Columns.learn(features)
    X, Y = columns.encode(features), label_matrix(sheet.grid, names)
    return Dataset(Path(name_or_path).stem, X, Y, columns.encoded_names, names, "", sheet.n_train)
