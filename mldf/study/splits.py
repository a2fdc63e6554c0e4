"""Which rows train and which test. Every method gets the same."""

from fractions import Fraction
from typing import Any

import numpy as np

from mldf.core.errors import InputError


def count_splits(protocol: dict[str, Any], repeats: int) -> int:
    """A dataset's own parts are one split: repeating it would feign a sample."""
    return 1 if protocol["kind"] == "given" else int(repeats) * protocol.get("folds", 1)


def check_row_count(protocol: dict[str, Any], rows: int) -> None:
    if protocol["kind"] != "given":
        split_rows(protocol, 0, rows)


def split_rows(
    protocol: dict[str, Any], split: int, rows: int, n_train: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the training and test rows. `n_train` is the size of the dataset's own train part."""
    if protocol["kind"] == "given":
        if n_train is None:
            raise InputError("it has no train and test parts of its own; use holdout or kfold")
        train, test = np.split(np.arange(rows), [n_train])
    elif protocol["kind"] == "holdout":
        # In floating point, 0.29 of 100 rows would be 28.
        size = int(Fraction(str(protocol["train_share"])) * rows)
        train, test = np.split(np.random.RandomState(split).permutation(rows), [size])
    else:
        if rows < protocol["folds"]:
            raise InputError(f"its {rows} rows are too few for {protocol['folds']} folds")
        repeat, fold = divmod(split, protocol["folds"])
        folds = np.array_split(np.random.RandomState(repeat).permutation(rows), protocol["folds"])
        test = folds.pop(fold)
        train = np.concatenate(folds)
    if len(train) == 0 or len(test) == 0:
        raise InputError(f"its {rows} rows leave {len(train)} to train and {len(test)} to test")
    return train, test
