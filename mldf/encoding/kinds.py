"""Deciding what a column holds: numbers, categories, identifiers, or nothing usable."""

import re
from string import digits

import numpy as np
import pandas as pd

from mldf.core.errors import InputError
from mldf.tables.cells import distinct, not_a_number, numbers_of, show, usual_spellings
from mldf.tables.grid import Grid, named_like_identifier

# With fewer rows than this, a column may well be all different by chance.
_ENOUGH_ROWS = 20
_SURELY_KEYS = ("id", "unnamed: 0", "__index_level_0__")
_DATE = re.compile(r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](\d\d){1,2})([T ]\d\d?:.*)?")
_DRESSED_NUMBER = re.compile(r"[-+−(]?[$€£¥]?\s?[-+−]?\d[\d.,'’\s]*[%$€£¥)]?")
_MEASUREMENT = re.compile(r"[-+<>~]?\s?\d+[.,]\d+\s?[^\d\s]{0,6}")


def is_identifier(column: pd.Series) -> bool:
    """Whether every row has its own value, and the name or the values look like a key's."""
    if column.dtype.kind in "bmMc" or len(column) < 2:
        return False
    codes, texts = distinct(column)
    n_different = len(np.unique(codes[codes >= 0]))
    # A column called just "id" is a key even with gaps and repeats, unless it counts that word.
    lenient = str(column.name).lower() in _SURELY_KEYS and n_different > max(2, len(codes) / 2)
    if n_different < len(codes) and not lenient:
        return False
    numbers = [number for number in numbers_of(texts) if number is not None]
    if named_like_identifier(str(column.name)):
        return all(number.is_integer() for number in numbers)
    if _is_declared(column) and len(column) >= _ENOUGH_ROWS:
        return True
    if 2 * len(numbers) >= len(texts) or any(map(_is_no_key, texts)):
        return False
    if all(text[0].isdigit() for text in texts) and len({t.lstrip(digits) for t in texts}) == 1:
        return False  # whole numbers with a unit
    numbered = all(re.search(r"\d", text) for text in texts)
    return len(column) >= (5 if numbered else _ENOUGH_ROWS)


def categories_of(grid: Grid, name: str) -> list[str] | None:
    """The column's categories, or None if it is numeric. Anything else is refused by name."""
    column = grid.others[name]
    if column.dtype.kind in "biuf":
        return None
    if column.dtype.kind == "c":
        raise InputError(f"column {show(name)} holds complex numbers, which are not supported")
    codes, texts = distinct(column)
    if column.dtype.kind in "mM" or (
        texts and not _is_declared(column) and all(map(_DATE.fullmatch, texts))
    ):
        raise InputError(f"column {show(name)} holds dates or times; make them numbers or drop it")
    numbers = numbers_of(texts)
    if _is_declared(column):
        return None if set(numbers) <= {0, 1} and len(set(numbers)) == len(texts) else texts
    if None not in numbers:
        return None
    _refuse_spoilt_numbers(grid, name, codes, texts, np.array([n is None for n in numbers]))
    counts = dict(zip(texts, np.bincount(codes[codes >= 0]).tolist(), strict=True))
    categories = sorted(set(usual_spellings(counts).values()))
    _refuse_free_text(name, categories, sum(counts.values()))
    return categories


def _is_declared(column: pd.Series) -> bool:
    return isinstance(column.dtype, pd.CategoricalDtype)


def _is_no_key(text: str) -> bool:
    if len(text.split()) > 1 or _DATE.fullmatch(text) or _MEASUREMENT.fullmatch(text):
        return True
    # Scripts that put no spaces between words must not pass for keys.
    return bool(_DRESSED_NUMBER.fullmatch(text)) or not (text.isascii() or re.search(r"\d", text))


def _refuse_spoilt_numbers(
    grid: Grid, name: str, codes: np.ndarray, texts: list[str], is_word: np.ndarray
) -> None:
    word_rows = np.flatnonzero(np.append(is_word, False)[codes])
    dressed = [bool(_DRESSED_NUMBER.fullmatch(t) or _MEASUREMENT.fullmatch(t)) for t in texts]
    numeric = ~is_word | dressed
    mostly_numbers = 2 * numeric[codes[codes >= 0]].sum() >= (codes >= 0).sum()
    if mostly_numbers or numeric.sum() > 2 * (~numeric).sum():
        row = int(word_rows[0])
        raise InputError(
            f"{grid.place(row)}, column {show(name)}: {not_a_number(texts[codes[row]])}, in a "
            "column of numbers; correct or empty it, or mark the column as categorical"
        )


def _refuse_free_text(name: str, texts: list[str], n_values: int) -> None:
    words = np.mean([len(text.split()) for text in texts])
    length = np.mean([len(text) for text in texts])
    seldom_repeats = 2 * len(texts) > n_values
    many = len(texts) >= _ENOUGH_ROWS
    if (seldom_repeats and (many or words >= 3 or length > 40)) or (many and words >= 6):
        raise InputError(
            f"column {show(name)} holds free text ({len(texts):,} different values in "
            f"{n_values:,} rows); drop it, or mark it as the identifier or as categorical"
        )
