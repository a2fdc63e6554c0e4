"""Checking, before any work is done, that its result can be written."""

import os
import tempfile
from pathlib import Path

from mldf.core.errors import InputError


def writable_path(output: str, *inputs: str) -> Path:
    """Return where to write. A link is followed, so that replacing the file keeps the link."""
    path = Path(os.path.realpath(os.path.expanduser(output)))  # noqa: PTH111
    try:
        if output.endswith(("/", os.sep)) or (path.exists() and not path.is_file()):
            raise InputError(f"{output or '.'}: the output must be a file, not a folder or device")
        for source in (file for name in inputs for file in _files_behind(name)):
            if path.exists() and os.path.exists(source) and path.samefile(source):  # noqa: PTH110
                raise InputError(f"{output}: the output would overwrite the input {source}")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"{output}: cannot write there (the file is read-only)")
        folder = next(parent for parent in path.parents if parent.exists())
        tempfile.NamedTemporaryFile(dir=folder, prefix=".partial-", suffix=f"-{path.name}").close()
    except OSError as error:
        raise InputError(f"{output}: cannot write there ({error.strerror})") from None
    return path


def _files_behind(name: str) -> list[Path]:
    """An ARFF file's labels may be listed in an XML file beside it."""
    path = Path(name).expanduser()
    return [path, *(path.parent.glob("*.xml") if ".arff" in path.name.lower() else [])]
