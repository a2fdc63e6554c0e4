"""A user's file as a dataset, with encoders that are learnt from it."""

from pathlib import Path

import numpy as np
import pandas as pd

from mldf.core.errors import InputError
from mldf.datasets.dataset import Dataset
from mldf.datasets.options import Options, find_columns
from mldf.encoding.categories import Categories, as_categories
from mldf.encoding.classes import class_values
from mldf.encoding.labels import check_label_count, column_signs, tag_matrix, tag_names
from mldf.encoding.table import TableEncoder
from mldf.encoding.tags import split_tags
from mldf.encoding.target import TargetEncoder
from mldf.tables import frames
from mldf.tables.cells import MISSING, as_text, numbered, show, show_some
from mldf.tables.formats import read_table
from mldf.tables.reading import FileInfo, naming
from mldf.tables.source import plain_name


def read_training_rows(path: Path, options: Options) -> Dataset:
    with naming(path):
        frame, info = find_columns(*read_table(path, options.request()), options.named)
        target, Y, label_columns = _learn_target(frame, info, options)
        # A label that was not asked for must not become a feature.
        unused = [*label_columns, *(info.labels or []), *options.text_columns, *options.drop]
        features, table, found = learn_features(frames.without(frame, unused), info, options)
        identifiers = [options.id_column, *found] if options.id_column else found
        return Dataset.encode(
            plain_name(path).stem,
            features,
            Y,
            table,
            target,
            n_train=info.n_train,
            set_aside=text_columns(frame, [*identifiers, *options.set_aside]),
            source={"options": options.given, "identifiers": identifiers},
        )


def learn_features(
    frame: pd.DataFrame, info: FileInfo, options: Options
) -> tuple[pd.DataFrame, TableEncoder, list[str]]:
    """Return the feature columns, their encoder, and the identifiers that were left out."""
    forced = set(options.categorical).intersection(frames.column_names(frame))
    columns = {name: as_categories(frames.column(frame, name)) for name in forced}
    if not info.real_nulls:
        for name in set(frames.non_numeric(frame)) - forced:
            if frame[name].dtype == object:
                columns[name] = frame[name].mask(frame[name].str.strip().isin(MISSING))
    frame = frames.with_columns(frame, columns)
    learnt = TableEncoder.learn(frame)
    encoders = {
        name: learnt.encoders[name] for name in learnt.used_names if name in learnt.encoders
    }
    for name in learnt.categories.keys() & forced:
        encoders[name] = Categories(learnt.categories[name])  # from the rows, not from a header
    table = TableEncoder.of_numbers(learnt.used_names)._replace(encoders=encoders)
    return table.typed(frames.without(frame, learnt.identifiers)), table, learnt.identifiers


def text_columns(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    texts = {
        name: frames.column(frame, name).astype(object).map(as_text, "ignore").fillna("").to_numpy()
        for name in names
    }
    return pd.DataFrame(texts, index=range(len(frame)), dtype=object)


def _learn_target(
    frame: pd.DataFrame, info: FileInfo, options: Options
) -> tuple[TargetEncoder, np.ndarray, list[str]]:
    """Return the encoder, the label matrix, and the label columns if there are any."""
    if options.target:
        return *TargetEncoder.learn(class_values(frames.column(frame, options.target))), []
    if options.tags:
        tags = split_tags(frames.column(frame, options.tags), options.tag_separator)
        if not (names := tag_names(tags.rows, tags.declared)):
            raise InputError(f"column {show(options.tags)} holds no tags")
        return TargetEncoder.of_labels(names), tag_matrix(tags.rows, names)[0], []
    chosen = _choose_labels(frame, info, options)
    Y = column_signs(frame, chosen) > 0
    check_label_count(len(Y), len(chosen), int(Y.any(axis=0).sum()))
    unnamed = not (info.named or info.labels) and isinstance(options.labels, int)
    return TargetEncoder.of_labels(numbered("y", len(chosen)) if unnamed else chosen), Y, chosen


def _choose_labels(frame: pd.DataFrame, info: FileInfo, options: Options) -> list[str]:
    if isinstance(options.labels, list):
        return options.labels
    set_aside = {*options.drop, *options.text_columns}
    if info.labels:
        declared = [name for name in info.labels if name not in set_aside]
        if not declared or options.labels not in (None, len(declared)):
            raise InputError(
                f"the file says that its labels are the {len(info.labels)} columns "
                f"{show_some(info.labels, 3)}; leave labels out, or list the ones to use by name"
            )
        return declared
    names = [name for name in frames.column_names(frame) if name not in set_aside]
    if options.labels is None:
        hint = info.labels_hint and f" ({info.labels_hint})"
        raise InputError(
            f"the file does not say which columns are the labels{hint}; give labels (how many of "
            "the last columns, or their names) or tags (one column of lists). It ends with "
            f"{show_some(names[-5:])}"
        )
    if options.labels >= len(names):
        raise InputError(
            f"{options.labels} labels leave no feature: it has {len(names)} columns "
            f"({show_some(names)})"
        )
    return names[-options.labels :]
