"""Numbers and lists as the report words them."""

from collections.abc import Iterable

from mldf.measures import MEASURES


def decimals(measure: str) -> int:
    # With many labels, methods differ in Hamming loss only in the fourth place.
    return 4 if measure == "hamming_loss" else 3


def score(measure: str, value: float) -> str:
    return f"{value:.{decimals(measure)}f}"


def gain(value: float) -> str:
    return f"{value:+z.4f}"


def p_value(p: float | None) -> str:
    if p is None:
        return "no test"
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def title(measure: str) -> str:
    """A measure's name, to start a line with."""
    name = MEASURES[measure].title
    return name[0].upper() + name[1:]


def in_sentence(measure: str) -> str:
    name = MEASURES[measure].title
    return name if measure == "hamming_loss" else name[0].lower() + name[1:]


def arrowed(measure: str) -> str:
    """A measure's name, with an arrow that points the better way."""
    return f"{title(measure)} {'↑' if MEASURES[measure].higher_is_better else '↓'}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def seconds(value: float) -> str:
    """Three significant digits, without an exponent."""
    return f"{value:.{2 if value < 10 else 1 if value < 100 else 0}f}"
