"""What a reader is asked for, and what it returns."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from mldf.core.errors import InputError
from mldf.tables.grid import Grid


@dataclass(frozen=True)
class Request:
    as_text: frozenset[str] = frozenset()  # columns to keep as written, though they look numeric
    known_names: frozenset[str] = frozenset()  # names by which to recognise a header
    labels_chosen: bool = False  # the caller says which the labels are, so the file need not
    n_features: int | None = None  # of the model that the rows are for
    header: bool | None = None
    decimal: str | None = None
    encoding: str = "utf-8"


@dataclass(frozen=True)
class Sheet:
    grid: Grid
    labels: list[str] | None = None  # if the file says which they are
    n_train: int | None = None
    named: bool = True  # False if the names only number the columns
    indexed: bool = False  # an index:value file, where a column that is absent is all 0


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name before any refusal."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error


@contextmanager
def parsing(what: str) -> Iterator[None]:
    """Around a library's parser, which answers a damaged file with errors of any type."""
    try:
        yield
    except InputError:
        raise
    except MemoryError:
        raise InputError("it does not fit in memory") from None
    except Exception as error:
        detail = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(f"it is damaged, or not {what} ({detail})") from error


def numbered(prefix: str, count: int, first: int = 1) -> list[str]:
    return [f"{prefix}{number}" for number in range(first, first + count)]
