"""From a file's name to its bytes, and from bytes to text."""

import gzip
import io
import sys
import zlib
from pathlib import Path
from typing import BinaryIO

from tallies.errors import InputError

STANDARD_INPUT = "-"
MAX_BYTES = 2 * 1024**3


def read_bytes(name: str) -> bytes:
    """The content of a file or of standard input, unpacked if it is gzip."""
    if name != STANDARD_INPUT:
        with Path(name).open("rb") as file:
            data = _read_bounded(file, Path(name).stat().st_size)
    elif sys.stdin is None or sys.stdin.isatty():
        raise InputError("Nothing is piped to standard input; give a file's name.")
    else:
        data = _read_bounded(sys.stdin.buffer)
    try:
        return _read_bounded(gzip.open(io.BytesIO(data))) if data[:2] == b"\x1f\x8b" else data
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError("The gzip file is damaged or cut short; copy it again.") from None


def as_utf8(data: bytes, encoding: str | None) -> bytes:
    """Text in the encoding given, or else in Unicode or Windows-1252, with plain line ends."""
    try:
        text = data.decode(encoding or "ascii") if encoding or not data else _decode_usual(data)
    except LookupError:
        raise InputError(f"Unknown encoding {encoding!r}; give one such as cp1251.") from None
    except UnicodeError as error:
        raise InputError(f"The file is not in the encoding {encoding!r}: {error}.") from None
    if text is None or text.count("\0", 0, 1000) > len(text[:1000]) / 5:
        raise InputError(
            "This is not a workbook, Parquet, or text in Unicode or Windows-1252. If it is text, "
            "name its encoding, as in --encoding shift_jis or --encoding utf-16-le."
        )
    text = text.removeprefix("\ufeff").replace("\0", "")
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    return (text.rstrip("\n") + "\n").encode(errors="replace")


def _decode_usual(data: bytes) -> str | None:
    from bs4.dammit import UnicodeDammit

    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    usual = (decoded.original_encoding or "").startswith(("utf", "windows-1252"))
    return decoded.unicode_markup if usual and not decoded.contains_replacement_characters else None


def _read_bounded(file: BinaryIO | gzip.GzipFile, size: int = 0) -> bytes:
    buffer = io.BytesIO()
    while max(size, buffer.tell()) <= MAX_BYTES:
        if not buffer.write(file.read(1 << 22)):
            return buffer.getvalue()
    raise InputError(
        f"The file holds more than {MAX_BYTES / 1024**3:g} GB, the limit for text and "
        "workbooks. Convert it to Parquet, which is read in parts."
    )
