"""One reader per file format."""

from pathlib import Path

from mldf.datasets.readers import arff, matlab
from mldf.datasets.readers.sheet import Request, Sheet


def read_sheet(path: Path, request: Request) -> Sheet:
    return (matlab if path.suffix == ".mat" else arff).read(path, request)
