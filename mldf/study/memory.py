"""How much memory a job asks for. docs/benchmarks.md has the measurements behind the factors."""

SMALL_DATASET_MB = 800

_IMPORTS_MB = 600  # half for the job, and half for what starts it on a cluster node
_BYTES_PER_FEATURE_CELL = 24  # three dense copies, which an estimator of the user's may need
_BYTES_PER_LABEL_CELL = 200  # six cascades' representations, and one layer's trees
_BYTES_PER_CHARACTER = 300  # four runs start at each, and their matrix is copied a few times
_BYTES_PER_KERNEL_CELL = 10
_MOST_KERNEL_ROWS = 10_000  # a larger dataset's split has so many that MLDF+ approximates


def job_memory_mb(rows: int, features: int, labels: int, characters: int = 0) -> int:
    """An estimate for any method on a dataset of this shape, with so much text."""
    cascade = _BYTES_PER_LABEL_CELL * rows * labels
    kernels = _BYTES_PER_KERNEL_CELL * min(rows, _MOST_KERNEL_ROWS) ** 2
    size = _BYTES_PER_FEATURE_CELL * rows * features + max(cascade, kernels)
    size += _BYTES_PER_CHARACTER * characters
    return round(_IMPORTS_MB + size / 2**20)
