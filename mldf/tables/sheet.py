"""A reader's frame as a Grid."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from mldf.tables import frames
from mldf.tables.cells import named_like_identifier, numbered
from mldf.tables.formats import read_table
from mldf.tables.grid import Grid
from mldf.tables.reading import Request, naming

__all__ = ["Request", "Sheet", "naming", "numbered", "read_sheet"]


@dataclass(frozen=True)
class Sheet:
    grid: Grid
    labels: list[str] | None
    n_train: int | None
    named: bool
    indexed: bool


def read_sheet(path: Path, request: Request) -> Sheet:
    frame, info = read_table(path, request)
    names = frames.column_names(frame)
    kept = [n for n in names if n in frame and (n in request.as_text or named_like_identifier(n))]
    others: dict[str, pd.Series] = {
        name: frame[name].reset_index(drop=True) for name in [*frames.non_numeric(frame), *kept]
    }
    grid = Grid(names, frames.numbers(frames.without(frame, others), names), others)
    if frame.index.name == "line":
        grid = replace(grid, lines=frame.index.to_numpy())
    return Sheet(grid, info.labels, info.n_train, info.named, info.indexed)
