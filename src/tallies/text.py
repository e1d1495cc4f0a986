"""Plain text for people to read, in which no label of theirs can act as a control code."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence

WIDTH = 88

# Control codes, marks that reverse the text after them, and code points that are no characters.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def harmless(text: str) -> str:
    """`text` with its control characters spelt out. Line breaks and tabs stay."""
    return _UNSAFE.sub(lambda match: repr(match[0])[1:-1], text)


def label(name: object) -> str:
    """A user's label as one harmless line."""
    text = str(name)
    return text if text.isprintable() else harmless(text).replace("\n", r"\n").replace("\t", r"\t")


def folded(name: str) -> str:
    """A name without its letter case, spacing, and marks that nobody can see."""
    if not name.isascii():
        name = unicodedata.normalize("NFC", name).replace("\ufeff", "").replace("\u200b", "")
    return " ".join(name.casefold().split())


def in_full(number: object) -> str:
    """The shortest text that reads back as the same number."""
    return str(number).removesuffix(".0")


def percent(share: float) -> str:
    return f"{100 * share:.10g}%"


def equal_tailed(mass: float) -> str:
    """What an interval is called, as in "95% equal-tailed interval"."""
    return f"{percent(mass)} equal-tailed interval"


def plural(count: int, noun: str) -> str:
    """A count with its noun, as in "1 row" or "1,200 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def paragraph(*sentences: str) -> str:
    return textwrap.fill(" ".join(sentences), WIDTH)


def bullets(heading: str, sentences: Iterable[str]) -> str:
    """A list under a heading; nothing if the list is empty."""
    wrapper = textwrap.TextWrapper(WIDTH, "  - ", "    ")
    items = [wrapper.fill(harmless(sentence)) for sentence in sentences]
    return "\n".join([heading, *items]) if items else ""


def aligned(rows: Iterable[Sequence[str]], sides: str) -> str:
    """A table. `sides` has "<" for each column that is flush left, and ">" for flush right."""
    columns = []
    for column, side in zip(zip(*rows, strict=True), sides, strict=True):
        cells = list(map(label, column))
        widths = list(map(_width, cells))
        pad, full = str.ljust if side == "<" else str.rjust, max(widths)
        columns.append([pad(c, full + len(c) - w) for c, w in zip(cells, widths, strict=True)])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def _width(text: str) -> int:
    """The cells that it takes in a terminal, where East Asian characters take two."""
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in text)
