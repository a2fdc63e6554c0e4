"""What the four baselines share: seeding, scaling, threads and constant labels."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cache
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, delayed
from sklearn.utils import check_random_state
from threadpoolctl import ThreadpoolController

from mldf.base.estimator import MultiLabelClassifier
from mldf.base.parameters import Interval
from mldf.baselines.scaling import Scaler
from mldf.core.matrices import Matrix
from mldf.core.progress import progress

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

COUNT = Interval(Integral, 1, None, closed="left")
_ROWS_AT_ONCE = 4096

_thread_pools = cache(ThreadpoolController)  # finding the libraries takes milliseconds


class Baseline(MultiLabelClassifier):
    """A subclass writes `_learn` and `_score_rows`, and passes X through `self._scaler`."""

    _parameter_constraints = {  # noqa: RUF012
        "n_jobs": [COUNT, Interval(Integral, None, -1, closed="right"), None],
        "random_state": ["random_state"],
    }
    n_jobs: int | None
    random_state: Any

    def _learn(
        self, X: Matrix, Y: np.ndarray, weight: np.ndarray, random: np.random.Generator
    ) -> None:
        raise NotImplementedError

    def _score_rows(self, X: Matrix) -> np.ndarray:
        raise NotImplementedError

    def _fit(self, X: Matrix, Y: np.ndarray, sample_weight: np.ndarray | None) -> None:
        weight = np.ones(len(Y)) if sample_weight is None else sample_weight
        if not weight.all():
            X, Y, weight = X[weight > 0], Y[weight > 0], weight[weight > 0]
        self._scaler = Scaler.learn(X)
        self._always, self._never = Y.all(axis=0), ~Y.any(axis=0)
        random = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        with _serial_blas():
            self._learn(X, Y, weight / weight.mean(), random)

    def _scores(self, X: Matrix) -> np.ndarray:
        starts = range(0, X.shape[0], _ROWS_AT_ONCE)
        parts = self._map(
            lambda start: self._score_rows(X[start : start + _ROWS_AT_ONCE]), starts, "Predicting"
        )
        scores = np.vstack(parts)
        scores[:, self._always], scores[:, self._never] = 1, 0
        return scores

    def _map(
        self,
        work: Callable[[Task], Outcome],
        tasks: Sequence[Task],
        title: str,
        processes: bool = False,
    ) -> list[Outcome]:
        """Run the tasks on `n_jobs` threads, and return their outcomes in order.

        Fitting a user's learner needs processes: liblinear, for one, has a global random state.
        """
        n_jobs = self.n_jobs if len(tasks) > 1 else 1
        parallel = Parallel(
            n_jobs, prefer="processes" if processes else "threads", return_as="generator"
        )
        with _serial_blas():
            outcomes = parallel(delayed(_run)(work, task) for task in tasks)
            return list(progress(outcomes, title, total=len(tasks)))


def _run(work: Callable[[Task], Outcome], task: Task) -> Outcome:
    with _serial_blas():  # again, in case this is another process
        return work(task)


def _serial_blas() -> AbstractContextManager[Any]:
    """BLAS rounds differently on more threads, so we split the work ourselves."""
    return _thread_pools().limit(limits=1, user_api="blas")
