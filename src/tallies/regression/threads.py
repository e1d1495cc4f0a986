"""Our own threads, and keeping BLAS's out of their way."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)
_lock = threading.Lock()
_limits: list[Any] = []


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread, so that it neither fights ours nor changes the order of sums."""
    with _lock:
        _limits.append(_controller().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _lock:  # last in, first out, whichever of several concurrent fits ends first
            _limits.pop().restore_original_limits()


def threaded_map(function: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
    """`map`, on as many threads as this process has cores."""
    return (_pool(os.getpid()).map if _cores() > 1 else map)(function, items)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(_cores(), "tallies")
