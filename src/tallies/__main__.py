"""The process that `tallies` and `python -m tallies` start."""

import atexit
import gc
import os
import signal
import sys

lazy from tallies.cli import main


def run() -> None:
    """Run one command, without the work that only pays off in a process that lives long."""
    gc.set_threshold(500_000)  # importing makes many objects, and no garbage
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # fits bring their own threads
    # Unwind as for Ctrl-C, so that workers and half-written files go too.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))

    main(prog_name="tallies", windows_expand_args=False)  # ~, * and [ belong to formulas


if __name__ == "__main__":
    run()
