"""Loading a catalogue dataset, and checking it against its entry."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from mldf.core.errors import InputError
from mldf.datasets.catalogue import Entry
from mldf.datasets.download import fetch
from mldf.encoding.columns import Columns
from mldf.encoding.labels import label_matrix
from mldf.tables.arff_header import read_label_names
from mldf.tables.grid import Grid
from mldf.tables.sheet import Request, naming, read_sheet

# The literature gives labels per row to three decimals, rounded or cut.
_TOLERANCE = 0.0011


def load_benchmark(entry: Entry, folder: Path) -> dict[str, Any]:
    paths = [fetch(entry.name, file, folder) for file in entry.files]
    xml = next((path for path in paths if path.suffix == ".xml"), None)
    parts = sorted((path for path in paths if path != xml), key=lambda path: "-test" in path.name)
    with naming(folder / entry.name):
        sheets = [read_sheet(path, Request(labels_chosen=True)) for path in parts]
        grid = _join([sheet.grid for sheet in sheets])
        labels = sheets[0].labels or grid.names[-entry.labels :]
        label_names = read_label_names(xml) if xml and not sheets[0].named else labels
        Y = label_matrix(grid, labels)
        features = grid.without(labels)
        if len(features.names) == entry.features + 1:  # an identifier comes first
            features = features.without(features.names[:1])
        columns = Columns.learn(features)
        X = columns.encode(features)
        _check(entry, len(columns.names), Y)
    # The MAT files hold 0/1 features densely, which costs the methods time and memory.
    if not sheets[0].named and np.count_nonzero(X) < 0.1 * X.size:
        X = sparse.csr_matrix(X)
    return {
        "X": X,
        "Y": Y,
        "feature_names": columns.encoded_names,
        "label_names": list(entry.label_names or label_names),
        "credit": entry.credit,
        "n_train": sheets[0].grid.n_rows if len(sheets) == 2 else None,
    }


def _join(grids: list[Grid]) -> Grid:
    if len(grids) == 1:
        return grids[0]
    others = {
        name: pd.concat([grid.others[name] for grid in grids], ignore_index=True)
        for name in grids[0].others
    }
    return Grid(grids[0].names, np.vstack([grid.numbers for grid in grids]), others)


def _check(entry: Entry, n_features: int, Y: np.ndarray) -> None:
    found = (len(Y), n_features, Y.shape[1], Y.sum() / len(Y))
    expected = (entry.rows, entry.features, entry.labels, entry.labels_per_row)
    if found[:3] != expected[:3] or abs(found[3] - expected[3]) > _TOLERANCE:
        shape = "{:,} rows, {:,} features, {:,} labels and {:.3f} labels per row"
        raise InputError(
            f"read {shape.format(*found)}, but {entry.name} has {shape.format(*expected)}"
        )
