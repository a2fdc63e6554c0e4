"""Deciding what kind a column is. A new kind is a file like `categories.py`, and a line here."""

from typing import Protocol, Self

import pandas as pd

from mldf.core.errors import InputError
from mldf.core.matrices import Matrix
from mldf.encoding.categories import Categories
from mldf.encoding.dates import holds_dates
from mldf.encoding.identifiers import Identifier, is_identifier
from mldf.encoding.numbers import holds_numbers, stored_as_numbers
from mldf.tables.cells import named_like_identifier, show


class ColumnEncoder(Protocol):
    """What was learnt of one column that is not plain numbers."""

    def relearn(self, column: pd.Series) -> Self:
        """Return an encoder of the same kind that knows these rows only."""

    def output_names(self, name: str) -> list[str]:
        """Return a name for each feature that the column `name` gives."""

    def encode(self, column: pd.Series) -> Matrix:
        """Return the features, (n_rows, n_output_names)."""

    def check(self) -> None:
        """Check the fields of an encoder from a model file."""


def learn_column(column: pd.Series) -> ColumnEncoder | None:
    """Return the column's encoder, or None for numbers. What fits no kind is refused by name."""
    if stored_as_numbers(column) and not named_like_identifier(str(column.name)):
        return None
    if is_identifier(column):
        return Identifier()
    if column.dtype.kind == "c":
        raise InputError(
            f"column {show(column.name)} holds complex numbers, which are not supported"
        )
    if holds_dates(column):
        raise InputError(
            f"column {show(column.name)} holds dates or times; make them numbers or drop it"
        )
    return None if holds_numbers(column) else Categories.learn(column)
