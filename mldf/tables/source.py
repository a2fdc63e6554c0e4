"""A file that is to be read: its name, its first bytes, and its whole content or its lines."""

import bz2
import gzip
import re
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any

from mldf.core.errors import InputError
from mldf.tables import limits
from mldf.tables.charsets import codec
from mldf.tables.reading import parsing

_START_BYTES = 256
_UNPACKERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open}


def plain_name(path: Path) -> Path:
    """Return the path without its compression suffix."""
    return path.with_suffix("") if path.suffix.lower() in _UNPACKERS else path


class Source:
    def __init__(self, path: Path, encoding: str) -> None:
        if path.exists() and not path.is_file():
            raise InputError("it is a folder or a stream, not a file")
        self.path, self.encoding = path, encoding
        self.suffix = plain_name(path).suffix.lower()
        self._open = _UNPACKERS.get(path.suffix.lower(), open)
        limits.check_bytes(path.stat().st_size, path.stat().st_size)
        with path.open("rb") as stream:
            self.start = stream.read(_START_BYTES)
        if self._open is not open:
            with path.open("rb") as packed, parsing(f"a {path.suffix} file"):
                self.start = self._measure(packed)

    def content(self) -> bytes:
        """Return the bytes of a binary format."""
        if self._open is not open:
            raise InputError("only text formats are read compressed; unpack it")
        return self.path.read_bytes()

    @cached_property
    def lines(self) -> list[str]:
        """The lines without their ends."""
        name = codec(self.encoding, self.start)
        not_text = (
            f"is not {name.upper()} text; save the file as UTF-8, or give its encoding, such as "
            "windows-1252"
        )
        try:
            # A byte that cannot be decoded becomes a surrogate, so that its line can be named.
            with self._open(self.path, "rt", encoding=name, errors="surrogateescape") as stream:
                text = stream.read().removeprefix("\ufeff")
        except (UnicodeError, LookupError):
            raise InputError(f"it {not_text}") from None
        if bad := re.search("[\0\ud800-\udfff]", text):
            line = text.count("\n", 0, bad.start()) + 1
            binary = "holds a zero byte, so it is binary, damaged or UTF-16"
            raise InputError(f"line {line} {binary if bad[0] == chr(0) else not_text}")
        if not text or text.isspace():
            raise InputError("it is empty")
        limits.check_shape(text.count("\n"), 0)
        lines = text.removesuffix("\n").split("\n")
        if max(map(len, lines)) > limits.MAX_LINE:
            raise InputError(f"a line is over the limit of {limits.MAX_LINE:,} characters")
        return lines

    def _measure(self, packed: Any) -> bytes:
        """Refuse an oversized archive before it costs memory, and return its first bytes."""
        with self._open(packed) as stream:
            start = stream.read(_START_BYTES)
            while stream.read(1 << 20):
                limits.check_bytes(stream.tell(), packed.tell())
        return start
