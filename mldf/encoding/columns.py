"""The columns that a model was fitted on, and how each becomes numbers."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from mldf.core.errors import InputError
from mldf.core.matrices import Matrix
from mldf.encoding.kinds import categories_of, is_identifier
from mldf.tables.cells import distinct, match, not_a_number, numbers_of, show, show_some
from mldf.tables.grid import Grid, assemble
from mldf.tables.limits import check_shape

_VERSION = 1
_MOST_DENSE_INDICATORS = 1000


@dataclass(frozen=True)
class Columns:
    """`names` are the input columns in use: numeric, unless they are in `categories`.

    Two categories make one column, which is NaN for a missing or unseen value. More make one
    column each, all 0 for such a value. `identifiers` were seen in training, and left out.
    """

    names: list[str]
    categories: dict[str, list[str]] = field(default_factory=dict)
    identifiers: list[str] = field(default_factory=list)

    @classmethod
    def learn(cls, frame: pd.DataFrame | Grid) -> "Columns":
        grid = Grid.of(frame)
        identifiers = [name for name, column in grid.others.items() if is_identifier(column)]
        names = [name for name in grid.names if name not in identifiers]
        if not names:
            besides = f" besides the identifier {show_some(identifiers)}" if identifiers else ""
            raise InputError(f"there is no feature column{besides}")
        found = {name: categories_of(grid, name) for name in names if name in grid.others}
        return cls(names, {name: values for name, values in found.items() if values}, identifiers)

    @property
    def encoded_names(self) -> list[str]:
        encoded = []
        for name in self.names:
            if name in self.categories:
                encoded += [f"{name}={value}" for value in _indicated(self.categories[name])]
            else:
                encoded.append(name)
        return encoded

    def encode(self, frame: pd.DataFrame | Grid) -> Matrix:
        """Rows × `encoded_names`. CSR for sparse input, or for very many categories."""
        grid = Grid.of(frame)
        if missing := [name for name in self.names if name not in grid.positions]:
            subject = "column {} is" if len(missing) == 1 else "columns {} are"
            raise InputError(f"the model's {subject.format(show_some(missing))} missing")
        indicators = sum(len(_indicated(values)) for values in self.categories.values())
        thin = sparse.issparse(grid.numbers) or indicators > _MOST_DENSE_INDICATORS
        width = len(self.names) - len(self.categories) + indicators
        check_shape(grid.n_rows, width, "features", dense=not thin)

        plain: dict[str, int] = {}
        blocks: list[tuple[Any, Matrix]] = []
        position = 0
        for name in self.names:
            if name in self.categories:
                block = _indicators(grid.column(name), self.categories[name], thin)
            elif name in grid.others:
                block = column_numbers(grid, name)[:, None]
            else:
                plain[name] = position
                position += 1
                continue
            blocks.append((range(position, position + block.shape[1]), block))
            position += block.shape[1]
        blocks.insert(0, (list(plain.values()), grid.block(list(plain))))
        X = assemble(blocks, (grid.n_rows, width), thin=thin)
        if np.isinf(X if isinstance(X, np.ndarray) else X.data).any():
            rows, columns = sparse.csr_matrix(abs(X) == np.inf).nonzero()
            name = self.encoded_names[columns[0]]
            raise InputError(f"{grid.place(rows[0])}, column {show(name)}: the value is infinite")
        return X

    def to_json(self) -> dict[str, Any]:
        return {
            "version": _VERSION,
            "names": list(self.names),
            "categories": {name: list(values) for name, values in self.categories.items()},
            "identifiers": list(self.identifiers),
        }

    @classmethod
    def from_json(cls, stored: object) -> "Columns":
        if isinstance(stored, dict) and stored.get("version", _VERSION) != _VERSION:
            raise InputError(
                f"the stored columns have version {show(stored['version'])}, but this mldf reads "
                f"version {_VERSION}; upgrade mldf"
            )
        match stored:
            case {"version": _, "names": names, "categories": dict(kinds), "identifiers": ids} if (
                all(map(_is_name_list, (names, ids, *kinds.values())))
                and names
                and all(kinds.values())
                and kinds.keys() <= set(names)
                and set(ids).isdisjoint(names)
            ):
                return cls(list(names), {name: list(kinds[name]) for name in kinds}, list(ids))
        raise InputError("the stored description of the columns is damaged")


def column_numbers(grid: Grid, name: str) -> np.ndarray:
    """A column that must be numeric, however it is stored."""
    column = grid.column(name)
    if column.dtype.kind in "biuf":
        return column.to_numpy(dtype=float, na_value=np.nan)
    codes, texts = distinct(column)
    numbers = numbers_of(texts)
    for row in np.flatnonzero(np.array([number is None for number in numbers] + [False])[codes]):
        fault = not_a_number(texts[codes[row]])
        raise InputError(f"{grid.place(int(row))}, column {show(name)}: {fault}")
    return np.array([*numbers, None], dtype=float)[codes]


def category_codes(column: pd.Series, categories: list[str]) -> np.ndarray:
    """Each row's category, or -1 if it is missing or unseen."""
    codes, texts = distinct(column)
    return np.array([*match(texts, categories), -1])[codes]


def _indicated(categories: list[str]) -> list[str]:
    return categories[1:] if len(categories) == 2 else categories


def _indicators(column: pd.Series, categories: list[str], thin: bool) -> Matrix:
    codes = category_codes(column, categories)
    if len(categories) == 2:
        return np.where(codes < 0, np.nan, codes)[:, None]
    rows = np.flatnonzero(codes >= 0)
    shape = (len(codes), len(categories))
    block = sparse.csr_matrix((np.ones(len(rows)), (rows, codes[rows])), shape=shape)
    return block if thin else block.toarray()


def _is_name_list(value: object) -> bool:
    return (
        isinstance(value, list)
        and all(isinstance(item, str) for item in value)
        and len(set(value)) == len(value)
    )
