"""How kernels are compiled: cached on disk, without the GIL, and without reference counts."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from numba import njit

_SHARED: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_INLINED: dict[str, Any] = {"forceinline": True, "no_cpython_wrapper": True}


@cache
def _folder_digest(folder: Path) -> str:
    sources = b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(sources).hexdigest()[:8]


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls. It cannot allocate: callers pass every buffer."""
    # numba notices edits to a cached function's own file only, not to the files of its callees.
    # It names the cache after the function, so the name carries a digest of the whole folder.
    function.__qualname__ += "_" + _folder_digest(Path(function.__code__.co_filename).parent)
    return njit(cache=True, nogil=True, **_SHARED)(function)


def step(function: Callable[..., Any]) -> Any:
    """Compile a part of a kernel, to be inlined where it is called."""
    return njit(**_SHARED, **_INLINED)(function)
