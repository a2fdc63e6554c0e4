"""Rows for a fitted model, lined up with the columns and labels that it knows."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from mldf.core.errors import InputError
from mldf.datasets.options import Options, require_columns
from mldf.datasets.table import Table, class_values, identifier_frame
from mldf.encoding.columns import Columns
from mldf.encoding.kinds import is_identifier
from mldf.encoding.labels import label_matrix
from mldf.encoding.tags import parse_tags
from mldf.tables.cells import show, show_some
from mldf.tables.grid import Grid, named_like_identifier
from mldf.tables.limits import check_shape
from mldf.tables.sheet import Sheet, naming, numbered, read_sheet


def read_new_rows(
    path: str | os.PathLike[str],
    columns: Columns,
    label_names: list[str],
    *,
    with_labels: bool = False,
    **given: Any,
) -> Table:
    """Read a file for a model. The other arguments are the fields of `Options`.

    Labels are read only `with_labels`, so they may be absent or unknown in rows to predict.
    `Y` then has the model's labels in the model's order.
    """
    options, path = Options(**given), Path(path).expanduser()
    request = options.request()
    as_text = request.as_text | {*columns.categories, *columns.identifiers}
    request = replace(
        request,
        as_text=as_text,
        known_names=request.known_names | as_text | {*columns.names},
        labels_chosen=True,
        n_features=len(columns.names),
    )
    with naming(path):
        sheet = read_sheet(path, request)
        require_columns(sheet.grid, [options.id_column] if options.id_column else [])
        if sheet.indexed:
            grid = _by_index(sheet, columns, options)
        elif renames := _by_position(sheet, columns, label_names, options):
            # Only now is it known which columns must be kept as written.
            if verbatim := {old for old, new in renames.items() if new in as_text}:
                sheet = read_sheet(path, replace(request, as_text=request.as_text | verbatim))
            grid = sheet.grid.renamed(renames)
        else:
            grid = sheet.grid
        X = columns.encode(grid)
        if options.id_column:
            identifiers = identifier_frame(sheet.grid, [options.id_column])
        else:
            identifiers = identifier_frame(grid, _identifier_names(grid, columns, options))
        found = _truth(sheet, grid, columns, label_names, options) if with_labels else {}
    return Table(grid, columns, X, identifiers, label_names=list(label_names), **found)


def _is_numbered(names: list[str], prefix: str) -> bool:
    return all(re.fullmatch(prefix + r"\d+", name) for name in names)


def _by_position(
    sheet: Sheet, columns: Columns, label_names: list[str], options: Options
) -> dict[str, str]:
    """The model's name for each of the file's columns, if one of the two has no names."""
    grid = sheet.grid
    shares_names = any(name in grid.positions for name in columns.names)
    if sheet.named and (shares_names or not _is_numbered(columns.names, "[xf]")):
        return {}
    listed = options.labels if isinstance(options.labels, list) else sheet.labels or []
    set_aside = {*listed, *options.single_columns, *options.drop}
    names = [name for name in grid.names if name not in set_aside]
    n_labels = options.labels if isinstance(options.labels, int) else len(label_names)
    tails = (0,) if listed or options.tags or options.target else (0, n_labels)

    if {*columns.names} <= {*names} and _is_numbered(columns.identifiers, "x"):
        # The model learnt from a file without a header too, and this one may be laid out alike.
        known = {*columns.names, *columns.identifiers, *label_names}
        last = max((position for position, name in enumerate(names, 1) if name in known), default=0)
        if len(names) - last in tails:
            return {}
    leading = [] if options.id_column else columns.identifiers
    if sheet.named:
        names = [name for name in names if not named_like_identifier(name)]
    if isinstance(options.labels, int) and len(names) > len(columns.names):
        tails = tails[-1:]
    fits = {
        (*ids, *columns.names)
        for ids in ([], leading)
        for tail in tails
        if len(names) == len(ids) + len(columns.names) + tail
    }
    if len(fits) != 1:
        raise InputError(
            f"its columns can only be matched by position, and there are {len(names)}, where the "
            f"model has {len(columns.names)} features and {len(label_names)} labels; add a header, "
            "or name the identifier column and those to drop"
        )
    model_names = fits.pop()
    for name in names[len(model_names) :]:
        _check_could_be_label(grid, name)
    return dict(zip(names, model_names, strict=False))


def _check_could_be_label(grid: Grid, name: str) -> None:
    """Labels that come first, or extra features, would shift every column unnoticed."""
    if name not in grid.others and not grid.column(name).dropna().isin([-1, 0, 1]).all():
        raise InputError(
            f"its columns can only be matched by position, with the labels last, but {show(name)} "
            "is not binary; add a header"
        )


def _by_index(sheet: Sheet, columns: Columns, options: Options) -> Grid:
    """An index:value file's features under the model's names, with 0 for those that it lacks."""
    if columns.categories:
        raise InputError(
            f"this format cannot hold the categories of {show_some(columns.categories)}"
        )
    features = sheet.grid.without([*(sheet.labels or []), *options.drop])
    wanted = _index_names(features.names, columns.names, "f", "feature")
    if features.names and wanted == columns.names:
        # One column too many at one end and one too few at the other: the count may be shifted.
        shifted_down = features.names[0] == "f0" != wanted[0]
        after_last = f"f{int(wanted[-1][1:]) + 1}"
        shifted_up = wanted[0] == "f0" != features.names[0] and features.names[-1] == after_last
        if shifted_down or shifted_up:
            extra = "f0" if shifted_down else after_last
            raise InputError(
                f"the model counts features from {wanted[0][1:]}, but the file seems to start at "
                f"{features.names[0][1:]}; renumber it, or drop {show(extra)} if that one is new"
            )
    return Grid(columns.names, _gather(features, wanted), lines=features.lines)


def _index_names(found: list[str], names: list[str], prefix: str, what: str) -> list[str]:
    """What an index:value file calls each of the model's features or labels."""
    if _is_numbered(names, prefix) or not found:
        return names
    from_zero, from_one = (numbered(prefix, len(names), first) for first in (0, 1))
    if found[0] == from_zero[0] and len(found) <= len(names):
        return from_zero
    if found[0] != from_zero[0] and found[-1] == from_one[-1]:
        return from_one
    raise InputError(
        f"cannot line up its {what}s {found[0]} to {found[-1]} with the model's {len(names)} named "
        "ones; count them from 0, and give the numbers of rows, features and labels on line 1"
    )


