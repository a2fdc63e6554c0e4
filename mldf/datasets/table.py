"""A user's file as features, labels and identifiers, before any encoding."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from mldf.core.errors import InputError
from mldf.core.matrices import Matrix
from mldf.datasets.options import Options, require_columns
from mldf.encoding.columns import Columns, category_codes, column_numbers
from mldf.encoding.labels import label_matrix
from mldf.encoding.tags import parse_tags
from mldf.tables.cells import as_text, distinct, show, show_some
from mldf.tables.grid import Grid
from mldf.tables.sheet import Sheet, naming, numbered, read_sheet


@dataclass(frozen=True, eq=False)
class Table:
    grid: Grid  # the feature columns as read
    columns: Columns
    X: Matrix  # `columns.encode(grid)`
    identifiers: pd.DataFrame  # as text; it has no columns if the file has no identifier
    Y: np.ndarray | None = None
    label_names: list[str] = field(default_factory=list)
    classes: np.ndarray | None = None  # each row's `target`, as text
    unknown_labels: list[str] = field(default_factory=list)  # in the file, but not in the model
    n_train: int | None = None

    @property
    def features(self) -> pd.DataFrame | sparse.csr_matrix:
        """The columns `columns.names`: as CSR if sparse and all numeric, else as a frame."""
        if sparse.issparse(self.X) and not self.columns.categories:
            return self.X
        names, categories = self.columns.names, self.columns.categories
        others = {}
        for name in names:
            if name in categories:
                codes = category_codes(self.grid.column(name), categories[name])
                others[name] = pd.Series(pd.Categorical.from_codes(codes, categories[name]))
            elif name in self.grid.others:
                others[name] = pd.Series(column_numbers(self.grid, name))
        return Grid(names, self.grid.block(names), others).to_frame()


def read_table(
    path: str | os.PathLike[str], labels: Any = None, tags: str | None = None, **more: Any
) -> Table:
    """Read a file to learn from. The arguments are the fields of `Options`."""
    options, path = Options(labels, tags, **more), Path(path).expanduser()
    with naming(path):
        sheet = read_sheet(path, options.request())
        grid = sheet.grid
        require_columns(grid, options.named)
        found: dict[str, Any] = {}
        chosen = []
        if options.target:
            found["classes"] = class_values(grid, options.target)
        elif options.tags:
            found["Y"], found["label_names"] = parse_tags(grid, options.tags, options.tag_separator)
            if not found["label_names"]:
                raise InputError(f"column {show(options.tags)} holds no tags")
        else:
            chosen = _choose_labels(sheet, options)
            unnamed = not (sheet.named or sheet.labels) and isinstance(options.labels, int)
            found["Y"] = label_matrix(grid, chosen)
            found["label_names"] = numbered("y", len(chosen)) if unnamed else chosen

        # A label that was not asked for must not become a feature.
        unused = [*chosen, *(sheet.labels or []), *options.single_columns, *options.drop]
        features = grid.without(unused)
        forced = {
            name: _categorical(features.column(name))
            for name in options.categorical
            if name in features.positions
        }
        features = replace(features, others=features.others | forced)
        columns = Columns.learn(features)
        if options.id_column:
            columns = replace(columns, identifiers=[options.id_column, *columns.identifiers])
        identifiers = identifier_frame(grid, columns.identifiers)
        X = columns.encode(features)
    return Table(features, columns, X, identifiers, n_train=sheet.n_train, **found)


def class_values(grid: Grid, name: str) -> np.ndarray:
    codes, texts = distinct(grid.column(name))
    for row in np.flatnonzero(codes < 0):
        raise InputError(f"{grid.place(int(row))}, column {show(name)}: the class is missing")
    return np.array(texts, dtype=object)[codes]


def identifier_frame(grid: Grid, names: list[str]) -> pd.DataFrame:
    texts = {
        name: grid.column(name).astype(object).map(as_text, na_action="ignore").fillna("")
        for name in names
    }
    return pd.DataFrame(texts, index=range(grid.n_rows), dtype=object)


def _categorical(column: pd.Series) -> pd.Series:
    codes, texts = distinct(column)
    return pd.Series(pd.Categorical.from_codes(codes, texts), name=column.name)


def _choose_labels(sheet: Sheet, options: Options) -> list[str]:
    if isinstance(options.labels, list):
        return options.labels
    set_aside = {*options.drop, *options.single_columns}
    names = [name for name in sheet.grid.names if name not in set_aside]
    if sheet.labels:
        declared = [name for name in sheet.labels if name not in set_aside]
        if not declared or options.labels not in (None, len(declared)):
            raise InputError(
                f"the file says that its labels are the {len(sheet.labels)} columns "
                f"{show_some(sheet.labels, 3)}; leave labels out, or list the ones to use by name"
            )
        return declared
    if options.labels is None:
        raise InputError(
            "the file does not say which columns are the labels; give labels (how many of the last "
            f"columns, or their names) or tags (one column of lists). It ends with "
            f"{show_some(names[-5:])}"
        )
    if options.labels >= len(names):
        raise InputError(
            f"{options.labels} labels leave no feature: it has {len(names)} columns "
            f"({show_some(names)})"
        )
    return names[-options.labels :]
