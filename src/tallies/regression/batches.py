"""Running many small jobs on an executor, or on this machine's cores."""

import multiprocessing
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import TypeVar

from tallies.arrays import spans

J = TypeVar("J")
R = TypeVar("R")

BATCHES, LARGEST_BATCH = 64, 32
TRIAL_SECONDS = 0.25
START_SECONDS = 1.5  # about what a new process needs before it can work


def run_all(
    function: Callable[[J], R], jobs: Sequence[J], executor: Executor | None
) -> list[R | Exception]:
    """Each job's result, or what it raised, in order."""
    if executor is not None:
        return _submit(function, jobs, executor)
    import loky

    cores = 1 if multiprocessing.current_process().daemon else loky.cpu_count()
    start, results = time.monotonic(), []
    for done, job in enumerate(jobs, 1):
        results += _run_batch(function, [job])
        elapsed, left = time.monotonic() - start, len(jobs) - done
        workers = min(cores, left)
        if workers > 1 and elapsed > TRIAL_SECONDS:
            saved = elapsed / done * left * (1 - 1 / workers)
            if saved > START_SECONDS:
                # Unlike the standard pool, loky's neither forks nor runs the user's script again.
                pool = loky.ProcessPoolExecutor(workers)
                try:
                    return results + _submit(function, jobs[done:], pool)
                finally:
                    pool.shutdown(kill_workers=True)
    return results


def _submit(
    function: Callable[[J], R], jobs: Sequence[J], executor: Executor
) -> list[R | Exception]:
    size = min(len(jobs) // BATCHES, LARGEST_BATCH)
    batches = [jobs[span] for span in spans(len(jobs), size)]
    futures = [executor.submit(partial(_run_batch, function, batch)) for batch in batches]
    results: list[R | Exception] = []
    try:
        for batch, future in zip(batches, futures, strict=True):
            try:
                results += future.result()
            except Exception as error:  # the executor lost the batch
                results += [error] * len(batch)
    except KeyboardInterrupt:
        for future in futures:
            future.cancel()
        raise
    return results


def _run_batch(function: Callable[[J], R], jobs: Sequence[J]) -> list[R | Exception]:
    results: list[R | Exception] = []
    for job in jobs:
        try:
            results.append(function(job))
        except Exception as error:
            results.append(error.with_traceback(None))
    return results
