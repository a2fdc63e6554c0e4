"""Model files. Opening one runs no code from it, and no kernel sees it before it is checked.

`container` turns a description and arrays into bytes, and `values` a model into those two.
`forests`, `cascades`, `plus`, `scans` and `estimators` register the types that a file may hold,
each with its check. All is internal but for `mldf.load_model`.
"""

import os
from pathlib import Path
from typing import Any

from sklearn.utils.validation import check_is_fitted

from mldf.core.errors import InputError
from mldf.core.files import atomic_path
from mldf.storage import container, estimators, plus, scans, values  # noqa: F401
from mldf.storage.registry import Damaged, Unstorable


def save_model(model: Any, path: str | os.PathLike[str]) -> None:
    check_is_fitted(model)
    try:
        description, arrays = values.describe(model)
        estimators.check_fitted(model)  # never write what could not be read
        with atomic_path(path) as draft, draft.open("wb") as file:
            container.write(file, description, arrays)
    except Unstorable as error:
        raise InputError(
            f"{path}: a model file cannot hold {error}. Store this model with joblib.dump or "
            "pickle, whose files run code when they are opened, or with skops."
        ) from None
    except Damaged as error:
        raise InputError(f"{path}: the model cannot be saved: {error}.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}.") from error


def is_storable(estimator: Any) -> bool:
    """Whether a file can hold this estimator's type and parameters. It need not be fitted."""
    try:
        values.describe(estimator)
    except Unstorable:
        return False
    return True


def load_model(path: str | os.PathLike[str]) -> Any:
    """Return the fitted estimator that `save` wrote to `path`. No code in the file is run."""
    try:
        with Path(path).open("rb") as file:
            model = values.rebuild(*container.read(file))
        estimators.check_fitted(model)
    except Damaged as error:
        raise InputError(f"{path}: the model file is damaged: {error}.") from None
    except RecursionError:
        raise InputError(f"{path}: the model file is damaged: it is nested too deeply.") from None
    except InputError as error:
        raise InputError(f"{path}: {error}.") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from error
    return model
