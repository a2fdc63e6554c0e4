"""The small table that every file in forms/ holds, and helpers to write and check others."""

import os
from pathlib import Path

import numpy as np
import pytest

from mldf.core.errors import InputError
from mldf.core.matrices import to_dense

FORMS = Path(__file__).with_name("forms")
FEATURES = ["depth", "flow", "shade"]
LABELS = ["heron", "cetti's warbler", "märzente"]
X = np.array([[1.5, 20, 0], [0, 35.25, 1], [2.75, 0, 1], [4, 12, 0], [0.5, 8, 1], [3, 0, 0]])
Y = np.array([[1, 0, 0], [0, 1, 1], [1, 1, 0], [0, 0, 0], [0, 0, 1], [1, 0, 1]])
CSV = (FORMS / "clean.csv").read_text(encoding="utf-8")
ARFF = (FORMS / "meka-labels-first.arff").read_text(encoding="utf-8")
LIBSVM = "0 1:1.5 2:20\n1,2 2:35.25 3:1\n0,1 1:2.75 3:1\n 1:4 2:12\n2 1:0.5 2:8 3:1\n0,2 1:3\n"

MIRROR = Path(os.environ.get("MLDF_DATA_MIRROR") or "no mirror").absolute()
needs_mirror = pytest.mark.skipif(not MIRROR.is_dir(), reason="MLDF_DATA_MIRROR is not a folder")


def write(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def assert_same(actual, expected):
    np.testing.assert_array_equal(to_dense(actual), np.array(expected, dtype=float), strict=False)
    assert actual.shape == np.shape(expected)


def assert_ponds(data, named=True):
    assert_same(data.X, X)
    assert_same(data.Y, Y)
    if named:
        assert (data.feature_names, data.label_names) == (FEATURES, LABELS)


def refusal(function, *arguments, **options):
    with pytest.raises(InputError) as caught:
        function(*arguments, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)
