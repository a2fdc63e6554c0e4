"""A column that lists each row's labels."""

import ast
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from mldf.core.errors import InputError
from mldf.tables.cells import MISSING, as_text, show, show_some, tidy
from mldf.tables.frames import place

_SEPARATORS = ",;|"
_LIST = re.compile(r"\[.*\]|\{.*\}|\(\s*(['\"].*)?\)", re.DOTALL)
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\"""")


@dataclass(frozen=True)
class TagLists:
    rows: list[list[str]]  # each row's tags, tidy but as spelt
    declared: list[str]  # in order, the labels that cells list even where absent, as [1, 0] does


def split_tags(
    cells: pd.Series, separator: str | None = None, known: Sequence[str] = ()
) -> TagLists:
    """Return each row's tags. `known` tags settle how to split."""
    values = [_unwrap(cell) for cell in cells.astype(object).tolist()]
    if "?" in values:
        raise InputError(
            f"{place(cells, values.index('?'))}, column {show(cells.name)}: the tags are unknown "
            "('?'); leave the cell empty if there are none"
        )
    texts = {cell for cell in values if isinstance(cell, str)}
    known_set = frozenset(known)
    separator = separator or _find_separator(texts - known_set, str(cells.name), known_set)
    rows = []
    for cell in values:
        if isinstance(cell, str):
            cell = [cell] if cell in known_set else cell.split(separator)
        rows.append(list(filter(None, map(tidy, cell))))
    return TagLists(rows, [])


def _unwrap(cell: object) -> str | list[str]:
    """The tags of a list, or of a list as Python or JSON print it; else the text to split."""
    if isinstance(cell, list | np.ndarray):
        return [as_text(tag) for tag in cell if tag is not None]
    text = "" if pd.isna(cell) else tidy(as_text(cell))
    if text in MISSING and text != "?":
        return []
    if re.fullmatch(r"(<[^<>]+>)+", text):  # as Stack Exchange exports them
        return text[1:-1].split("><")
    if not _LIST.fullmatch(text):
        return text
    inside = text[1:-1].strip()
    if not _QUOTED.sub("", inside).strip(", \n"):
        try:
            # Through UTF-16, to join the surrogate pairs that JSON writes for an emoji.
            tags = [ast.literal_eval(tag) for tag in _QUOTED.findall(inside)]
            return [tag.encode("utf-16", "surrogatepass").decode("utf-16") for tag in tags]
        except (SyntaxError, ValueError):
            return inside
    return re.split(r"[,\s]+", inside) if re.fullmatch(r"[\d,\s]+", inside) else inside


def _find_separator(texts: set[str], name: str, known: frozenset[str]) -> str:
    found = [mark for mark in _SEPARATORS if any(mark in text for text in texts)]
    if not found:
        # Is "great tit" one tag or two? Words that turn up in other cells leave it open.
        for mark in "\n /+":
            words = Counter(word for text in texts for word in set(text.split(mark)))
            split = [text for text in texts if mark in text]
            if known and any(known.issuperset(text.split(mark)) for text in split):
                return mark
            if mark == "\n" and split:
                return mark
            if not known and any(words[word] > 1 for text in split for word in text.split(mark)):
                found = [mark, ","]
                break
    if len(found) > 1 and known:
        return max(found, key=lambda mark: _count_known(texts, mark, known))
    if len(found) > 1:
        example = min(text for text in texts if found[0] in text)
        raise InputError(
            f"column {show(name)}: cannot tell what separates the tags, as in {show(example)}; "
            f"set the tag separator to one of {show_some(found)}"
        )
    return found[0] if found else ","


def _count_known(texts: set[str], mark: str, known: frozenset[str]) -> int:
    return sum(tidy(tag) in known for text in texts for tag in text.split(mark))
