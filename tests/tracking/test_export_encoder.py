"""A model with a pretrained text encoder, from the shell to its export."""

import shutil
from pathlib import Path

import numpy as np
from mlflow import pyfunc

from mldf import load_model
from tests.cli.shell import mldf, predictions
from tests.encoding.test_sentences import X, Y, folder  # noqa: F401


def test_a_text_encoder_goes_along(folder, monkeypatch):  # noqa: F811
    monkeypatch.chdir(folder.parent)
    X.join(Y).to_csv("train.csv", index=False)
    X[:2].to_csv("new.csv", index=False)
    reading = ("--labels", 2, "--text", "text", "--text-encoder", folder)
    mldf("fit", "train.csv", *reading, "-j", 1, "-o", "m.mldf")
    assert str(folder) in mldf("info", "m.mldf").stdout
    wanted = load_model("m.mldf").predict_proba(X[:2])
    folder.rename("moved")
    assert "--text-encoder" in mldf("export", "m.mldf", "-o", "model", status=1).stderr
    found = predictions("m.mldf", "new.csv", "--scores", "--text-encoder", "moved")
    np.testing.assert_allclose(found, wanted)
    mldf("export", "m.mldf", "-o", "model", "--text-encoder", "moved")
    shutil.rmtree("moved")
    assert "onnxruntime==" in Path("model/requirements.txt").read_text()
    np.testing.assert_allclose(pyfunc.load_model("model").predict(X[:2])[list(Y)], wanted)
