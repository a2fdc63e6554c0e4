"""CSV and its relatives. The csv module splits the rows, and the cells are typed here.

pandas' reader would pad a short row without a word, and cannot say which line a row was on.
"""

import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pandas as pd

from mldf.core.errors import InputError
from mldf.tables.cells import MISSING, named_like_identifier, show
from mldf.tables.formats import decimals
from mldf.tables.formats.layout import Layout, find_layout, records
from mldf.tables.frames import make_frame
from mldf.tables.limits import check_shape
from mldf.tables.reading import FileInfo, Request
from mldf.tables.source import Source

_BATCH_CELLS = 200_000
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?", re.IGNORECASE)


def recognises(source: Source) -> bool:
    return True


def read(source: Source, request: Request) -> tuple[pd.DataFrame, FileInfo]:
    lines = source.lines
    layout = find_layout(lines, request)
    names = [name or f"Unnamed: {position}" for position, name in enumerate(layout.names)]
    check_shape(sum(map(bool, lines)), len(names))
    verbatim = np.array([request.wants_text(name) for name in names])
    is_text = verbatim | [named_like_identifier(name) for name in names]

    blocks, starts = [np.zeros((0, len(names)))], []
    for batch_lines, cells in _batches(lines, layout):
        blocks.append(_numbers(cells, is_text))
        starts += batch_lines
    numbers, others = np.vstack(blocks), {}
    del blocks
    if starts:
        texts = _texts(lines, layout, is_text)
        marks = _marks(texts, verbatim)
        if request.decimal == "," or any("," in "".join(texts[position]) for position in marks):
            # Whether 1,234 or 1.234 is over a thousand shows in the other columns.
            texts = _texts(lines, layout, np.ones_like(is_text))
            marks = _marks(texts, verbatim)
        others = _text_columns(names, numbers, texts, marks, request.decimal)

    frame = make_frame(names, numbers, others, np.array(starts))
    _refuse_totals(numbers, others, starts)
    unnamed = [name for name, heading in zip(names, layout.names, strict=True) if not heading]
    blank = [name for name in unnamed if _is_blank(frame[name])]
    return frame.drop(columns=blank), FileInfo(named=layout.header is not None)


def _refuse_totals(numbers: np.ndarray, others: dict[str, pd.Series], lines: list[int]) -> None:
    """A spreadsheet's last row of sums would pass for one more row of data."""
    if len(numbers) < 3:
        return
    sums, last = np.nansum(numbers[:-1], axis=0), numbers[-1]
    # With one value above it, a sum is only a repeat.
    telling = (np.nan_to_num(numbers[:-1]) != 0).sum(axis=0) > 1
    summed = telling & np.isclose(last, sums, rtol=1e-4, atol=0)
    titled = any(
        _TOTAL.fullmatch(str(column.iloc[-1]).strip()) and (column == column.iloc[-1]).sum() == 1
        for column in others.values()
    )
    only_sums = len(numbers) > 5 and summed.sum() > 1 and summed[telling].all()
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


def _text_columns(
    names: list[str],
    numbers: np.ndarray,
    texts: dict[int, np.ndarray],
    marks: dict[int, set[str]],
    decimal: str | None,
) -> dict[str, pd.Series]:
    """Return the columns that stay text, and write the others into `numbers`."""
    certain = {mark for possible in marks.values() if len(possible) == 1 for mark in possible}
    others = {}
    for position, cells in texts.items():
        name = names[position]
        numbers[:, position] = 0
        may_be_key = named_like_identifier(name) and not any("," in cell for cell in cells)
        if position in marks and not may_be_key:
            possible = marks[position] if len(marks[position]) < 2 else certain
            if mark := decimal or (min(possible) if len(possible) == 1 else None):
                codes, values = pd.factorize(cells)
                plain = [decimals.plain(value.strip(), mark) for value in values]
                cells = np.array(plain, dtype=object)[codes]
            with suppress(ValueError):
                numbers[:, position] = _floats(cells)
                continue
        others[name] = pd.Series(cells, name=name, dtype=object)
    return others


def _is_blank(column: pd.Series) -> bool:
    return all(pd.isna(cell) or not str(cell).strip() for cell in column)
