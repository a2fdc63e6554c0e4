"""A saved model, as `predict` and `evaluate` use it on a file."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import mldf
from mldf.cascade.explain import known_feature_names, known_label_names
from mldf.cli.console import note, working
from mldf.cli.training_rows import is_dataset_name, read_dataset
from mldf.core.errors import InputError
from mldf.core.matrices import Matrix
from mldf.core.progress import progress
from mldf.datasets.new_rows import read_new_rows
from mldf.datasets.options import Options
from mldf.datasets.table import Table
from mldf.encoding.columns import Columns, category_codes
from mldf.tables.cells import distinct, show_some
from mldf.tables.sheet import naming, numbered

_BATCH_ROWS = 8192
_LABEL_OPTIONS = {"labels", "tags", "target"}
_FORM_OPTIONS = ("header", "decimal", "encoding")


class SavedModel:
    def __init__(self, path: str, n_jobs: int) -> None:
        with working(f"Loading {path}"):
            model = mldf.load_model(path)
        if not hasattr(model, "predict_proba"):
            raise InputError(f"{path}: a {type(model).__name__} makes no predictions")
        self.multilabel: bool = model._multilabel
        self.label_names = known_label_names(model)
        self.columns: Columns = model._columns or Columns(known_feature_names(model))
        self._named = model._columns is not None
        self.source: dict[str, Any] = getattr(model, "_source", None) or {}
        with naming(Path(path)):
            self._fitted_with = _stored_options(self.source)
        self.target: str | None = self._fitted_with.target

        # The reader encodes the rows, so from here on the model sees plain matrices.
        model._columns, model.n_features_in_ = None, len(self.columns.encoded_names)
        vars(model).pop("feature_names_in_", None)
        self._model = model.set_params(n_jobs=n_jobs)

    def read(self, file: str, given: dict[str, Any], *, with_labels: bool = False) -> Table:
        if with_labels and not self.multilabel and not (given.get("target") or self.target):
            raise InputError(f"{file}: the model predicts one class per row; give --target")
        if wrong := given.keys() & ({"target"} if self.multilabel else {"labels", "tags"}):
            kind = "sets of labels" if self.multilabel else "one class per row"
            raise InputError(f"--{wrong.pop()} does not suit this model, which predicts {kind}")
        if is_dataset_name(file):
            table = read_dataset(file, given)
            with naming(Path(file)):
                return self._line_up(table, with_labels)
        options = self._options(given)
        if kept := [name for name in _FORM_OPTIONS if name in options and name not in given]:
            note(f"Reading {file} as the training file: {_as_flags(options, kept)}")
        # A class takes one column, should the file's columns have to be matched by position.
        names = self.label_names if self.multilabel else [self.target or "class"]
        with working(f"Reading {file}"):
            table = read_new_rows(file, self.columns, names, with_labels=with_labels, **options)
        self._note_unseen_categories(table)
        return table

    def predict(self, X: Matrix) -> tuple[np.ndarray, np.ndarray]:
        """Return the scores, and what the model's `predict` makes of them."""
        parts = []
        with progress(None, "Predicting", total=X.shape[0], unit="row") as bar:
            for start in range(0, X.shape[0], _BATCH_ROWS):
                parts.append(self._model.predict_proba(X[start : start + _BATCH_ROWS]))
                bar.update(len(parts[-1]))
        scores = np.vstack(parts)
        return scores, self._model._decide(scores)

    def _options(self, given: dict[str, Any]) -> dict[str, Any]:
        """The labels, identifier and categories are not repeated: the model knows them by name."""
        stored = self._fitted_with
        options = {name: getattr(stored, name) for name in (*_FORM_OPTIONS, "tag_separator")}
        if not given.keys() & _LABEL_OPTIONS:
            options |= {"tags": stored.tags, "target": stored.target}
        options = {name: value for name, value in options.items() if value is not None} | given
        named = Options(**options).named
        dropped = [name for name in stored.drop if name not in named]
        return options | {"drop": [*given.get("drop", []), *dropped]}

    def _line_up(self, table: Table, with_labels: bool) -> Table:
        """A named dataset, by position for a model that has no names."""
        n_features, n_labels = len(self.columns.names), len(self.label_names)
        if self._named:
            table = replace(table, X=self.columns.encode(table.grid))
        elif table.X.shape[1] != n_features:
            raise InputError(f"it has {table.X.shape[1]} features, and the model {n_features}")
        if not with_labels:
            return table
        if not self.multilabel or table.Y is None:
            raise InputError("it has sets of labels, and the model predicts one class per row")
        if self.label_names == numbered("y", len(table.label_names)):
            return table
        positions = {name: position for position, name in enumerate(table.label_names)}
        if missing := [name for name in self.label_names if name not in positions]:
            raise InputError(f"of the model's {n_labels} labels, it lacks {show_some(missing)}")
        return replace(table, Y=table.Y[:, [positions[name] for name in self.label_names]])

    def _note_unseen_categories(self, table: Table) -> None:
        for name, categories in self.columns.categories.items():
            column = table.grid.column(name)
            values = _unseen(column, categories)
            if values:
                note(f"Column {name!r}: {show_some(values)} not seen in training; read as missing")


def _unseen(column: Any, categories: list[str]) -> list[str]:
    codes, texts = distinct(column)
    unseen = codes[(codes >= 0) & (category_codes(column, categories) < 0)]
    return [texts[code] for code in np.unique(unseen)]


def _stored_options(source: Any) -> Options:
    try:
        return Options(**source.get("options", {}))
    except (AttributeError, TypeError):
        raise InputError("its options for reading are damaged, or from a later mldf") from None


def _as_flags(options: dict[str, Any], names: list[str]) -> str:
    header = "--header" if options.get("header") else "--no-header"
    return " ".join(header if name == "header" else f"--{name} {options[name]}" for name in names)
