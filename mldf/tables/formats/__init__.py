"""One reader per file format, and the choice between them.

A reader is a module here with two functions, and its name in `READERS`:

    recognises(source: Source) -> bool
    read(source: Source, request: Request) -> tuple[pd.DataFrame, FileInfo]
"""

from importlib import import_module
from pathlib import Path

import pandas as pd

from mldf.core.errors import InputError
from mldf.tables.reading import FileInfo, Request
from mldf.tables.source import Source

# The first that recognises a file reads it. Binary formats come first, and any text is delimited.
READERS = ("unsupported", "matlab", "parquet", "arff", "libsvm", "delimited")


def read_table(path: Path, request: Request) -> tuple[pd.DataFrame, FileInfo]:
    """Return a file's columns as a frame, and what else the file says."""
    source = Source(path, request.encoding)
    readers = (import_module(f"{__name__}.{name}") for name in READERS)
    reader = next(reader for reader in readers if reader.recognises(source))
    frame, info = reader.read(source, request)
    if not len(frame):
        raise InputError("it has no data rows")
    return frame, info
