"""One line of progress for a long fit, in a terminal or a notebook."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any

lazy from IPython.display import display

from tallies.inference.target import Progress

QUIET_SECONDS = 1.5
UPDATE_SECONDS = 0.25
WIDTH = 44


@contextmanager
def progress_line() -> Iterator[Progress]:
    """Shows nothing for a quick fit or where nobody watches, and clears up after itself.

    A thread keeps the time, so the line appears and moves on in stages that report nothing.
    """
    in_notebook = "ipykernel" in sys.modules
    if not (in_notebook or (sys.stderr is not None and sys.stderr.isatty())):
        yield lambda share: None
        return
    show = _notebook_line() if in_notebook else _terminal_line
    start, ended, done = time.monotonic(), threading.Event(), 0.0

    def update(share: float | None) -> None:
        nonlocal done
        done = max(done, share or 0)  # the goal moves when more draws prove necessary

    def keep_time() -> None:
        if ended.wait(QUIET_SECONDS):
            return
        while True:
            stage = f"sampling {'#' * int(20 * done):.<20} {done:.0%}" if done else "warming up"
            show(f"{stage}  {time.monotonic() - start:.0f} s")
            if ended.wait(UPDATE_SECONDS):
                break
        show("")

    # A notebook finds the cell that output belongs to in the context.
    thread = threading.Thread(target=copy_context().run, args=[keep_time], daemon=True)
    thread.start()
    try:
        yield update
    finally:
        ended.set()
        thread.join()


def _terminal_line(text: str) -> None:
    print(f"\r{text:{WIDTH}}", end="" if text else "\r", file=sys.stderr, flush=True)


def _notebook_line() -> Callable[[str], None]:
    """One output that is replaced, since a saved notebook would keep every line written."""
    handle: Any = None

    def show(text: str) -> None:
        nonlocal handle
        content = {"text/plain": text}
        if handle is None:
            handle = display(content, raw=True, display_id=True)
        else:
            handle.update(content, raw=True)

    return show
