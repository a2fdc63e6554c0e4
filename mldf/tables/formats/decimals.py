"""Numbers as spreadsheets write them: with a decimal comma, or with separated thousands."""

import re
from collections.abc import Iterable

from mldf.tables.cells import MISSING, as_number

_GAPS = " \u00a0\u202f'’"


def _pattern(mark: str, group: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{group}{_GAPS}]\d{{3}})+|\d+)"
    return re.compile(rf"[-+−]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?", re.ASCII)


_STYLES = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_TO_PLAIN = {".": str.maketrans("", "", "," + _GAPS), ",": str.maketrans(",", ".", "." + _GAPS)}


def is_number(text: str) -> bool:
    return as_number(text) is not None or any(style.fullmatch(text) for style in _STYLES.values())


def possible_marks(texts: Iterable[str]) -> set[str]:
    """The decimal marks under which all of a column's numbers are well formed."""
    marks = set(_STYLES)
    for text in texts:
        if ("," in text or "." in text) and is_number(text):
            marks = {mark for mark in marks if _STYLES[mark].fullmatch(text)}
    return marks


def is_mostly_numbers(texts: Iterable[str]) -> bool:
    numeric = [is_number(text) for text in texts if text not in MISSING]
    return 2 * sum(numeric) >= len(numeric)


def plain(text: str, mark: str) -> str:
    """The number with a decimal point and nothing else. Other text is left as it is."""
    return text.translate(_TO_PLAIN[mark]) if _STYLES[mark].fullmatch(text) else text
