"""More rows for a dataset or a fitted model, with the columns and labels that it knows."""

from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from mldf.core.errors import InputError
from mldf.core.matrices import to_dense
from mldf.datasets.dataset import Dataset
from mldf.datasets.options import Options, find_columns
from mldf.datasets.training_rows import text_columns
from mldf.datasets.unnamed_columns import (
    features_by_index,
    is_numbered,
    names_by_index,
    names_by_position,
)
from mldf.encoding.classes import class_texts
from mldf.encoding.identifiers import is_identifier
from mldf.encoding.labels import column_signs, tag_matrix
from mldf.encoding.table import TableEncoder
from mldf.encoding.tags import split_tags
from mldf.encoding.target import TargetEncoder
from mldf.tables import frames
from mldf.tables.cells import named_like_identifier, numbered, show_some
from mldf.tables.formats import read_table
from mldf.tables.limits import check_shape
from mldf.tables.reading import FileInfo, naming
from mldf.tables.source import plain_name

FORM_OPTIONS = ("header", "decimal", "encoding")


class Like(NamedTuple):
    """What new rows are made to match."""

    table: TableEncoder
    target: TargetEncoder
    earlier: Options  # with which the training file was read
    identifiers: list[str]

    @classmethod
    def of(cls, like: Any) -> Self:
        if isinstance(like, Dataset):
            table, target, source = like.table_encoder, like.target_encoder, like.source
        elif hasattr(like, "target_encoder_"):
            table, target, source = like.table_encoder_, like.target_encoder_, like.source_ or {}
        else:
            raise InputError(
                "like must be a dataset from load_dataset or a fitted estimator of mldf's, "
                f"not this {type(like).__name__}"
            )
        try:
            earlier = Options(**source.get("options", {}))
            identifiers = [*table.identifiers, *map(str, source.get("identifiers", ()))]
        except (AttributeError, TypeError):
            raise InputError(
                "the model's options for reading are damaged, or from a later mldf"
            ) from None
        return cls(table, target, earlier, identifiers)

    def options(self, given: dict[str, Any]) -> Options:
        """Add what the training file needed. Its other columns are known by name already."""
        kept = [*FORM_OPTIONS, "tag_separator"]
        if given.keys().isdisjoint(("labels", "tags", "target")):
            kept += ["tags", "target"]
        options = Options(**{name: getattr(self.earlier, name) for name in kept} | given)
        dropped = [*self.earlier.drop, *self.earlier.set_aside]
        return replace(options, drop=options.drop + [n for n in dropped if n not in options.named])


class _NoLabels(InputError):
    """The file has none of the labels, as is usual for rows to predict."""


def read_new_rows(path: Path, like: Like, options: Options, with_labels: bool | None) -> Dataset:
    with naming(path):
        frame, info, renames = _read(path, like, options)
        if info.indexed:
            unused = [*(info.labels or []), *options.drop]
            features = features_by_index(frames.without(frame, unused), like.table)
        else:
            features = frames.renamed(frame, renames)
        if options.id_column:
            set_aside = text_columns(frame, [options.id_column, *options.set_aside])
        else:
            names = [*_identifier_names(features, like, options), *options.set_aside]
            set_aside = text_columns(features, names)

        Y, unknown = np.zeros((len(frame), 0)), list[str]()
        try:
            if with_labels is not False:
                Y, unknown = _labels(frame, info, renames, like, options)
        except _NoLabels:
            if with_labels or options.labels or options.tags not in (None, like.earlier.tags):
                raise
        unused = list(set(frames.column_names(features)) - set(like.table.used_names))
        return Dataset.encode(
            plain_name(path).stem,
            frames.without(features, unused),
            Y,
            like.table,
            like.target,
            n_train=info.n_train,
            set_aside=set_aside,
            unknown_labels=unknown,
            source={"options": options.given, "identifiers": like.identifiers},
        )


def line_up(data: Dataset, like: Like, with_labels: bool) -> Dataset:
    """Match a named dataset to a model: by name, or by position if the model has no names."""
    table, names, rows = like.table, like.target.names, data.frame
    if table.names is None:
        rows = frames.make_frame(table.input_names, table.encode(data.X))
    elif set(table.used_names) <= set(data.feature_names):
        rows = frames.make_frame(data.feature_names, data.X)
    Y = data.Y[:, :0]
    if with_labels and not like.target.multilabel:
        raise InputError("it has sets of labels, and the model predicts one class per row")
    if with_labels and names == numbered("y", len(data.label_names)):
        Y = data.Y
    elif with_labels:
        if missing := sorted(set(names) - set(data.label_names), key=names.index):
            raise InputError(f"of the model's {len(names)} labels, it lacks {show_some(missing)}")
        Y = pd.DataFrame(data.Y, columns=data.label_names)[names].to_numpy()
    facts = {name: getattr(data, name) for name in ("credit", "n_train", "input_shape")}
    return Dataset.encode(data.name, rows, Y, table, like.target, **facts)


