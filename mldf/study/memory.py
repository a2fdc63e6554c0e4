"""How much memory a job asks for."""

SMALL_DATASET_MB = 800


def job_memory_mb(rows: int, features: int, labels: int) -> int:
    """An estimate for any method on a dataset of this shape: imports, features and scores."""
    return round(600 + (32 * rows * features + 600 * rows * labels) / 2**20)
