"""What the benchmarks share: one core, a timer and a Markdown table."""

import os
import resource
import statistics
import time
from importlib.metadata import version

from threadpoolctl import threadpool_limits

from benchmarks.compiled_peers import peer_versions

CORES = sorted(os.sched_getaffinity(0))


def use_cores(count=1):
    """Hold this process, and the threads and processes that it starts, to `count` cores."""
    os.sched_setaffinity(0, CORES[-count:])
    threadpool_limits(count)


def cpu_clock():
    """The CPU seconds of this process and of those that it has waited for."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def timed(call, clock=cpu_clock):
    """The seconds that one call takes, and its result."""
    start = clock()
    result = call()
    return clock() - start, result


def seconds(call, repeats=5):
    """The median time of a call, after one that warms it up."""
    call()
    return statistics.median(timed(call)[0] for _ in range(repeats))


def duration(elapsed):
    for unit, size in [("s", 1), ("ms", 1e-3)]:
        if elapsed >= size:
            return f"{elapsed / size:.3g} {unit}"
    return f"{elapsed * 1e6:.3g} µs"


def ratio(value):
    return f"{value:,.0f}x" if value >= 10 else f"{value:.1f}x"


def print_table(header, rows):
    """Print each row as soon as it is measured."""
    print("", "| " + " | ".join(header) + " |", "|" + "---|" * len(header), sep="\n")
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def print_versions(*packages, peers=()):
    print(", ".join(f"{name} {version(name)}" for name in ("tallies", "numpy", *packages)))
    if peers:
        print(peer_versions(*peers))
