"""A model's predictions for a file, and the table that `mldf predict` writes."""

import csv
import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import numpy as np
import pandas as pd

from mldf.base.classifier import decide
from mldf.cli.console import count, note, working
from mldf.core.errors import InputError
from mldf.core.files import atomic_path
from mldf.core.progress import progress
from mldf.datasets.dataset import Dataset
from mldf.tables.cells import show

_BATCH_ROWS = 8192
_OTHER_FORMATS = {".xlsx", ".xls", ".ods", ".parquet", ".json", ".arff", ".mat", ".mldf"}
_OTHER_FORMATS |= {".gz", ".bz2", ".xz", ".zip"}
# A spreadsheet computes nothing from a plain number, or from a sign on its own.
_FORMULA = re.compile(r"(?![-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\Z)\s*[-+=@].", re.DOTALL)


def delimiter_for(output: str) -> str:
    suffix = Path(output).suffix.lower()
    if suffix in _OTHER_FORMATS:
        raise InputError(f"{output}: predictions are written as .csv or .tsv, not as {suffix}")
    return "\t" if suffix == ".tsv" else ","


def predict_rows(model: Any, data: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Return the scores, (n_rows, n_labels), and the decisions in the same shape, as 0 and 1."""
    parts, n_rows = [], len(data.Y)
    with progress(None, "Predicting", total=n_rows, unit="row") as bar:
        for start in range(0, n_rows, _BATCH_ROWS):
            parts.append(model.predict_proba(data.X[start : start + _BATCH_ROWS]))
            bar.update(len(parts[-1]))
    scores = np.vstack(parts)
    return scores, decide(model, scores)


def prediction_frame(model: Any, data: Dataset, *, decisions: bool, scores: bool) -> pd.DataFrame:
    values, decided = predict_rows(model, data)
    target = model.target_encoder_
    parts, names = [data.set_aside], target.names
    if decisions and target.multilabel:
        parts.append(pd.DataFrame(decided, columns=names))
    elif decisions:
        heading = (model.source_ or {}).get("options", {}).get("target", "class")
        parts.append(pd.DataFrame({heading: target.decode(decided)}))
    if scores:
        headings = [f"{name} score" for name in names] if decisions else names
        parts.append(pd.DataFrame(values, columns=headings))
    frame = pd.concat(parts, axis=1)
    for name in frame.columns[frame.columns.duplicated()]:
        raise InputError(f"two columns of the predictions would be named {show(name)}")
    return frame


def as_spreadsheet_text(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def write_predictions(
    frame: pd.DataFrame, path: Path | None, delimiter: str, *, verbatim: bool
) -> None:
    """Write to `path`, or else to standard output."""
    texts = {name: frame[name].map(str) for name in frame.select_dtypes(exclude="number")}
    cells = [*frame.columns, *(text for column in texts.values() for text in column)]
    if not verbatim and (formulas := [text for text in cells if _FORMULA.match(text)]):
        note(
            f"Put ' before {count(len(formulas), 'cell')} that a spreadsheet would compute, "
            f"such as {show(formulas[0])}; --verbatim does not"
        )
        frame = frame.copy(deep=False)
        for name, column in texts.items():
            frame[name] = column.map(as_spreadsheet_text)
        frame = frame.rename(columns=as_spreadsheet_text)
    # Minimal quoting misses a lone carriage return, and the semicolon at which some spreadsheets
    # would start a new cell.
    awkward = any("\r" in text or ";" in text for text in cells)
    quoting = csv.QUOTE_NONNUMERIC if awkward else csv.QUOTE_MINIMAL
    with _opened(path) as stream:
        frame.to_csv(stream, sep=delimiter, index=False, lineterminator="\n", quoting=quoting)


@contextmanager
def _opened(path: Path | None) -> Iterator[TextIO]:
    if path is None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        yield sys.stdout
        sys.stdout.flush()
        return
    with (
        working(f"Writing {path.name}"),
        atomic_path(path) as draft,
        draft.open("w", encoding="utf-8", newline="") as stream,
    ):
        yield stream
