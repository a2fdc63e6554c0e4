"""A dataset ready to learn from."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from mldf.core.errors import InputError
from mldf.datasets.catalogue import BUILT_IN, CATALOGUE

_NAMES = (*BUILT_IN, *CATALOGUE)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features and labels, with their names."""

    name: str
    X: np.ndarray | sparse.csr_matrix = field(repr=False)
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
    labels: int | Sequence[str] | None = None,
    tags: str | None = None,
    *,
    id_column: str | None = None,
    drop: Sequence[str] | None = None,
    categorical: Sequence[str] | None = None,
    tag_separator: str | None = None,
    header: bool | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    folder: str | os.PathLike[str] = "data",
) -> Dataset:
    """Load a built-in or benchmark dataset by name, or a file by its path.

    Parameters
    ----------
    name_or_path
        A dataset's name, or an ARFF, CSV, TSV, Parquet, MAT, LIBSVM or Extreme Classification file.
    labels
        How many of the last columns are labels, or their names. Not needed if the file says.
    tags
        In place of `labels`, the column that lists each row's labels.
    id_column
        A column that identifies rows, and is no feature. An obvious one is found without this.
    drop
        Columns to leave out, such as free text.
    categorical
        Columns to read as categories, whatever they look like.
    tag_separator, header, decimal, encoding
        For a file that leaves them open: what separates tags, whether the first row holds names,
        the decimal mark, and the encoding if it is not UTF-8.
    folder
        Where a benchmark's files are kept, and downloaded to if they are not there.
    """
    options = {
        "labels": labels,
        "tags": tags,
        "id_column": id_column,
        "drop": drop,
        "categorical": categorical,
        "tag_separator": tag_separator,
        "header": header,
        "decimal": decimal,
        "encoding": encoding,
    }
    given: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
    if not isinstance(name_or_path, str | os.PathLike):
        raise InputError(f"expected a dataset's name or a path, not {type(name_or_path).__name__}")
    if isinstance(name_or_path, str) and name_or_path in _NAMES:
        if given:
            raise InputError(f"{', '.join(given)}: only for files, not the dataset {name_or_path}")
        return _load_named(name_or_path, Path(folder))
    return _load_file(Path(name_or_path).expanduser(), given)


# Each source is imported on demand: between them they load scikit-learn, pandas and requests.


def _load_named(name: str, folder: Path) -> Dataset:
    if name in CATALOGUE:
        from mldf.datasets.benchmark import load_benchmark

        return Dataset(name, **load_benchmark(CATALOGUE[name], folder))
    from mldf.datasets.digits import digit_sets, digit_traits

    return Dataset(name, **(digit_sets() if name == "digit-sets" else digit_traits()))


def _load_file(path: Path, options: dict[str, Any]) -> Dataset:
    from mldf.datasets.table import read_table
    from mldf.tables.text import plain_name

    if str(path) == path.stem and not os.path.lexists(path):
        raise InputError(f"{path}: no such file or dataset; the datasets are {', '.join(_NAMES)}")
    table = read_table(path, **options)
    assert table.Y is not None
    names = table.columns.encoded_names, table.label_names
    return Dataset(plain_name(path).stem, table.X, table.Y, *names, n_train=table.n_train)
