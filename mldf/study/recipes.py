"""Turn a recipe into an estimator."""

import inspect
import pkgutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mldf.core.errors import InputError
from mldf.methods import Recipe, is_recipe


def build(
    recipe: Recipe, *, seed: int, threads: int = 1, input_shape: tuple[int, ...] | None = None
) -> Any:
    """Make the estimator, and any that its params name.

    Each gets `random_state`, `n_jobs` and `input_shape` if it takes them and the recipe is silent.
    """
    path = recipe["estimator"]
    maker = resolve(path)
    arguments = inspect.signature(maker).parameters
    given = recipe.get("params") or {}
    if not isinstance(given, dict):
        raise InputError(f"the params of {path} must be a mapping, not {given!r}")

    # XGBoost's estimators name their arguments in a base class, so only an instance lists them.
    open_ended = any(each.kind is each.VAR_KEYWORD for each in arguments.values())
    accepted = {*arguments, *(_default_params(maker) if open_ended else ())}
    offered: dict[str, Any] = {"random_state": seed, "input_shape": input_shape}
    # One thread is scikit-learn's default, and some of its estimators warn if told so.
    if threads > 1 or not path.startswith("sklearn."):
        offered["n_jobs"] = threads
    params = {key: value for key, value in offered.items() if key in accepted and value is not None}
    inner_threads = 1 if "n_jobs" in params else threads

    def made(value: Any) -> Any:
        if is_recipe(value):
            return build(value, seed=seed, threads=inner_threads, input_shape=input_shape)
        if isinstance(value, dict):
            return {key: made(item) for key, item in value.items()}
        return [made(item) for item in value] if isinstance(value, list) else value

    for key, value in given.items():
        if key not in arguments and not open_ended:
            raise InputError(f"{path} has no argument {key!r}; it takes {', '.join(arguments)}")
        # YAML has no tuples, and arguments such as feature_range insist on one.
        wants_tuple = key in arguments and isinstance(arguments[key].default, tuple)
        params[key] = tuple(made(value)) if wants_tuple and isinstance(value, list) else made(value)
    try:
        return maker(**params)
    except TypeError as error:
        raise InputError(f"{path} cannot be made from these params: {error}") from error


def resolve(path: str) -> Callable[..., Any]:
    """Import a class or a function that returns an estimator, also from the working folder."""
    # Last, so that a stray file there cannot stand in for an installed package.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        maker = pkgutil.resolve_name(path)
    except Exception as error:
        raise InputError(f"cannot import {path!r}: {type(error).__name__}: {error}") from error
    if not callable(maker):
        raise InputError(f"{path!r} is not a class; write its full path, as in sklearn.svm.SVC")
    return maker


def _default_params(maker: Callable[..., Any]) -> dict[str, Any]:
    try:
        return maker().get_params(deep=False)
    except (TypeError, AttributeError):
        return {}
