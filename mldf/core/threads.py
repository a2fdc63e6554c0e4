"""Running work side by side, and stopping it. Kernels release the GIL, so threads are enough.

Python handles Ctrl-C in the main thread only, and only between calls to compiled code. So long work
either comes in short calls with a `checkpoint` between them, or goes through `interruptible`.
A kernel that goes through it can watch the `stop_flag`.
"""

import contextvars
import threading
import time
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
from joblib import cpu_count, parallel

Item = TypeVar("Item")
Output = TypeVar("Output")

_GRACE_SECONDS = 0.5  # how long an interrupted caller waits for its threads to stop
_WAKE_SECONDS = 0.1  # not every platform interrupts a wait for a thread

_stop = contextvars.ContextVar("stop", default=np.zeros(1, bool))  # noqa: B039


class Stopped(BaseException):
    """Ends a thread whose output is no longer wanted. Only `thread_map` catches it."""


def count_threads(n_jobs: int | None) -> int:
    """Return the threads that `n_jobs` asks for: −1 is every core, and None is joblib's setting.

    joblib's own count is of processes, so it is 1 in a `multiprocessing` worker.
    """
    if n_jobs is None:
        n_jobs = parallel.get_active_backend()[1] or 1
    if n_jobs == 0:
        raise ValueError("n_jobs must not be 0: give a number of threads, or -1 for every core.")
    return int(n_jobs) if n_jobs > 0 else max(1, cpu_count() + 1 + int(n_jobs))


def even_parts(size: int, n_parts: int) -> list[slice]:
    n_parts = max(1, min(n_parts, size))
    return [slice(*ends) for ends in pairwise(size * i // n_parts for i in range(n_parts + 1))]


def stop_flag() -> np.ndarray:
    """Return one bool that is set when this thread's work is no longer wanted."""
    return _stop.get()


def checkpoint() -> None:
    """End this thread's work if its caller was interrupted, or another of its threads failed."""
    if stop_flag()[0]:
        raise Stopped


def thread_map(
    function: Callable[[Item], Output], items: Iterable[Item], n_threads: int
) -> list[Output]:
    """Return the outputs in the order of the items.

    After Ctrl-C or an error no further item starts, and those under way end at their next
    `checkpoint`.
    """
    items = list(items)
    if min(n_threads, len(items)) > 1:
        return _on_threads(function, items, n_threads)
    outputs = []
    for item in items:
        checkpoint()
        outputs.append(function(item))
    return outputs


def interruptible(function: Callable[..., Output], *arguments: Any, **options: Any) -> Output:
    """Make one long call that releases the GIL, such as a factorisation, without blocking Ctrl-C.

    An interrupted call runs to its end in the background, so it must write to nothing that lasts.
    """
    if threading.current_thread() is not threading.main_thread():
        checkpoint()
        return function(*arguments, **options)
    return _on_threads(lambda _: function(*arguments, **options), [None], 1)[0]


def _on_threads(
    function: Callable[[Item], Output], items: list[Item], n_threads: int
) -> list[Output]:
    """Unlike a pool's threads, these do not keep an interrupted program from ending."""
    stop, tasks = np.zeros(1, bool), enumerate(items)
    outputs: list[Any] = [None] * len(items)
    errors: list[BaseException] = []

    def work() -> None:
        _stop.set(stop)
        try:
            for index, item in tasks:
                checkpoint()
                outputs[index] = function(item)
        except BaseException as error:
            errors.append(error)
            stop[0] = True

    threads = [
        threading.Thread(target=contextvars.copy_context().run, args=[work], daemon=True)
        for _ in range(min(n_threads, len(items)))
    ]
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            while thread.is_alive():
                thread.join(_WAKE_SECONDS)
                checkpoint()
    except BaseException:
        stop[0] = True
        deadline = time.monotonic() + _GRACE_SECONDS
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join(max(0, deadline - time.monotonic()))
        raise
    if errors:
        raise errors[0]
    return outputs
