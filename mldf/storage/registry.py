"""The types that a model file may hold, and the words in which their checks are written.

A tag and the names of a type's fields are part of the format. Its class and module are not.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

Check = TypeVar("Check", bound=Callable[..., Any])


class Damaged(Exception):
    """A model contradicts itself or the format."""


class Unstorable(Exception):
    """A model holds something that the format has no place for."""


class Kind(NamedTuple):
    tag: str
    cls: Any
    role: str
    check: Callable[..., Any]
    state: tuple[str, ...] | None  # an estimator's fitted attributes; None for a NamedTuple


BY_TAG: dict[str, Kind] = {}
BY_CLASS: dict[type, Kind] = {}


def register(
    tag: str, cls: type, role: str | None = None, state: Sequence[str] | None = None
) -> Callable[[Check], Check]:
    """Allow a NamedTuple, or an estimator with the fitted attributes `state`, under `tag`.

    This decorates the type's check. Types that can stand in for each other share a role, and their
    checks take the same arguments.
    """

    def add(function: Check) -> Check:
        kind = Kind(tag, cls, role or tag, function, None if state is None else tuple(state))
        BY_TAG[tag] = BY_CLASS[cls] = kind
        return function

    return add


def check(role: str, value: Any, *context: Any) -> Any:
    """Check that `value` can play `role`, and return what its type's check returns."""
    kind = BY_CLASS.get(type(value))
    if kind is None or kind.role != role:
        raise Damaged(f"a value of type {type(value).__name__} stands in place of the {role}")
    return kind.check(value, *context)


def require(condition: Any, fault: str) -> None:
    if not condition:
        raise Damaged(fault)


def integer(value: Any, name: str, least: int = 0, most: int = 2**31 - 1) -> int:
    whole = type(value) in (int, np.int64)
    require(whole and least <= value <= most, f"{name} is not a whole number in {least}..{most}")
    return int(value)


def items(value: Any, name: str, least: int = 1) -> list[Any]:
    require(type(value) is list and len(value) >= least, f"the list of {name} is missing or short")
    return value


def array(value: Any, name: str, dtype: Any, *shape: int | None) -> np.ndarray:
    """None in `shape` allows any length."""
    require(type(value) is np.ndarray and value.dtype == dtype, f"{name} has the wrong type")
    fits = value.ndim == len(shape) and all(
        wanted in (None, length) for wanted, length in zip(shape, value.shape, strict=True)
    )
    require(fits, f"{name} has the wrong shape")
    return value


def within(values: np.ndarray, name: str, least: float, most: float) -> None:
    """NaN is within no range."""
    inside = not values.size or (least <= values.min().item() and values.max().item() <= most)
    require(inside, f"{name} is out of range")
