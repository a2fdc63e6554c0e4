"""The message for a name that is not among the known ones."""

import difflib
from collections.abc import Collection


def unknown(what: str, name: object, known: Collection[str]) -> str:
    close = difflib.get_close_matches(str(name).lower(), known, n=1)
    guess = f" (did you mean {close[0]!r}?)" if close else ""
    return f"unknown {what} {name!r}{guess}; choose from {', '.join(known)}"
