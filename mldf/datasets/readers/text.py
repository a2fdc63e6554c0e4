"""The lines of a text file, which may be compressed."""

import bz2
import gzip
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mldf._errors import InputError
from mldf.datasets import limits
from mldf.datasets.readers.sheet import parsing

OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open}


def plain_name(path: Path) -> Path:
    """The path without its compression suffix."""
    return path.with_suffix("") if path.suffix.lower() in OPENERS else path


def read_lines(path: Path) -> list[str]:
    """Every line, with any kind of line end as a newline."""
    opener = OPENERS.get(path.suffix.lower(), open)
    if opener is not open:
        _check_unpacked_size(path, opener)
    try:
        with opener(path, "rt", encoding="utf-8-sig") as stream:
            lines = stream.readlines()
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text; save it with the encoding UTF-8") from None
    for number, line in enumerate(lines, 1):
        if "\0" in line:
            raise InputError(f"line {number} is not UTF-8 text; save it with the encoding UTF-8")
    return lines


def _check_unpacked_size(path: Path, opener: Callable[..., Any]) -> None:
    size = 0
    with parsing(f"a {path.suffix} file"), opener(path, "rb") as stream:
        while block := stream.read(1 << 20):
            size += len(block)
            limits.check_bytes(size)
