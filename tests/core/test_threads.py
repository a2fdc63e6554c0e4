"""Threads: their order, their number, and how they stop."""

import multiprocessing
import signal
import threading
import time

import joblib
import pytest

from mldf.core.threads import checkpoint, count_threads, interruptible, thread_map


def press_ctrl_c():
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)


def work_until_stopped(ended):
    deadline = time.monotonic() + 30
    try:
        while time.monotonic() < deadline:
            checkpoint()
            time.sleep(0.001)
    finally:
        if time.monotonic() < deadline:
            ended.release()


@pytest.mark.parametrize("n_threads", [1, 3, 50])
def test_outputs_keep_the_order_of_the_items(n_threads):
    assert thread_map(lambda x: x * x, range(20), n_threads) == [x * x for x in range(20)]


def test_ctrl_c_stops_threads_within_threads_and_starts_no_more():
    ended, started = threading.Semaphore(0), []
    all_at_work = threading.Barrier(4, press_ctrl_c)

    def inner(_):
        all_at_work.wait()
        work_until_stopped(ended)

    def outer(item):
        started.append(item)
        thread_map(inner, range(2), 2)

    with pytest.raises(KeyboardInterrupt):
        thread_map(outer, range(9), 2)
    assert all(ended.acquire(timeout=10) for _ in range(4))
    assert sorted(started) == [0, 1]
    assert thread_map(abs, [-1, -2], 2) == [1, 2]


def test_an_error_stops_the_other_threads_and_is_the_one_raised():
    ended, both = threading.Semaphore(0), threading.Barrier(2)

    def work(item):
        both.wait()
        if item:
            raise KeyError("the cause")
        work_until_stopped(ended)

    with pytest.raises(KeyError, match="the cause"):
        thread_map(work, range(2), 2)
    assert ended.acquire(blocking=False)


def test_ctrl_c_does_not_wait_for_a_call_without_checkpoints():
    may_end, has_ended = threading.Event(), threading.Event()

    def long_call():
        press_ctrl_c()
        may_end.wait(30)
        has_ended.set()

    with pytest.raises(KeyboardInterrupt):
        interruptible(long_call)
    assert not has_ended.is_set()
    may_end.set()
    assert interruptible(int, "11", base=2) == 3


def test_n_jobs_is_read_as_in_scikit_learn():
    cores = joblib.cpu_count()
    assert [count_threads(n) for n in (None, 3, -1, -1000)] == [1, 3, cores, 1]
    with joblib.parallel_config(n_jobs=4):
        assert count_threads(None) == 4
    with pytest.raises(ValueError, match="n_jobs"):
        count_threads(0)


def meet_on_two_threads():
    both = threading.Barrier(2, timeout=10)
    return sorted(thread_map(lambda _: both.wait(), range(2), count_threads(2)))


def test_threads_work_in_a_multiprocessing_worker():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert pool.apply(meet_on_two_threads) == [0, 1]
