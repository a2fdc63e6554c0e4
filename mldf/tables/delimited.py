"""CSV and its relatives. The csv module splits the rows, and the cells are typed here.

pandas' reader would pad a short row without a word, and cannot say which line a row was on.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from mldf.core.errors import InputError
from mldf.tables import decimals
from mldf.tables.cells import MISSING, show
from mldf.tables.grid import Grid, named_like_identifier
from mldf.tables.layout import Layout, find_layout, records
from mldf.tables.limits import check_shape
from mldf.tables.sheet import Request, Sheet

_BATCH_CELLS = 200_000
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?", re.IGNORECASE)


def read(lines: list[str], request: Request) -> Sheet:
    layout = find_layout(lines, request)
    names = [name or f"Unnamed: {position}" for position, name in enumerate(layout.names)]
    check_shape(sum(map(bool, lines)), len(names))
    verbatim = np.array([name in request.as_text for name in names])
    is_text = verbatim | [named_like_identifier(name) for name in names]

    numbers, starts = [np.zeros((0, len(names)))], []
    for batch_lines, cells in _batches(lines, layout):
        numbers.append(_numbers(cells, is_text))
        starts += batch_lines
    grid = Grid(names, np.vstack(numbers), lines=np.array(starts))
    del numbers
    if grid.n_rows:
        texts = _texts(lines, layout, is_text)
        marks = _marks(texts, verbatim)
        if request.decimal == "," or any("," in "".join(texts[position]) for position in marks):
            # Whether 1,234 or 1.234 is over a thousand shows in the other columns.
            texts = _texts(lines, layout, np.ones_like(is_text))
            marks = _marks(texts, verbatim)
        grid = _with_texts(grid, texts, marks, request.decimal)

    _refuse_totals(grid, starts)
    unnamed = [name for name, heading in zip(names, layout.names, strict=True) if not heading]
    blank = [name for name in unnamed if _is_blank(grid.column(name))]
    return Sheet(grid.without(blank), named=layout.header is not None)


def _refuse_totals(grid: Grid, lines: list[int]) -> None:
    """A spreadsheet's last row of sums would pass for one more row of data."""
    if grid.n_rows < 3:
        return
    sums, last = np.nansum(grid.numbers[:-1], axis=0), grid.numbers[-1]
    # With one value above it, a sum is only a repeat.
    telling = (np.nan_to_num(grid.numbers[:-1]) != 0).sum(axis=0) > 1
    summed = telling & np.isclose(last, sums, rtol=1e-4, atol=0)
    titled = any(
        _TOTAL.fullmatch(str(column.iloc[-1]).strip()) and (column == column.iloc[-1]).sum() == 1
        for column in grid.others.values()
    )
    only_sums = grid.n_rows > 5 and summed.sum() > 1 and summed[telling].all()
    if only_sums or (titled and (summed.any() or np.isnan(last[telling]).all())):
        raise InputError(f"line {lines[-1]} holds the totals of the rows above it; delete it")


def _batches(lines: list[str], layout: Layout) -> Iterator[tuple[list[int], np.ndarray]]:
    width = len(layout.names)
    least = max((n for n, name in enumerate(layout.names, 1) if name), default=width)
    starts, rows = [], []
    for line, cells in records(lines, layout.delimiter, layout.first_line):
        if cells == layout.header and not all(map(decimals.is_number, cells)):
            continue  # files that were joined
        if len(cells) != width:
            if len(cells) < least or any(map(str.strip, cells[width:])):
                count = "1 value" if len(cells) == 1 else f"{len(cells)} values"
                raise InputError(
                    f"line {line} has {count}, but the table has {least} columns: "
                    f"{show(lines[line - 1])}"
                )
            cells = (cells + [""] * width)[:width]
        starts.append(line)
        rows.append(cells)
        if len(rows) * width > _BATCH_CELLS:
            yield starts, np.array(rows, dtype=object)
            starts, rows = [], []
    if rows:
        yield starts, np.array(rows, dtype=object)


def _numbers(cells: np.ndarray, is_text: np.ndarray) -> np.ndarray:
    """The batch as floats. A column that holds anything else is marked in `is_text`."""
    numbers = np.zeros(cells.shape)
    with suppress(ValueError):
        numbers[:, ~is_text] = _floats(cells[:, ~is_text])
        return numbers
    for position in np.flatnonzero(~is_text):
        try:
            numbers[:, position] = _floats(cells[:, position])
        except ValueError:
            is_text[position] = True
    return numbers


def _floats(cells: np.ndarray) -> np.ndarray:
    texts = cells.ravel().tolist()
    if "_" in "".join(texts):
        raise ValueError("Python would read a code such as 2019_01 as a number")
    if not MISSING.isdisjoint(texts):
        texts = ["nan" if text in MISSING else text for text in texts]
    return np.fromiter(map(float, texts), float, len(texts)).reshape(cells.shape)


def _texts(lines: list[str], layout: Layout, wanted: np.ndarray) -> dict[int, np.ndarray]:
    if not wanted.any():
        return {}
    cells = np.vstack([cells[:, wanted] for _, cells in _batches(lines, layout)])
    return dict(zip(np.flatnonzero(wanted).tolist(), cells.T, strict=True))


def _marks(texts: dict[int, np.ndarray], verbatim: np.ndarray) -> dict[int, set[str]]:
    """The decimal marks that each column of numbers could have."""
    marks = {}
    for position, cells in texts.items():
        values = set(map(str.strip, cells))
        if not verbatim[position] and decimals.is_mostly_numbers(values):
            marks[position] = decimals.possible_marks(values)
    return marks


def _with_texts(
    grid: Grid, texts: dict[int, np.ndarray], marks: dict[int, set[str]], decimal: str | None
) -> Grid:
    certain = {mark for possible in marks.values() if len(possible) == 1 for mark in possible}
    others = {}
    for position, cells in texts.items():
        name = grid.names[position]
        grid.numbers[:, position] = 0
        may_be_key = named_like_identifier(name) and not any("," in cell for cell in cells)
        if position in marks and not may_be_key:
            possible = marks[position] if len(marks[position]) < 2 else certain
            if mark := decimal or (min(possible) if len(possible) == 1 else None):
                codes, values = pd.factorize(cells)
                plain = [decimals.plain(value.strip(), mark) for value in values]
                cells = np.array(plain, dtype=object)[codes]
            with suppress(ValueError):
                grid.numbers[:, position] = _floats(cells)
                continue
        others[name] = pd.Series(cells, name=name, dtype=object)
    return replace(grid, others=others)


def _is_blank(column: pd.Series) -> bool:
    return all(pd.isna(cell) or not str(cell).strip() for cell in column)
