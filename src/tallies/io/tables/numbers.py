"""Numbers as they are written with a decimal point, and with a decimal comma."""

import math
import re
from collections.abc import Iterable

import numpy as np

from tallies.arrays import Floats

MARKS = (".", ",")
_TYPOGRAPHY = str.maketrans("−’\u202f\u2009\xa0．", "-'   .")
_EXPONENT = r"(?:[eE][+-]?\d+)?"
_PATTERNS = {
    ".": re.compile(
        rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[, ']\d{{3}})+)(?:\.\d*)?|\.\d+){_EXPONENT}"
    ),
    ",": re.compile(rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[. ']\d{{3}})+)(?:,\d+)?|,\d+){_EXPONENT}"),
}
_TO_PLAIN = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}


def parse(text: str, mark: str) -> float:
    """The value of `text` where `mark` is the decimal mark, or NaN if it is then no number."""
    if text.isdecimal():
        return float(text)
    if not text.isascii():
        text = text.translate(_TYPOGRAPHY)
    return float(text.translate(_TO_PLAIN[mark])) if _PATTERNS[mark].fullmatch(text) else math.nan


def parse_all(texts: list[str]) -> dict[str, Floats]:
    """The values of many texts under each mark. Digits alone, and words, need no parsing."""
    if all(map(str.isdecimal, texts)):
        return dict.fromkeys(MARKS, np.array(texts, dtype=float))
    candidates = np.flatnonzero(~np.strings.isalpha(np.array(texts, dtype="U1"))).tolist()
    readings = {mark: np.full(len(texts), np.nan) for mark in MARKS}
    for mark, values in readings.items():
        values[candidates] = [parse(texts[position], mark) for position in candidates]
    return dict(readings)


def possible_marks(text: str) -> set[str]:
    """The decimal marks under which `text` is a number: both for 12 and for 1,234."""
    return {mark for mark in MARKS if not math.isnan(parse(text, mark))}


def is_number(text: str) -> bool:
    return bool(possible_marks(text.strip()))


def proven_mark(texts: Iterable[str]) -> str | None:
    """The decimal mark, if there is just one under which all of `texts` are numbers."""
    marks = set(MARKS)
    for text in texts:
        marks &= possible_marks(text)
        if not marks:
            return None
    return marks.pop() if len(marks) == 1 else None
