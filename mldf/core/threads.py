"""Running kernels side by side. They release the GIL, so threads are enough."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

Item = TypeVar("Item")
Output = TypeVar("Output")


def even_parts(size: int, n_parts: int) -> list[slice]:
    n_parts = max(1, min(n_parts, size))
    return [slice(*ends) for ends in pairwise(size * i // n_parts for i in range(n_parts + 1))]


def thread_map(
    function: Callable[[Item], Output], items: Iterable[Item], n_threads: int
) -> list[Output]:
    """Return the outputs in the order of the items."""
    items = list(items)
    if min(n_threads, len(items)) <= 1:
        return [function(item) for item in items]
    pool = ThreadPoolExecutor(n_threads)
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(cancel_futures=True)  # so that Ctrl-C does not wait for the whole queue
