"""What a reader is asked for, and what it returns."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from mldf._errors import InputError
from mldf.datasets.grid import Grid


@dataclass(frozen=True)
class Request:
    as_text: frozenset[str] = frozenset()  # columns to keep as written, where the format is untyped
    known_names: frozenset[str] = frozenset()  # columns that the caller expects
    labels_chosen: bool = False  # the caller says which the labels are, so the file need not
    header: bool | None = None
    n_features: int | None = None  # of the model that the rows are for


@dataclass(frozen=True)
class Sheet:
    grid: Grid
    labels: list[str] | None = None  # if the file says which they are
    n_train: int | None = None
    named: bool = True  # False if the names only number the columns
    first_index: int | None = None  # of an index:value file, where its features start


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
    except Exception as error:
        detail = " ".join(str(error).split())[:200] or type(error).__name__
        raise InputError(f"it is damaged, or not {what} ({detail})") from error


def numbered(prefix: str, count: int, first: int = 1) -> list[str]:
    return [f"{prefix}{number}" for number in range(first, first + count)]
