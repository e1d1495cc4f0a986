"""Our own threads, and keeping BLAS's out of their way."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)
_lock = threading.Lock()
_limits: list[Any] = []


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Hold BLAS to one thread, so that it neither fights ours nor changes the order of sums."""
    with _turn():
        _limits.append(_controller().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _turn():  # last in, first out, whichever of several concurrent fits ends first
            _limits.pop().restore_original_limits()


@contextmanager
def _turn() -> Iterator[None]:
    """The right to change BLAS's limit.

    threadpoolctl leaves that with the first thread to use it, and ignores the others, until a
    `with` block of its own ends. This block covers no library, so its end restores nothing.
    """
    with _lock, _controller().select(user_api=[]).limit():
        yield


def quiet_map(
    function: Callable[..., Any], *sequences: Sequence[Any], fewest: int = 1
) -> Iterator[Any]:
    """`map` without floating-point warnings, on threads if there are at least `fewest` items."""

    def apply(arguments: tuple[Any, ...]) -> Any:
        with np.errstate(all="ignore"):  # each thread has its own setting
            return function(*arguments)

    items = list(zip(*sequences, strict=True))
    is_shared = len(items) >= fewest and (os.process_cpu_count() or 1) > 1
    return (_pool(os.getpid()).map if is_shared else map)(apply, items)


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(os.process_cpu_count(), "tallies")
