"""Numbers as they are written with a decimal point, and with a decimal comma."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tallies.arrays import Floats

MARKS = (".", ",")
_TYPOGRAPHY = str.maketrans("−’\u202f\u2009\xa0．０１２３４５６７８９", "-'   .0123456789")
_EXPONENT = r"(?:[eE][+-]?\d+)?"
_PATTERNS = {
    ".": rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[, ']\d{{3}})+)(?:\.\d*)?|\.\d+){_EXPONENT}",
    ",": rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[. ']\d{{3}})+)(?:,\d+)?|,\d+){_EXPONENT}",
}
_NUMBER = re.compile("|".join(_PATTERNS.values()))


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text.translate(_TYPOGRAPHY)))


def parse(texts: pa.Array) -> dict[str, Floats]:
    """The values of texts under each decimal mark; NaN for what is then no number."""
    if pc.all(pc.ascii_is_decimal(texts)).as_py():
        return dict.fromkeys(MARKS, texts.cast("float64").to_numpy())
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pa.array([text.translate(_TYPOGRAPHY) for text in texts.to_pylist()], "string")
    readings = {}
    for mark, other in zip(MARKS, reversed(MARKS), strict=True):
        fits = pc.match_substring_regex(texts, f"^{_PATTERNS[mark]}$")
        plain = texts.filter(fits)
        written = (plain.buffers()[2] or pa.py_buffer(b"")).to_pybytes()
        for old, new in {other: "", " ": "", "'": "", mark: "."}.items():
            if old != new and old.encode() in written:
                plain = pc.replace_substring(plain, old, new)
        readings[mark] = np.full(len(texts), np.nan)
        readings[mark][np.asarray(fits)] = plain.cast("float64")
    return readings
