"""One line of progress for a long fit, in a terminal or a notebook."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from tallies.inference.target import Progress

QUIET_SECONDS = 1.5
UPDATE_SECONDS = 0.25
WIDTH = 44


@contextmanager
def progress_line() -> Iterator[Progress]:
    """Shows nothing for a quick fit or where nobody watches, and clears up after itself."""
    show = _notebook_line() if "ipykernel" in sys.modules else _terminal_line
    start = time.monotonic()
    due, shown, done = start + QUIET_SECONDS, False, 0.0

    def update(share: float | None) -> None:
        nonlocal due, shown, done
        done = max(done, share or 0)  # the goal moves when more draws prove necessary
        if (now := time.monotonic()) > due:
            due, shown = now + UPDATE_SECONDS, True
            stage = f"sampling {'#' * int(20 * done):.<20} {done:.0%}" if done else "warming up"
            show(f"{stage}  {now - start:.0f} s")

    try:
        yield update
    finally:
        if shown:
            show("")


def _terminal_line(text: str) -> None:
    if sys.stderr is not None and sys.stderr.isatty():
        print(f"\r{text:{WIDTH}}", end="" if text else "\r", file=sys.stderr, flush=True)


def _notebook_line() -> Callable[[str], None]:
    """One output that is replaced, since a saved notebook would keep every line written."""
    handle: Any = None

    def show(text: str) -> None:
        nonlocal handle
        content = {"text/plain": text}
        if handle is None:
            handle = import_module("IPython.display").display(content, raw=True, display_id=True)
        else:
            handle.update(content, raw=True)

    return show