def _gather(grid: Grid, names: list[str]) -> sparse.csr_matrix:
    padded = sparse.hstack([grid.numbers, sparse.csr_matrix((grid.n_rows, 1))], format="csr")
    return padded[:, [grid.positions.get(name, len(grid.names)) for name in names]]


def _identifier_names(grid: Grid, columns: Columns, options: Options) -> list[str]:
    if remembered := [name for name in columns.identifiers if name in grid.positions]:
        return remembered
    taken = {*columns.names, *options.named}
    return [
        name
        for name, column in grid.others.items()
        if name not in taken
        and named_like_identifier(name)
        and (grid.n_rows == 1 or is_identifier(column))
    ]


def _truth(
    sheet: Sheet, grid: Grid, columns: Columns, label_names: list[str], options: Options
) -> dict[str, Any]:
    """The labels or classes. Options use the names of `sheet`; `grid` has the model's."""
    require_columns(sheet.grid, options.single_columns)
    if options.target:
        return {"classes": class_values(sheet.grid, options.target)}
    if options.tags:
        Y, found = parse_tags(sheet.grid, options.tags, options.tag_separator, label_names)
        return _aligned(Y, found, label_names)
    if sheet.indexed:
        found = sheet.labels or []
        wanted = _index_names(found, label_names, "", "label")
        return _aligned(label_matrix(sheet.grid, found), found, wanted)

    if isinstance(options.labels, list):
        require_columns(sheet.grid, options.labels)
    missing = [name for name in label_names if name not in grid.positions]
    if not missing:
        return {"Y": label_matrix(grid, label_names)}
    if not sheet.named or _is_numbered(label_names, "y?"):
        taken, aside = {*columns.names, *columns.identifiers}, {options.id_column, *options.drop}
        listed = options.labels if isinstance(options.labels, list) else sheet.labels
        pairs = zip(sheet.grid.names, grid.names, strict=True)
        spare = listed or [old for old, new in pairs if new not in taken and old not in aside]
        if len(spare) == len(label_names) and not (sheet.named and {*spare} & {*label_names}):
            return {"Y": label_matrix(sheet.grid, spare)}
    raise InputError(
        f"it has no column for the model's labels {show_some(missing)}; if one column lists them, "
        "give it as tags"
    )


def _aligned(Y: np.ndarray, found: list[str], wanted: list[str]) -> dict[str, Any]:
    check_shape(len(Y), len(wanted), "labels")
    positions = {name: position for position, name in enumerate(found)}
    padded = np.pad(Y, ((0, 0), (0, 1)))
    known = set(wanted)
    unknown = [name for name in found if name not in known and Y[:, positions[name]].any()]
    if unknown and len(unknown) == Y.any(axis=0).sum():
        raise InputError(f"the model knows none of its labels, such as {show_some(unknown, 3)}")
    aligned = padded[:, [positions.get(name, -1) for name in wanted]]
    return {"Y": aligned, "unknown_labels": unknown}
