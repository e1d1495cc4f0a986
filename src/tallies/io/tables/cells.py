"""A column of text, in which a text that repeats is interpreted once, as a number or a label."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tallies.arrays import Booleans, Floats, Integers

MARKS = (".", ",")
_TYPOGRAPHY = str.maketrans("−’\u202f\u2009\xa0．０１２３４５６７８９", "-'   .0123456789")
_EXPONENT = r"(?:[eE][+-]?\d+)?"
_PATTERNS = {
    ".": rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[, ']\d{{3}})+)(?:\.\d*)?|\.\d+){_EXPONENT}",
    ",": rf"[+-]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[. ']\d{{3}})+)(?:,\d+)?|,\d+){_EXPONENT}",
}
_NUMBER = re.compile("|".join(_PATTERNS.values()))
SPACES = " \t\n\r\v\f\xa0\u2009\u200b\u202f\u3000\ufeff"


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text.translate(_TYPOGRAPHY)))


def tidy(text: str) -> str:
    """Text without the differences that nobody can see."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip(SPACES)


@dataclass(frozen=True, eq=False)
class Cells:
    """Each row's position in `texts`, and those texts, which need not all differ."""

    codes: Integers
    texts: pa.Array

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> Cells:
        texts, codes = column.combine_chunks(), np.arange(len(column))
        if len(texts[:10_000].unique()) < 9_900:  # otherwise, looking for repeats does not pay
            coded = texts.dictionary_encode()
            texts, codes = coded.dictionary, coded.indices.to_numpy()
        if pc.all(pc.string_is_ascii(texts)).as_py():
            return cls(codes, pc.ascii_trim_whitespace(texts))
        return cls(codes, pa.array(map(tidy, texts.to_pylist()), "string"))

    @cached_property
    def readings(self) -> dict[str, Floats]:
        """The values of texts under each decimal mark; NaN for what is then no number."""
        if pc.all(pc.ascii_is_decimal(texts := self.texts)).as_py():
            return dict.fromkeys(MARKS, texts.cast("float64").to_numpy())
        if not pc.all(pc.string_is_ascii(texts)).as_py():
            texts = pa.array([text.translate(_TYPOGRAPHY) for text in texts.to_pylist()], "string")
        readings = {mark: np.full(len(texts), np.nan) for mark in MARKS}
        for mark, other in zip(MARKS, reversed(MARKS), strict=True):
            fits = pc.match_substring_regex(texts, f"^{_PATTERNS[mark]}$")
            plain = texts.filter(fits)
            written = (plain.buffers()[2] or pa.py_buffer(b"")).to_pybytes()
            for old, new in {other: "", " ": "", "'": "", mark: "."}.items():
                if old != new and old.encode() in written:
                    plain = pc.replace_substring(plain, old, new)
            readings[mark][np.asarray(fits)] = plain.cast("float64")
        return readings

    @cached_property
    def amounts(self) -> Floats:
        """Each text's number under either decimal mark. As a count, 1.234 is over a thousand."""
        return np.fmax(*self.readings.values())

    def matching(self, pattern: str) -> Booleans:
        """Which of the texts are wholly of a pattern."""
        return np.asarray(pc.match_substring_regex(self.texts, f"^(?:{pattern})$"))

    def among(self, texts: Iterable[str]) -> Booleans:
        return np.asarray(pc.is_in(self.texts, pa.array(texts, "string")))
