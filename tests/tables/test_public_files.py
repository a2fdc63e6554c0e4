"""Files that other tools wrote. They are not ours to ship, so MLDF_TEST_FILES names a folder."""

import os
from pathlib import Path

import pytest

from mldf.datasets import load_dataset
from tests.datasets.ponds import refusal

FOLDER = Path(os.environ.get("MLDF_TEST_FILES") or "no folder")
pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="MLDF_TEST_FILES is not a folder")


@pytest.mark.parametrize(
    ("file", "shape", "n_train"),
    [
        ("meka_Music.arff", (592, 71, 6), None),  # Waikato/meka
        ("meka_Enron.arff.bz2", (1702, 1001, 53), None),  # Waikato/meka
        ("palm_image600_split.mat", (600, 294, 5), 400),  # KKimura360/MLC_toolbox
        ("libsvm_yeast_train.svm", (1500, 103, 14), None),  # ntucllab/libact
        ("xc_delicious_test.txt", (3185, 500, 983), None),  # aresPanos/mlgpf
    ],
)
def test_shape(file, shape, n_train):
    data = load_dataset(FOLDER / file)
    assert (*data.X.shape, data.Y.shape[1]) == shape
    assert data.n_train == n_train


def test_emotions_is_the_same_from_mat_and_from_headerless_csv():
    data = load_dataset(FOLDER / "palm_pm1_emotions.mat")  # ZesenChen/multi-label-dataset
    assert (*data.X.shape, data.Y.shape[1]) == (593, 72, 6)
    assert data.checksum == load_dataset(FOLDER / "csv_emotions.csv", labels=6).checksum


def test_targets_that_are_not_binary_are_refused():
    assert "not binary" in refusal(load_dataset, FOLDER / "meka_solar_flare_multitarget.arff")
