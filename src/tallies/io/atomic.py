"""Writing a file so that it is either whole or untouched."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from tallies.errors import InputError


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise an `InputError` if `path` cannot be written, so that no work is done in vain."""
    given = Path(path)
    folder = Path(os.path.realpath(given)).parent
    try:
        if given.is_dir():
            problem = "it is a folder; give the name of a file"
        elif given.exists() and not os.access(given, os.W_OK):
            problem = "the file is read-only; choose another name"
        elif _is_stream(given):
            return
        elif not folder.is_dir():
            problem = f"there is no folder {str(given.parent)!r}; make it first"
        elif not os.access(folder, os.W_OK):
            problem = "its folder is read-only; choose another"
        else:
            return
    except OSError as error:
        raise _failure(path, error.strerror) from None
    raise _failure(path, problem)


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Open a binary file that takes the place of `path` only if the block ends without error.

    A file that is replaced keeps its permissions, and a symbolic link keeps pointing at it.
    A device or a pipe, which cannot be replaced, is written directly.

    Raises:
        InputError: If the file cannot be written.
    """
    check_writable(path)
    given = Path(path)
    try:
        with given.open("ab") if _is_stream(given) else _replacing(given.resolve()) as file:
            yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise _failure(path, error.strerror) from error


@contextmanager
def _replacing(target: Path) -> Iterator[BinaryIO]:
    draft = target.with_name(f".tallies-{os.urandom(8).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _is_stream(path: Path) -> bool:
    """Whether `path` is a device or a pipe, or a name like /dev/stdout for what is open already."""
    is_open = path.parent in (Path("/dev"), Path("/dev/fd")) and path.exists()
    return is_open or path.is_char_device() or path.is_fifo()


def _failure(path: str | os.PathLike[str], problem: str | None) -> InputError:
    return InputError(f"Cannot write {os.fspath(path)!r}: {problem}.")
