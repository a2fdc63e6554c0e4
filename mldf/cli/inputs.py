"""The files that the commands read, with what a user should be told about them."""

from pathlib import Path
from typing import Any

import mldf
from mldf.cli.console import note, working
from mldf.core.errors import InputError
from mldf.datasets.dataset import Dataset
from mldf.datasets.loading import read_dataset
from mldf.datasets.new_rows import FORM_OPTIONS, Like
from mldf.encoding.categories import Categories
from mldf.tables.cells import show_some
from mldf.tables.frames import column
from mldf.tables.reading import naming


def training_rows(file: str, options: dict[str, Any]) -> Dataset:
    try:
        with working(f"Reading {file}"):
            return read_dataset(file, options)
    except InputError as error:
        # The refusal that every new user meets should name the options as they are typed.
        message = str(error).replace("; give labels (", "; give --labels (")
        raise InputError(message.replace(") or tags (", "), --target or --tags (")) from None


def saved_model(path: str, n_jobs: int) -> Any:
    with working(f"Loading {path}"):
        model = mldf.load_model(path)
    if not hasattr(model, "predict_proba"):
        raise InputError(f"{path}: a {type(model).__name__} makes no predictions")
    with naming(Path(path)):
        Like.of(model)
    return model.set_params(n_jobs=n_jobs)


def new_rows(file: str, model: Any, options: dict[str, Any], *, with_labels: bool) -> Dataset:
    like = Like.of(model)
    multilabel = like.target.multilabel
    if with_labels and not multilabel and not (options.get("target") or like.earlier.target):
        raise InputError(f"{file}: the model predicts one class per row; give --target")
    if wrong := options.keys() & ({"target"} if multilabel else {"labels", "tags"}):
        kind = "sets of labels" if multilabel else "one class per row"
        raise InputError(f"--{wrong.pop()} does not suit this model, which predicts {kind}")
    kept = {name: value for name, value in like.earlier.given.items() if name not in options}
    if flags := [_flag(name, kept[name]) for name in FORM_OPTIONS if name in kept]:
        note(f"Reading {file} as the training file: {' '.join(flags)}")
    with working(f"Reading {file}"):
        data = read_dataset(file, options, like=model, with_labels=with_labels)
    for name, encoder in like.table.encoders.items():
        if isinstance(encoder, Categories) and (new := encoder.unseen(column(data.frame, name))):
            note(f"Column {name!r}: {show_some(new)} not seen in training; read as missing")
    return data


def _flag(name: str, value: Any) -> str:
    return f"--{name} {value}" if name != "header" else "--header" if value else "--no-header"
