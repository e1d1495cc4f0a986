"""A column of text, in which a text that repeats is interpreted once."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tallies.arrays import Booleans, Floats, Integers
from tallies.io.tables.numbers import parse

SPACES = " \t\n\r\v\f\xa0\u2009\u200b\u202f\u3000\ufeff"


def tidy(text: str) -> str:
    """Text without the differences that nobody can see."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip(SPACES)


@dataclass(frozen=True, eq=False)
class Cells:
    """Each row's position in `texts`, and those texts, which need not all differ."""

    codes: Integers
    texts: pa.Array

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> "Cells":
        texts, codes = column.combine_chunks(), np.arange(len(column))
        if len(texts[:10_000].unique()) < 9_900:  # otherwise, looking for repeats does not pay
            coded = texts.dictionary_encode()
            texts, codes = coded.dictionary, coded.indices.to_numpy()
        if pc.all(pc.string_is_ascii(texts)).as_py():
            return cls(codes, pc.ascii_trim_whitespace(texts))
        return cls(codes, pa.array(map(tidy, texts.to_pylist()), "string"))

    @cached_property
    def readings(self) -> dict[str, Floats]:
        return parse(self.texts)

    @cached_property
    def amounts(self) -> Floats:
        """Each text's number under either decimal mark. As a count, 1.234 is over a thousand."""
        return np.fmax(*self.readings.values())

    def matching(self, pattern: str) -> Booleans:
        """Which of the texts are wholly of a pattern."""
        return np.asarray(pc.match_substring_regex(self.texts, f"^(?:{pattern})$"))

    def among(self, texts: Iterable[str]) -> Booleans:
        return np.asarray(pc.is_in(self.texts, pa.array(texts, "string")))