def _read(
    path: Path, like: Like, options: Options
) -> tuple[pd.DataFrame, FileInfo, dict[str, str]]:
    """Return the file, and the model's name for each column that is matched by position."""
    features, asked = like.table.used_names, options.request()
    as_text = asked.as_text | {*like.table.encoders, *like.identifiers}
    known = asked.known_names | as_text | {*features}
    request = replace(
        asked, as_text=as_text, known_names=known, labels_chosen=True, n_features=len(features)
    )
    # A class takes one column.
    labels = like.target.names if like.target.multilabel else [options.target or "class"]
    required = [name for name in (options.id_column, *options.set_aside) if name]
    optional = [*options.named, *features, *like.identifiers, *labels]
    frame, info = find_columns(*read_table(path, request), required, optional)
    if info.indexed:
        return frame, info, {}
    renames = names_by_position(frame, info, options, features, like.identifiers, labels)
    # Only now is it known which columns must be kept as written.
    if verbatim := {old for old, new in renames.items() if new in as_text}:
        request = replace(request, as_text=as_text | verbatim)
        frame, info = find_columns(*read_table(path, request), required, optional)
    return frame, info, renames


def _identifier_names(frame: pd.DataFrame, like: Like, options: Options) -> list[str]:
    if remembered := [name for name in like.identifiers if name in frame]:
        return remembered
    taken = {*like.table.used_names, *like.target.names, *options.named}
    return [
        name
        for name in frame.columns.tolist()
        if isinstance(name, str)
        and name not in taken
        and named_like_identifier(name)
        and (len(frame) == 1 or is_identifier(frame[name]))
    ]


def _labels(
    frame: pd.DataFrame, info: FileInfo, renames: dict[str, str], like: Like, options: Options
) -> tuple[np.ndarray, list[str]]:
    """Return the model's labels, (n_rows, n_labels), and the file's that the model lacks."""
    names = like.target.names
    if single := options.target or options.tags:
        try:
            find_columns(frame, info, [single])
        except InputError as error:
            raise _NoLabels(str(error)) from None
        cells = frames.column(frame, single)
        if options.target:
            Y, unknown = tag_matrix([[text] for text in class_texts(cells)], names)
            return _some_known(Y, sorted(unknown), "classes")
        lists = split_tags(cells, options.tag_separator, names).rows
        return _some_known(*tag_matrix(lists, names), "labels")
    if not like.target.multilabel:
        raise _NoLabels("the model predicts one class per row; give the target column")
    if info.indexed:
        found = info.labels or []
        wanted = names_by_index(found, names, "", "label")
        check_shape(len(frame), len(wanted), "labels")
        others = sorted(set(found) - set(wanted), key=int)
        used = np.ravel(frames.numbers(frame, others).sum(axis=0))
        Y = to_dense(frames.numbers(frame, wanted).astype(np.uint8))
        return _some_known(Y, [name for name, n in zip(others, used, strict=True) if n], "labels")
    return column_signs(frame, _label_columns(frame, info, renames, like, options)) > 0, []


def _label_columns(
    frame: pd.DataFrame, info: FileInfo, renames: dict[str, str], like: Like, options: Options
) -> list[str]:
    """Return the file's column for each of the model's labels."""
    names, columns = like.target.names, frames.column_names(frame)
    if isinstance(options.labels, list):
        find_columns(frame, info, options.labels)
    free = set(columns) - renames.keys()
    if not (missing := [name for name in names if name not in free]):
        return names
    if not info.named or is_numbered(names, "y?"):
        taken = {*like.table.used_names, *like.identifiers} if not renames else renames.keys()
        taken = {*taken, *options.text_columns, *options.drop}
        listed = options.labels if isinstance(options.labels, list) else info.labels
        spare = listed or [name for name in columns if name not in taken]
        if len(spare) == len(names) and not (info.named and {*spare} & {*names}):
            return spare
    raise (_NoLabels if len(missing) == len(names) else InputError)(
        f"it has no column for the model's labels {show_some(missing)}; if one column lists them, "
        "give it as tags"
    )


def _some_known(Y: np.ndarray, unknown: list[str], what: str) -> tuple[np.ndarray, list[str]]:
    if unknown and not Y.any():
        raise InputError(f"the model knows none of its {what}, such as {show_some(unknown, 3)}")
    return Y, unknown
