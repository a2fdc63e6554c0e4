"""Made `estimators/` and `commands/`, with the Python of an install of mldf 0.1.0 (87bfadc):

    python tests/released/make_models.py

They stand for the files that users have, so never make them again with a later mldf. The tests
share the rows and `observe` with this script.
"""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import sklearn
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import jaccard_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

import mldf
from mldf.baselines import DBPNN, ECC, MLFE, RAkEL

ESTIMATORS = Path(__file__).with_name("estimators")
COMMANDS = Path(__file__).with_name("commands")
LABELS = ["reed", "sedge", "Swainson's thrush"]


def matrix(rows):
    """From arithmetic alone, so that the rows are the same with every NumPy."""
    X = (rows[:, None] ** 2 * [3, 5, 7, 11, 13, 17] + np.arange(6)) % 101 / 50 - 1
    noise = rows[:, None] * [7, 11, 13] % 17 / 17 - 0.5
    return X, (X[:, :3] + X[:, 1:4] + noise > 0).astype(np.int8)


def gaps(rows):
    X, Y = matrix(rows)
    X[rows % 7 == 0, 4] = np.nan
    return X, Y.astype(bool)


def constant_label(rows):
    X, Y = matrix(rows)
    return X, np.column_stack([Y, np.zeros_like(rows)])


def sparse_rows(rows):
    X, Y = matrix(rows)
    words = np.zeros((len(rows), 90))
    words[np.arange(len(rows))[:, None], np.arange(3) * 30 + Y * 15 + rows[:, None] % 4] = 1
    return sparse.csr_matrix(np.column_stack([X[:, 0], words])), Y


def frame(rows):
    """New rows, from 24 on, bring a category that training did not."""
    X, Y = gaps(rows)
    table = pd.DataFrame(X.round(2)).add_prefix("x")
    table.insert(0, "id", [f"pond-{row}" for row in rows])
    soil = np.array(["clay", "peat", "löss"])[(Y[:, 0] + rows % 2)]
    table.insert(2, "soil", np.where(rows == 25, "sand", soil))
    table["shade"] = np.where(Y[:, 1] ^ (rows % 5 == 0), "dark", "light")
    return table, pd.DataFrame(Y.astype(int), columns=LABELS)


def numeric_frame(rows):
    X, Y = matrix(rows)
    return pd.DataFrame(X).add_prefix("x"), Y


def label_frame(rows):
    X, Y = matrix(rows)
    return X, pd.DataFrame(Y, columns=LABELS)


def classes(rows):
    X, Y = matrix(rows)
    return X, np.array(["low", "mid", "high"])[Y[:, :2].sum(axis=1)]


def frame_and_classes(rows):
    return frame(rows)[0], matrix(rows)[1][:, :2].sum(axis=1) * 10


TRAINING_ROWS, NEW_ROWS = np.arange(24), np.arange(24, 32)


def _forest():
    return mldf.PCTForestClassifier(3, max_depth=4, random_state=0)


def _cascade(measure, learners=None):
    return mldf.MLDFClassifier(
        measure, feature_reuse="mean", max_layers=2, n_folds=2, learners=learners
    )


def _gcforest(**settings):
    return mldf.GCForestClassifier(n_estimators=2, n_folds=2, max_layers=2, **settings)


def _scanner():
    return mldf.MultiGrainedScanner([7], stride=2, n_estimators=2, n_folds=2, passthrough=True)


def _tree():
    return DecisionTreeClassifier(max_depth=2)


# A name that starts with "sklearn" holds scikit-learn's own estimators.
CASES = {
    "forest-matrix": (_forest, gaps),
    "forest-sparse": (_forest, sparse_rows),
    "forest-frame": (_forest, frame),
    "forest-numeric-frame": (_forest, numeric_frame),
    "forest-label-frame": (_forest, label_frame),
    "forest-classes": (_forest, classes),
    "forest-frame-classes": (_forest, frame_and_classes),
    "mldf-row-reuse": (partial(_cascade, "ranking_loss"), frame),
    "mldf-label-reuse": (lambda: _cascade("macro_auc", [_forest()]), matrix),
    "plus-words": (partial(mldf.MLDFPlusClassifier, "micro_f1"), sparse_rows),
    "plus-frame": (mldf.MLDFPlusClassifier, frame),
    "plus-own-measure": (
        lambda: mldf.MLDFPlusClassifier(partial(jaccard_score, average="micro"), max_layers=1),
        matrix,
    ),
    "gcforest": (_gcforest, classes),
    "gcforest-scanning": (partial(_gcforest, windows=[2], input_shape=(2, 3)), classes),
    "scanner": (_scanner, frame),
    "ecc": (partial(ECC, n_chains=2), frame),
    "ecc-sparse": (partial(ECC, n_chains=2), sparse_rows),
    "rakel": (partial(RAkEL, subset_size=2), constant_label),
    "dbpnn": (partial(DBPNN, n_hidden=4, max_epochs=5), classes),
    "mlfe": (MLFE, gaps),
    "mlfe-sparse": (partial(MLFE, max_exact_rows=12), sparse_rows),
    "sklearn-ecc": (lambda: ECC(LogisticRegression(), n_chains=2), constant_label),
    "sklearn-rakel": (lambda: RAkEL(_tree(), subset_size=2), matrix),
    "sklearn-pipeline": (lambda: make_pipeline(StandardScaler(), _forest()), label_frame),
    "sklearn-cascade": (
        lambda: _cascade("coverage", [_tree(), LogisticRegression()]),
        constant_label,
    ),
}
UNFITTED = [_forest, partial(_cascade, "coverage"), mldf.MLDFPlusClassifier, _gcforest, _scanner]
UNFITTED += [ECC, RAkEL, DBPNN, MLFE]

