"""Running many small jobs on an executor, or on this machine's cores."""

import multiprocessing
import os
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from contextlib import suppress
from functools import partial
from typing import Any

lazy import loky

from tallies.arrays import spans
from tallies.parallel.threads import one_blas_thread

BATCHES, LARGEST_BATCH = 64, 32
TRIAL_SECONDS = 0.25
START_SECONDS = 1.5  # about what a new process needs before it can work


def run_all[J, R](
    function: Callable[[J], R], jobs: Sequence[J], executor: Executor | None
) -> list[R | Exception]:
    """Each job's result, or what it raised, in order."""
    if executor is None:
        return _run_locally(function, jobs)
    batches = _submit(function, jobs, executor)
    try:
        return _collect(batches)
    except KeyboardInterrupt, SystemExit:
        for future in batches:
            future.cancel()
        raise


def _run_locally[J, R](function: Callable[[J], R], jobs: Sequence[J]) -> list[R | Exception]:
    """Work here, until it is clear that more processes would pay for their start."""
    cores = 1 if multiprocessing.current_process().daemon else loky.cpu_count()
    start, results = time.monotonic(), []
    for done, job in enumerate(jobs, 1):
        results += _run_batch(function, [job])
        elapsed, left = time.monotonic() - start, len(jobs) - done
        workers = min(cores, left)
        saved = elapsed / done * left * (1 - 1 / max(workers, 1))
        if workers > 1 and elapsed > TRIAL_SECONDS and saved > START_SECONDS:
            lifeline, held = multiprocessing.Pipe(duplex=False)
            pool = loky.ProcessPoolExecutor(workers, initializer=_end_with, initargs=(lifeline,))
            with lifeline, held:
                try:
                    return results + _collect(_submit(function, jobs[done:], pool))
                finally:
                    pool.shutdown(kill_workers=True)
    return results


def _end_with(lifeline: Any) -> None:
    """End this worker when the pipe's other end closes, as it does however its parent dies."""

    def watch() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv_bytes()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _submit[J, R](
    function: Callable[[J], R], jobs: Sequence[J], executor: Executor
) -> dict[Future[Any], int]:
    """Each batch's future, and its number of jobs."""
    size = min(len(jobs) // BATCHES, LARGEST_BATCH)
    batches = (jobs[span] for span in spans(len(jobs), size))
    return {executor.submit(partial(_run_batch, function, each)): len(each) for each in batches}


def _collect(batches: dict[Future[Any], int]) -> list[Any]:
    results = []
    for future, size in batches.items():
        try:
            results += future.result()
        except Exception as error:  # the executor lost the batch
            results += [error] * size
    return results


@one_blas_thread()  # those of several workers would spin against each other
def _run_batch[J, R](function: Callable[[J], R], jobs: Sequence[J]) -> list[R | Exception]:
    results: list[R | Exception] = []
    for job in jobs:
        try:
            results.append(function(job))
        except Exception as error:
            results.append(error.with_traceback(None))
    return results
