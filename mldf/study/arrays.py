"""A dataset as one .npz file, which a job loads without any of the readers."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from mldf.core.files import atomic_path
from mldf.study.results import FORMAT_VERSION


@dataclass(frozen=True)
class Arrays:
    X: Any  # ndarray or CSR
    Y: np.ndarray
    label_names: list[str]
    n_train: int | None
    input_shape: tuple[int, ...] | None
    checksum: str
    feature_names: list[str] = field(default_factory=list)


def write_arrays(path: Path, data: Any) -> None:
    """Store anything with the attributes of `Arrays`."""
    X = data.X
    features: dict[str, Any] = {"X": X}
    if sparse.issparse(X):
        features = {"data": X.data, "indices": X.indices, "indptr": X.indptr, "shape": X.shape}
    with atomic_path(path) as draft:
        np.savez(
            draft,
            format_version=FORMAT_VERSION,
            Y=data.Y,
            label_names=np.array(data.label_names, str),
            feature_names=np.array(data.feature_names, str),
            n_train=-1 if data.n_train is None else data.n_train,
            input_shape=np.array(data.input_shape or (), int),
            checksum=data.checksum,
            **features,
        )


def read_arrays(path: Path) -> Arrays:
    with np.load(path) as stored:
        if "X" in stored:
            X = stored["X"]
        else:
            parts = (stored["data"], stored["indices"], stored["indptr"])
            X = sparse.csr_matrix(parts, shape=tuple(stored["shape"]))
        n_train = int(stored["n_train"])
        return Arrays(
            X=X,
            Y=stored["Y"],
            label_names=stored["label_names"].tolist(),
            n_train=None if n_train < 0 else n_train,
            input_shape=tuple(stored["input_shape"].tolist()) or None,
            checksum=str(stored["checksum"]),
            feature_names=stored["feature_names"].tolist() if "feature_names" in stored else [],
        )