ATTRIBUTES = """classes_ n_labels_ label_names_ n_features_in_ feature_names_in_ n_layers_ history_
thresholds_ penalty_ n_epochs_ approximation_ beta1_ beta2_""".split()  # noqa: SIM905

# The training file, the new rows, and the options of `mldf fit`.
FITS = {
    "labels": ("labels.csv", "new.csv", "--labels 3"),
    "tags": ("tags.csv", "new.csv", "--tags birds --tag-separator ; --method mldf"),
    "target": ("target.csv", "new.csv", "--target depth --drop x5 --method rf-pct"),
    "libsvm": ("rows.libsvm", "new.libsvm", "--method rf-pct"),
    "no-header": ("bare.csv", "bare-new.csv", "--labels 3 --no-header --decimal , --method rf-pct"),
}


def observe(model, X):
    """Return all that a caller can see of a fitted model, as JSON's types."""
    seen = {name: getattr(model, name) for name in ATTRIBUTES if hasattr(model, name)}
    if hasattr(model, "predict"):
        seen |= {"scores": model.predict_proba(X), "predictions": model.predict(X)}
        seen["type of predictions"] = np.asarray(seen["predictions"]).dtype.str
    else:
        seen |= {"scores": model.transform(X), "names": model.get_feature_names_out()}
    # With categories, 0.1.0's importances did not line up with the columns.
    if not isinstance(X, pd.DataFrame) and hasattr(model, "feature_importances_"):
        seen["feature_importances_"] = model.feature_importances_
    return json.loads(json.dumps(seen, default=lambda array: array.tolist()))


def _fit(name):
    """Take the first seed that gives a cascade a second layer, and MLDF reuse in it."""
    make, data = CASES[name]
    for seed in range(100):
        model = make()
        if "random_state" in model.get_params():
            model.set_params(random_state=seed)
        model.fit(*data(TRAINING_ROWS))
        deep = getattr(model, "n_layers_", 1) == getattr(model, "max_layers", 1)
        if deep and ("reuse" not in name or model.history_[1]["reused"]):
            return model
    raise RuntimeError(f"No seed suits {name}.")


def make_estimators():
    expected = {"scikit-learn": sklearn.__version__}
    for name, (_, data) in CASES.items():
        model = _fit(name)
        joblib.dump(model, ESTIMATORS / f"{name}.joblib", compress=("xz", 6))
        if name.startswith(("forest", "scanner", "plus-frame")):  # the rest: tests/storage/kept
            model.save(ESTIMATORS / f"{name}.mldf")
        expected[name] = observe(model, data(NEW_ROWS)[0])
    joblib.dump([make() for make in UNFITTED], ESTIMATORS / "unfitted.joblib")
    dataset = mldf.load_dataset(COMMANDS / "labels.csv", labels=3)
    expected["dataset"] = dataset.checksum
    joblib.dump(dataset, ESTIMATORS / "dataset.joblib")
    lines = (f"{json.dumps(name)}: {json.dumps(seen)}" for name, seen in expected.items())
    (ESTIMATORS / "expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def _write_libsvm(name, rows):
    lines = []
    for x, y in zip(*matrix(rows), strict=True):
        features = (f"{column + 1}:{value:.2f}" for column, value in enumerate(x) if value > -0.5)
        lines.append(",".join(map(str, np.flatnonzero(y))) + " " + " ".join(features) + "\n")
    (COMMANDS / name).write_text("".join(lines))


def make_commands():
    (X, Y), new = frame(TRAINING_ROWS), frame(NEW_ROWS)[0]
    tags = [";".join(Y.columns[row == 1]) for row in Y.to_numpy()]
    X.join(Y).to_csv(COMMANDS / "labels.csv", index=False)
    X.assign(birds=tags).to_csv(COMMANDS / "tags.csv", index=False)
    X.assign(depth=classes(TRAINING_ROWS)[1]).to_csv(COMMANDS / "target.csv", index=False)
    new.to_csv(COMMANDS / "new.csv", index=False)
    bare = {"header": False, "index": False, "sep": ";", "decimal": ","}
    X.drop(columns="id").join(Y).to_csv(COMMANDS / "bare.csv", **bare)
    new.drop(columns="id").to_csv(COMMANDS / "bare-new.csv", **bare)
    _write_libsvm("rows.libsvm", TRAINING_ROWS)
    _write_libsvm("new.libsvm", NEW_ROWS)
    for name, (training_file, new_file, options) in FITS.items():
        for arguments in (
            f"fit {training_file} {options} -j 1 -o {name}.mldf",
            f"predict {name}.mldf {new_file} --both -o {name}-predicted.csv",
        ):
            program = Path(sys.executable).with_name("mldf")
            subprocess.run([program, *arguments.split()], cwd=COMMANDS, check=True)


if __name__ == "__main__":
    make_commands()
    make_estimators()
