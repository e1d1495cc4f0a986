"""From a file's name to its bytes, and from bytes to text."""

import gzip
import io
import sys
import zlib
from contextlib import nullcontext
from pathlib import Path
from typing import BinaryIO

lazy from bs4.dammit import UnicodeDammit

from tallies.errors import InputError

STANDARD_INPUT, PARQUET_MAGIC = "-", b"PAR1"
MAX_BYTES = 2 * 1024**3


def read_bytes(name: str) -> bytes:
    """The content of a file or of standard input, unpacked if it is gzip."""
    if (piped := name == STANDARD_INPUT) and (sys.stdin is None or sys.stdin.isatty()):
        raise InputError("Nothing is piped to standard input; give a file's name.")
    with nullcontext(sys.stdin.buffer) if piped else Path(name).open("rb") as file:
        data = _read_bounded(file, 0 if piped else Path(name).stat().st_size)
    try:
        return _read_bounded(gzip.open(io.BytesIO(data))) if data[:2] == b"\x1f\x8b" else data
    except gzip.BadGzipFile, EOFError, zlib.error:
        raise InputError("The gzip file is damaged or cut short; copy it again.") from None


def is_parquet(name: str) -> bool:
    """Whether `name` is Parquet that can be read where it lies."""
    if name == STANDARD_INPUT or not (path := Path(name)).is_file():
        return name not in ("", STANDARD_INPUT) and Path(name).is_dir()
    with path.open("rb") as file:
        start = file.read(len(PARQUET_MAGIC) + 1)
    return start.startswith(PARQUET_MAGIC) and not start.decode("latin-1").isprintable()


def as_utf8(data: bytes, encoding: str | None) -> bytes:
    """Text in the encoding given, or else in Unicode or Windows-1252, with plain line ends."""
    try:
        text = data.decode(encoding or "ascii") if encoding or not data else _decode_usual(data)
    except LookupError:
        raise InputError(f"Unknown encoding {encoding!r}; give one such as cp1251.") from None
    except UnicodeError as error:
        raise InputError(f"The file is not in the encoding {encoding!r}: {error}.") from None
    if text is None or text.count("\0", 0, 1000) > len(text[:1000]) / 5:
        fix = "If it is text, name its encoding, as in --encoding shift_jis or --encoding utf-16-le"
        raise InputError(f"This is not a workbook, Parquet, or text in a usual encoding. {fix}.")
    data = text.removeprefix("\ufeff").replace("\0", "").encode(errors="replace")
    data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data
    return data if data[-1:] == b"\n" != data[-2:-1] else data.rstrip(b"\n") + b"\n"


def _decode_usual(data: bytes) -> str | None:
    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    usual = (decoded.original_encoding or "").startswith(("utf", "windows-1252"))
    return decoded.unicode_markup if usual and not decoded.contains_replacement_characters else None


def _read_bounded(file: BinaryIO | gzip.GzipFile, size: int = 0) -> bytes:
    buffer = io.BytesIO()
    while max(size, buffer.tell()) <= MAX_BYTES:
        if not buffer.write(file.read(1 << 22)):
            return buffer.getvalue()
    limit = f"{MAX_BYTES / 1024**3:g} GB, the limit for text and workbooks"
    raise InputError(f"The file holds more than {limit}. Convert it to Parquet.")
