"""What a user says about a file, checked once."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from numbers import Integral
from typing import Any

from mldf.core.errors import InputError
from mldf.tables.cells import show, show_some, tidy
from mldf.tables.grid import Grid
from mldf.tables.sheet import Request


@dataclass
class Options:
    """The arguments of `load_dataset`, and `target`: a column of classes in place of labels."""

    labels: Any = None
    tags: str | None = None
    target: str | None = None
    id_column: str | None = None
    drop: Any = ()
    categorical: Any = ()
    tag_separator: str | None = None
    header: bool | None = None
    decimal: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if isinstance(self.labels, Integral):
            if isinstance(self.labels, bool) or int(self.labels) < 1:
                raise InputError(
                    f"labels must count the last columns or list their names, not {self.labels}"
                )
            self.labels = int(self.labels)
        elif self.labels is not None:
            self.labels = _names(self.labels, "labels")
            if not self.labels:
                raise InputError("labels must name at least one column")
        self.drop = _names(self.drop, "drop")
        self.categorical = _names(self.categorical, "categorical")
        for key in ("tags", "target", "id_column", "tag_separator", "encoding"):
            value = getattr(self, key)
            if value is not None and not (isinstance(value, str) and value):
                raise InputError(f"{key} must be one piece of text, not {value!r}")
        self.tags, self.target, self.id_column = (
            name and tidy(name) for name in (self.tags, self.target, self.id_column)
        )
        if sum(choice is not None for choice in (self.labels, self.tags, self.target)) > 1:
            raise InputError("give only one of labels, tags and target")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal must be '.' or ',', not {self.decimal!r}")
        if self.header not in (None, True, False):
            raise InputError(f"header must be true or false, not {self.header!r}")
        if twice := [name for name, count in Counter(self.named).items() if count > 1]:
            raise InputError(f"the column {show(twice[0])} is named twice in the arguments")

    @property
    def single_columns(self) -> list[str]:
        return [name for name in (self.tags, self.target, self.id_column) if name]

    @property
    def named(self) -> list[str]:
        labels = self.labels if isinstance(self.labels, list) else []
        return [*labels, *self.single_columns, *self.drop, *self.categorical]

    def request(self) -> Request:
        return Request(
            as_text=frozenset([*self.single_columns, *self.drop, *self.categorical]),
            known_names=frozenset(self.named),
            labels_chosen=any((self.labels, self.tags, self.target)),
            header=self.header,
            decimal=self.decimal,
            encoding=self.encoding or "utf-8",
        )


def require_columns(grid: Grid, names: Iterable[str]) -> None:
    for name in names:
        if name not in grid.positions:
            lowered = {other.lower(): other for other in grid.names[:10_000]}
            close = [lowered[key] for key in get_close_matches(name.lower(), lowered, n=1)]
            hint = f"did you mean {show(close[0])}?" if close else f"it has {show_some(grid.names)}"
            raise InputError(f"there is no column {show(name)}; {hint}")


def _names(given: Any, argument: str) -> list[str]:
    if given is None:
        return []
    if isinstance(given, str):
        given = [given]
    if not isinstance(given, Iterable):
        raise InputError(f"{argument} must be a list of column names, not {given!r}")
    return [tidy(str(name)) for name in given]
