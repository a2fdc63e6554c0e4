"""Label columns as a 0/1 matrix."""

from typing import Any, NoReturn

import numpy as np
import pandas as pd
from scipy import sparse

from mldf.core.errors import InputError
from mldf.core.matrices import to_dense
from mldf.tables.cells import YES_NO, as_number, distinct, show
from mldf.tables.grid import Grid
from mldf.tables.limits import check_shape

_WORDS = YES_NO | {"y": 1.0, "t": 1.0, "n": 0.0, "f": 0.0}
_ALLOWED = "labels must be 0/1, -1/+1, yes/no or true/false"


def parse_labels(table: Any) -> np.ndarray:
    """A frame or 2-D array of 0/1, ±1, yes/no or true/false, as uint8 rows × labels."""
    if not (isinstance(table, pd.DataFrame) or sparse.issparse(table)):
        table = np.asarray(table)
    if table.ndim != 2:
        raise InputError(f"labels must be a table of rows × labels, not of shape {table.shape}")
    if isinstance(table, pd.DataFrame):
        grid = Grid.of(table)
    else:
        names = [str(number) for number in range(1, table.shape[1] + 1)]
        if sparse.issparse(table):
            grid = Grid(names, sparse.csr_matrix(table))
        elif table.dtype.kind in "biuf":
            grid = Grid(names, table)
        else:
            grid = Grid.of(pd.DataFrame(table, columns=names))
    return label_matrix(grid, grid.names)


def label_matrix(grid: Grid, names: list[str]) -> np.ndarray:
    check_shape(grid.n_rows, len(names), "labels")
    block = grid.block(names)
    stored = block if isinstance(block, np.ndarray) else block.data
    if not np.all((stored == 0) | (stored == 1) | (stored == -1)):
        rows, columns, values = sparse.find(sparse.coo_matrix(block, dtype=float))
        wrong = np.flatnonzero(np.abs(values) != 1)
        first = wrong[np.lexsort((columns[wrong], rows[wrong]))[0]]
        value = None if np.isnan(values[first]) else values[first]
        _refuse(grid, rows[first], names[columns[first]], value)
    signs = to_dense(block.astype(np.int8))
    for position, name in enumerate(names):
        if name in grid.others:
            signs[:, position] = _signs_of_text(grid, name)
    # Beside 0 and 1, a -1 usually means "unknown", which must not pass for "no".
    if signs.size and signs.min() < 0:
        mixed = (signs == -1).any(axis=0) & (signs == 0).any(axis=0)
        for position in np.flatnonzero(mixed).tolist():
            minus, zero = (int(np.argmax(signs[:, position] == value)) for value in (-1, 0))
            raise InputError(
                f"{grid.place(minus)}, label {show(names[position])}: the value is -1, but 0 in "
                f"{grid.place(zero)}; {_ALLOWED}, not a mixture"
            )
    return (signs > 0).view(np.uint8)


def _signs_of_text(grid: Grid, name: str) -> np.ndarray:
    codes, texts = distinct(grid.others[name])
    meanings = [_WORDS.get(text.lower(), as_number(text)) for text in texts]
    signs = np.array([*meanings, None], dtype=float)[codes]
    for row in np.flatnonzero(~np.isin(signs, (-1, 0, 1))):
        _refuse(grid, row, name, None if codes[row] < 0 else texts[codes[row]])
    return signs


def _refuse(grid: Grid, row: Any, name: str, value: object) -> NoReturn:
    found = "missing" if value is None else f"{show(value)}, which is not binary"
    raise InputError(f"{grid.place(row)}, label {show(name)}: the value is {found}; {_ALLOWED}")
