"""One forest beside scikit-learn's and XGBoost's: fit plus predict, depth 15, one thread."""

import multiprocessing
import queue
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any, NamedTuple

from sklearn import ensemble
from tqdm import tqdm

from benchmarks.common import DATASETS, Target, geometric_mean, input_forms, split_of, table, timed
from mldf import PCTForestClassifier
from mldf.base.per_label import label_scores
from mldf.measures import MEASURES
from mldf.study.study_data import Split

DEPTH = 15
XGBOOST_TREES, XGBOOST_SECONDS = 2, 10
PEERS = {
    "best": (ensemble.RandomForestRegressor, ensemble.RandomForestClassifier),
    "random": (ensemble.ExtraTreesRegressor, ensemble.ExtraTreesClassifier),
}


class Run(NamedTuple):
    seconds: float
    precision: float
    form: str


def ours(splitter: str, n_trees: int) -> PCTForestClassifier:
    options: dict[str, Any] = {"splitter": splitter, "bootstrap": splitter == "best"}
    return PCTForestClassifier(n_trees, max_depth=DEPTH, random_state=0, **options)


def run(make: Callable[[int], Any], split: Split, n_trees: int) -> Run:
    """A pilot with a few trees picks the quicker form of the input."""

    def fit_and_predict(data: Split, size: int) -> Any:
        model = make(size).fit(data.X_train, data.Y_train)
        return label_scores(model, data.X_test, data.Y_test.shape[1])

    forms = input_forms(split)
    form = next(iter(forms))
    if len(forms) > 1:
        form = min(forms, key=lambda f: timed(partial(fit_and_predict, forms[f], 3), 0)[0])
    seconds, scores = timed(partial(fit_and_predict, forms[form], n_trees))
    return Run(seconds, MEASURES["average_precision"].score(split.Y_test, scores), form)


def forests() -> tuple[str, list[Target]]:
    rows, regressors, classifiers, gaps = [], [], [], []
    for name in tqdm(DATASETS, "Forests", leave=False):
        for splitter, peers in PEERS.items():
            own = run(partial(ours, splitter), split_of(name), 100)
            options = {"max_depth": DEPTH, "max_features": "sqrt", "random_state": 0}
            others = [run(partial(peer, **options), split_of(name), 100) for peer in peers]
            ratios = [other.seconds / own.seconds for other in others]
            regressors.append(ratios[0])
            classifiers.append(ratios[1])
            gaps.append(own.precision - others[1].precision)
            cells = [f"{r:.1f}× ({other.form})" for r, other in zip(ratios, others, strict=True)]
            precisions = f"{own.precision:.3f}", f"{others[1].precision:.3f}"
            rows.append([name, splitter, f"{own.seconds:.2f}", *cells, *precisions])
    header = [
        "Dataset",
        "Splits",
        "Ours, s",
        "Regressor",
        "Classifier",
        "Our AP",
        "Classifier's AP",
    ]
    mean, least, over_classifiers = map(
        float, (geometric_mean(regressors), min(regressors), geometric_mean(classifiers))
    )
    return table(header, rows, 2), [
        Target(
            "Forest against scikit-learn's regressors",
            "8×, no case under 3×",
            f"{mean:.1f}×, least {least:.1f}×",
            mean >= 8 and least >= 3,
        ),
        Target(
            "Forest against scikit-learn's classifiers",
            "5×, average precision within 0.01",
            f"{over_classifiers:.1f}×, {min(gaps):+.3f} to {max(gaps):+.3f}",
            over_classifiers >= 5 and max(map(abs, gaps)) <= 0.01,
        ),
    ]


def _run_xgboost(name: str, answers: Any) -> None:
    from xgboost import XGBRFRegressor

    split = split_of(name)
    model = XGBRFRegressor(
        n_estimators=XGBOOST_TREES,
        multi_strategy="multi_output_tree",
        max_depth=DEPTH,
        colsample_bynode=split.X_train.shape[1] ** -0.5,
        subsample=0.632,
        max_cached_hist_node=16,  # or it takes over 16 GB with many labels
        n_jobs=1,
    )
    # Sparse where the data are: XGBoost then skips the zeros.
    form, (X_train, Y_train, X_test, Y_test) = input_forms(split).popitem()
    answers.put("started")
    seconds, scores = timed(lambda: model.fit(X_train, Y_train).predict(X_test), 0)
    answers.put(Run(seconds, MEASURES["average_precision"].score(Y_test, scores), form))


def xgboost_forests() -> tuple[str, list[Target]]:
    if find_spec("xgboost") is None:
        return "XGBoost is not installed.", []
    rows, context = [], multiprocessing.get_context("fork")
    for name in tqdm(DATASETS, "XGBoost", leave=False):
        own = run(partial(ours, "best"), split_of(name), XGBOOST_TREES)
        answers = context.Queue()
        child = context.Process(target=_run_xgboost, args=(name, answers))
        child.start()
        answers.get(timeout=120)
        try:
            other = answers.get(timeout=XGBOOST_SECONDS)
            cells = f"{other.seconds / own.seconds:.0f}× ({other.form})", f"{other.precision:.3f}"
        except queue.Empty:
            cells = f"over {XGBOOST_SECONDS / own.seconds:.0f}× (stopped)", ""
        child.kill()
        child.join()
        rows.append([name, f"{own.seconds:.3f}", cells[0], f"{own.precision:.3f}", cells[1]])
    return table(["Dataset", "Ours, s", "XGBoost", "Our AP", "XGBoost's AP"], rows), []
