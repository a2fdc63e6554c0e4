"""The catalogue, the built-in datasets and a reader for each file format. Internal."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from mldf.datasets.dataset import Dataset, load_dataset

__all__ = ["Dataset", "load_dataset"]


def __getattr__(name: str) -> Any:
    # On demand, so that the workflow can read the catalogue without loading pandas.
    if name in __all__:
        from mldf.datasets import dataset

        return getattr(dataset, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
