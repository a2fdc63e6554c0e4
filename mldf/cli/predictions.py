"""The table that `mldf predict` writes."""

import csv
import io
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import pandas as pd

from mldf.cli.console import count, note, working
from mldf.cli.saved_model import SavedModel
from mldf.core.errors import InputError
from mldf.core.files import atomic_path
from mldf.datasets.table import Table
from mldf.tables.cells import show

_OTHER_FORMATS = {".xlsx", ".xls", ".ods", ".parquet", ".json", ".arff", ".mat", ".mldf"}
_OTHER_FORMATS |= {".gz", ".bz2", ".xz", ".zip"}
# A spreadsheet computes nothing from a plain number, or from a sign on its own.
_FORMULA = re.compile(r"(?![-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\Z)\s*[-+=@].", re.DOTALL)


def delimiter_for(output: str) -> str:
    suffix = Path(output).suffix.lower()
    if suffix in _OTHER_FORMATS:
        raise InputError(f"{output}: predictions are written as .csv or .tsv, not as {suffix}")
    return "\t" if suffix == ".tsv" else ","


def prediction_frame(
    model: SavedModel, table: Table, *, decisions: bool, scores: bool
) -> pd.DataFrame:
    values, decided = model.predict(table.X)
    parts, names = [table.identifiers], model.label_names
    if decisions and model.multilabel:
        parts.append(pd.DataFrame(decided.astype("uint8"), columns=names))
    elif decisions:
        parts.append(pd.DataFrame({model.target or "class": decided}))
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
