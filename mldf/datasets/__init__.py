"""`load_dataset`, the catalogue and its downloads."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mldf.datasets.loading import Dataset, load_dataset

__all__ = ["Dataset", "load_dataset"]


def __getattr__(name: str) -> Any:
    # On demand, so that the workflow can read the catalogue without loading pandas.
    if name in __all__:
        from mldf.datasets import loading

        return getattr(loading, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
