"""The rows that `info` and `fit` read: a file, or a dataset by its name."""

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mldf.cli.console import working
from mldf.core.errors import InputError
from mldf.datasets.catalogue import BUILT_IN, CATALOGUE
from mldf.datasets.dataset import Dataset, load_dataset
from mldf.datasets.table import Table, read_table
from mldf.encoding.columns import Columns
from mldf.tables.cells import as_number, show, usual_spellings
from mldf.tables.grid import Grid

_NAMES = (*BUILT_IN, *CATALOGUE)
_FEW_CLASSES = 20


def read_training_rows(file: str, options: dict[str, Any]) -> Table:
    if is_dataset_name(file):
        return read_dataset(file, options)
    try:
        with working(f"Reading {file}"):
            table = read_table(file, **options)
    except InputError as error:
        # The refusal that every new user meets should name the options as they are typed.
        message = str(error).replace("; give labels (", "; give --labels (")
        raise InputError(message.replace(") or tags (", "), --target or --tags (")) from None
    if table.classes is None:
        return table
    return replace(table, classes=_classes(table.classes, file, options["target"]))


def is_dataset_name(file: str) -> bool:
    if file not in _NAMES and file == Path(file).stem and not os.path.lexists(file):
        raise InputError(f"{file}: no such file or dataset; the datasets are {', '.join(_NAMES)}")
    return file in _NAMES


def read_dataset(name: str, options: dict[str, Any]) -> Table:
    if options:
        raise InputError(
            f"{name} is a dataset's name, and options for reading are only for files; "
            f"write ./{name} if you mean a file"
        )
    data = load_dataset(name)
    grid, identifiers = Grid(data.feature_names, data.X), pd.DataFrame(index=range(len(data.Y)))
    columns = Columns(data.feature_names)
    return Table(grid, columns, data.X, identifiers, data.Y, data.label_names, n_train=data.n_train)


def feature_checksum(table: Table) -> str:
    """Tells, later, whether a model is being scored on the rows that it learnt from."""
    return Dataset("", table.X, np.zeros((table.X.shape[0], 0)), [], []).checksum


def _classes(texts: np.ndarray, file: str, target: str) -> np.ndarray:
    """Whole numbers if that is how all are written, so that they sort, and predict, as numbers."""
    spelling = usual_spellings(Counter(texts))
    values = set(spelling.values())
    if len(values) > max(_FEW_CLASSES, len(texts) / 2):
        raise InputError(
            f"{file}: column {show(target)} has {len(values):,} different values in "
            f"{len(texts):,} rows, so it holds no classes; mldf does not do regression"
        )
    classes = np.array([spelling[text] for text in texts], dtype=object)
    return classes.astype(np.int64) if all(map(_is_plain_integer, values)) else classes


def _is_plain_integer(text: str) -> bool:
    number = as_number(text)
    return number is not None and abs(number) < 2**53 and str(int(number)) == text
