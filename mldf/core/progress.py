"""Progress bars. They appear on a terminal only, and not at all with MLDF_PROGRESS=0."""

import os
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

_DELAY = 2  # seconds, so that quick work shows nothing


def progress(steps: Iterable[Any] | None, title: str, **options: Any) -> tqdm:
    """Return a bar on standard error that goes when it ends. The options are tqdm's."""
    off = os.environ.get("MLDF_PROGRESS", "").strip().lower() in ("0", "false", "no", "off")
    settings = {"delay": _DELAY, "leave": False} | options
    return tqdm(steps, title, disable=True if off else None, **settings)
