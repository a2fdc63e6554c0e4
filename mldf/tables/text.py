"""The lines of a text file, which may be compressed."""

import bz2
import gzip
from collections.abc import Callable
from pathlib import Path
from typing import Any

import webencodings

from mldf.core.errors import InputError
from mldf.tables import limits
from mldf.tables.cells import show
from mldf.tables.reading import parsing

_UNPACKERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open}


def plain_name(path: Path) -> Path:
    """The path without its compression suffix."""
    return path.with_suffix("") if path.suffix.lower() in _UNPACKERS else path


def read_lines(path: Path, encoding: str) -> list[str]:
    """The lines without their ends. A byte-order mark overrules `encoding`."""
    try:
        text, _ = webencodings.decode(_read_bytes(path), encoding, errors="strict")
    except LookupError:
        raise InputError(f"there is no encoding named {show(encoding)}") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"line {line} is not {error.encoding.upper()} text; save the file as UTF-8, or give "
            "its encoding, such as windows-1252"
        ) from None
    if (position := text.find("\0")) >= 0:
        line = text.count("\n", 0, position) + 1
        raise InputError(f"line {line} holds a zero byte, so it is binary, damaged or UTF-16")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    limits.check_shape(text.count("\n"), 0)
    lines = text.removesuffix("\n").split("\n")
    if max(map(len, lines)) > limits.MAX_LINE:
        raise InputError(f"a line is over the limit of {limits.MAX_LINE:,} characters")
    return lines


def _read_bytes(path: Path) -> bytes:
    unpack = _UNPACKERS.get(path.suffix.lower())
    if unpack is None:
        return path.read_bytes()
    size = 0
    with path.open("rb") as packed, parsing(f"a {path.suffix} file"), unpack(packed) as stream:
        # Measured first, so that an oversized archive costs no memory.
        while block := stream.read(1 << 20):
            size += len(block)
            limits.check_bytes(size, packed.tell())
        stream.seek(0)
        return stream.read()
