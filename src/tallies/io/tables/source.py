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
            _check_size(Path(name).stat().st_size)
            data = _read_bounded(file)
    elif sys.stdin is None or sys.stdin.isatty():
        raise InputError("Nothing is piped to standard input; give a file's name.")
    else:
        data = _read_bounded(sys.stdin.buffer)
    if data.startswith(b"\x1f\x8b"):
        try:
            data = _read_bounded(gzip.GzipFile(fileobj=io.BytesIO(data)))
        except (gzip.BadGzipFile, EOFError, zlib.error):
            raise InputError("The gzip file is damaged or cut short; copy it again.") from None
    if not data:
        raise InputError("The file is empty.")
    return data


def as_utf8(data: bytes, encoding: str | None) -> bytes:
    """Text in the encoding given, or else in Unicode or Windows-1252, with plain line ends."""
    text = _decode_as(data, encoding) if encoding else _decode_usual(data)
    start = text[:1000]
    if start.count("\0") > len(start) / 5:
        raise InputError(
            "This is not text, a workbook or Parquet. If it is UTF-16 without a byte-order mark, "
            "name its encoding, as in --encoding utf-16-le."
        )
    text = text.removeprefix("\ufeff").replace("\0", "")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return (text.rstrip("\n") + "\n").encode(errors="replace")


def _decode_as(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except LookupError:
        raise InputError(
            f"Unknown encoding {encoding!r}; give one such as utf-8, cp1251 or shift_jis."
        ) from None
    except UnicodeError as error:
        raise InputError(f"The file is not in the encoding {encoding!r}: {error}.") from None


def _decode_usual(data: bytes) -> str:
    from bs4.dammit import UnicodeDammit

    decoded = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"])
    usual = (decoded.original_encoding or "").startswith(("utf", "windows-1252"))
    if not usual or decoded.contains_replacement_characters:
        raise InputError(
            "This is not a workbook, Parquet, or text in Unicode or Windows-1252. If it is text, "
            "name its encoding, as in --encoding shift_jis."
        )
    return decoded.unicode_markup or ""


def _read_bounded(file: BinaryIO | gzip.GzipFile) -> bytes:
    buffer = io.BytesIO()
    while chunk := file.read(1 << 22):
        buffer.write(chunk)
        _check_size(buffer.tell())
    return buffer.getvalue()


def _check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"The file holds more than {MAX_BYTES / 1024**3:g} GB, the limit for text and "
            "workbooks. Convert it to Parquet, which is read in parts."
        )
