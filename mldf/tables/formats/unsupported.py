"""Files that are not read. Each is refused as what it is, before it is mistaken for CSV."""

import re
from typing import NoReturn

from mldf.core.errors import InputError
from mldf.tables.reading import Request
from mldf.tables.source import Source

_SIGNATURES = {
    b"PK\x03\x04": "a zip archive or a spreadsheet; unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "a spreadsheet; save it as CSV",
    b"\xfd7zXZ\0": "an xz archive; unpack it",
    b"version https://git-lfs": "a Git LFS pointer, not the data; run git lfs pull",
}
_TEXTS = {rb'\s*(\[\s*)?\{\s*"': "JSON", rb"__label__[^\s,;]* ": "in fastText's format"}


def recognises(source: Source) -> bool:
    return _kind(source) is not None


def read(source: Source, request: Request) -> NoReturn:
    raise InputError(f"it is {_kind(source)}")


def _kind(source: Source) -> str | None:
    for signature, kind in _SIGNATURES.items():
        if source.start.startswith(signature):
            return kind
    start = source.start.removeprefix(b"\xef\xbb\xbf")
    for pattern, kind in _TEXTS.items():
        if source.suffix not in (".csv", ".tsv") and re.match(pattern, start):
            return f"{kind}, which is not read; save it as CSV or Parquet"
    return None
