"""Make this folder's files. Run it with the Python of commit 87bfadc.

logged-model/   a model as the release logged it
scores.csv      that model's scores for rows.csv, which holds the encoded columns
project.tar.gz  the study's folder and its store, as if they had been made in /project
"""

import shutil
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
from contextlib import chdir, closing
from pathlib import Path

import mlflow
import numpy as np
import pandas as pd

import mldf

HERE = Path(__file__).resolve().parent
CONFIG = """\
study: released
repeats: 2
log_models: true
ablations: {}
datasets: [{name: ponds, path: ponds.csv, labels: 2}]
methods: [{name: forest, method: rf-pct, params: {n_estimators: 3}}]
"""


def run_study():
    random = np.random.RandomState(0)
    ponds = pd.DataFrame({"depth": random.rand(40).round(2), "reeds": random.randint(9, size=40)})
    ponds["soil"] = random.choice(["clay", "peat", "sand"], 40)
    ponds["heron"] = (ponds["depth"] > 0.5).astype(int)
    ponds["teal"] = ((ponds["soil"] == "clay") | (ponds["reeds"] > 6)).astype(int)
    ponds.to_csv("ponds.csv", index=False)
    Path("study.yaml").write_text(CONFIG)
    command = [sys.executable, "-c", "from mldf.cli import main; main()", "reproduce"]
    subprocess.run([*command, "--configfile", "study.yaml", "--cores", "1"], check=True)


def keep_model():
    (model,) = (file.parent for file in Path("mlruns").rglob("MLmodel"))
    shutil.copytree(model, HERE / "logged-model", dirs_exist_ok=True)
    data = mldf.load_dataset("ponds.csv", labels=2)
    rows = pd.DataFrame(data.X[:8].astype(float), columns=data.feature_names)
    rows.to_csv(HERE / "rows.csv", index=False)
    mlflow.pyfunc.load_model(str(model)).predict(rows).to_csv(HERE / "scores.csv", index=False)


def without_owner(file):
    return file.replace(uid=0, gid=0, uname="", gname="", deep=False)


def keep_project():
    with closing(sqlite3.connect("mlflow.db")) as made:
        dump = "\n".join(made.iterdump()).replace(str(Path.cwd()), "/project")
    Path("mlflow.db").unlink()
    with closing(sqlite3.connect("mlflow.db")) as rewritten:
        rewritten.executescript(dump)
    patterns = ("mlflow.db", "mlruns/mldf/models", "reports/*/models", "reports/**/*.json")
    with tarfile.open(HERE / "project.tar.gz", "w:gz") as archive:
        for path in sorted(path for pattern in patterns for path in Path().glob(pattern)):
            archive.add(path, filter=without_owner)


with tempfile.TemporaryDirectory() as folder, chdir(folder):
    run_study()
    keep_model()
    keep_project()
