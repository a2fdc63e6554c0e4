"""Sizes past which input is refused before memory is spent on it. See docs/formats.md."""

from mldf._errors import InputError

MAX_BYTES = 2 * 2**30  # of a file, once unpacked
MAX_ROWS = 100_000_000
MAX_COLUMNS = 10_000_000
MAX_CELLS = 1_000_000_000  # of anything held dense, which labels always are
MAX_LINE = 64 * 2**20  # characters


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"it holds more than the limit of {MAX_BYTES:,} bytes once unpacked")


def check_shape(rows: int, columns: int, what: str = "columns", *, dense: bool = True) -> None:
    if rows > MAX_ROWS:
        raise InputError(f"{rows:,} rows are over the limit of {MAX_ROWS:,}")
    if columns > MAX_COLUMNS:
        raise InputError(f"{columns:,} {what} are over the limit of {MAX_COLUMNS:,}")
    if dense and rows * columns > MAX_CELLS:
        raise InputError(
            f"{rows:,} rows of {columns:,} {what} are over the limit of {MAX_CELLS:,} cells"
        )
