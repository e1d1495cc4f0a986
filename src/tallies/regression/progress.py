"""One line of progress for a long fit, in a terminal or a notebook."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from tallies.inference.target import Progress

QUIET_SECONDS = 1.5
UPDATE_SECONDS = 0.25
WIDTH = 44


@contextmanager
def progress_line() -> Iterator[Progress]:
    """Shows nothing for a quick fit or where nobody watches, and clears up after itself."""
    stream = sys.stdout if "ipykernel" in sys.modules else sys.stderr
    watched = "ipykernel" in sys.modules or (stream is not None and stream.isatty())
    start = time.monotonic()
    due, shown = start + QUIET_SECONDS, False

    def update(share: float | None) -> None:
        nonlocal due, shown
        if watched and (now := time.monotonic()) > due:
            due, shown = now + UPDATE_SECONDS, True
            stage = (
                "warming up"
                if share is None
                else f"sampling {'█' * int(20 * share):░<20} {share:.0%}"
            )
            print(f"\r{f'{stage}  {now - start:.0f} s':{WIDTH}}", end="", file=stream, flush=True)

    try:
        yield update
    finally:
        if shown:
            print(f"\r{'':{WIDTH}}\r", end="", file=stream, flush=True)
