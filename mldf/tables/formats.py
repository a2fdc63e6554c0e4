"""One reader per file format, and the choice between them."""

from pathlib import Path

import pandas as pd

from mldf.core.errors import InputError
from mldf.tables import arff, delimited, libsvm, matlab
from mldf.tables.limits import check_bytes
from mldf.tables.reading import FileInfo, Request
from mldf.tables.text import plain_name, read_lines

_NOT_READ = {
    b"PK\x03\x04": "a zip archive or a spreadsheet; unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "a spreadsheet; save it as CSV",
    b"\xfd7zXZ\0": "an xz archive; unpack it",
    b"version https://git-lfs": "a Git LFS pointer, not the data; run git lfs pull",
}


def read_table(path: Path, request: Request) -> tuple[pd.DataFrame, FileInfo]:
    """Return a file's columns as a frame, and what else the file says."""
    if path.exists() and not path.is_file():
        raise InputError("it is a folder or a stream, not a file")
    size = path.stat().st_size
    check_bytes(size, size)
    with path.open("rb") as stream:
        start = stream.read(32)
    for signature, kind in _NOT_READ.items():
        if start.startswith(signature):
            raise InputError(f"it is {kind}")

    suffix = plain_name(path).suffix.lower()
    if suffix in (".mat", ".parquet") and plain_name(path) != path:
        raise InputError("only text formats are read compressed; unpack it")
    if suffix == ".mat" or start.startswith(b"MATLAB 5.0 MAT-file"):
        frame, info = matlab.read(path, request)
    elif suffix == ".parquet" or start.startswith(b"PAR1\x15"):
        from mldf.tables import parquet  # loads pyarrow

        frame, info = parquet.read(path, request)
    else:
        frame, info = _read_text(path, suffix, request)
    if not len(frame):
        raise InputError("it has no data rows")
    return frame, info


def _read_text(path: Path, suffix: str, request: Request) -> tuple[pd.DataFrame, FileInfo]:
    lines = read_lines(path, request.encoding)
    if not any(map(str.strip, lines)):
        raise InputError("it is empty")
    if suffix == ".arff" or arff.recognises(lines):
        return arff.read(path, lines, request)
    if suffix in (".svm", ".libsvm") or (
        suffix not in (".csv", ".tsv") and libsvm.recognises(lines)
    ):
        return libsvm.read(lines)
    return delimited.read(lines, request)
