"""Numbers as spreadsheets write them: with a decimal comma, or with separated thousands."""

import re
from collections.abc import Iterable, Mapping

from mldf.tables.cells import MISSING, as_number

_GAPS = " \u00a0\u202f'’"
_VALUES_JUDGED = 1000


def _pattern(mark: str, group: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{group}{_GAPS}]\d{{3}})+|\d+)"
    return re.compile(rf"[-+−]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?", re.ASCII)


_STYLES = {".": _pattern(".", ","), ",": _pattern(",", ".")}
_TO_PLAIN = {".": str.maketrans("", "", "," + _GAPS), ",": str.maketrans(",", ".", "." + _GAPS)}


def is_number(text: str) -> bool:
    return as_number(text) is not None or any(style.fullmatch(text) for style in _STYLES.values())


class Evidence:
    """What a column's cells show of its decimal mark. They may come in parts."""

    def __init__(self) -> None:
        self.marks = set(_STYLES)  # under which all of its numbers are well formed
        self.has_comma = False
        self._is_number: dict[int, bool] = {}  # by the hash of each of its first distinct values

    def add(self, cells: Iterable[str]) -> None:
        for text in dict.fromkeys(map(str.strip, cells)):
            if len(self._is_number) < _VALUES_JUDGED and text not in MISSING:
                self._is_number[hash(text)] = is_number(text)
            if "," in text or "." in text:
                self.has_comma |= "," in text
                if is_number(text):
                    self.marks = {mark for mark in self.marks if _STYLES[mark].fullmatch(text)}

    @property
    def is_mostly_numbers(self) -> bool:
        return 2 * sum(self._is_number.values()) >= len(self._is_number)


def choose_marks(columns: Mapping[int, Evidence], decimal: str | None) -> dict[int, str | None]:
    """Return the mark of each column of numbers. One that allows both follows the others."""
    columns = {position: each for position, each in columns.items() if each.is_mostly_numbers}
    certain = {mark for each in columns.values() if len(each.marks) == 1 for mark in each.marks}
    marks = {}
    for position, each in columns.items():
        possible = each.marks if len(each.marks) < 2 else certain
        marks[position] = decimal or (min(possible) if len(possible) == 1 else None)
    return marks


def plain(text: str, mark: str) -> str:
    """The number with a decimal point and nothing else. Other text is left as it is."""
    return text.translate(_TO_PLAIN[mark]) if _STYLES[mark].fullmatch(text) else text
