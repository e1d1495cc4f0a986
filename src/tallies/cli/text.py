"""Text for a terminal, in which no label can act as a control code."""

import re
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

WIDTH = 88
_NUMBER = re.compile(r"[-+.,\de]*|-?inf")
_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """`text` with its control characters spelt out. Line breaks stay."""
    return _CONTROLS.sub(lambda match: repr(match[0])[1:-1], text)


def paragraph(*sentences: str) -> str:
    return textwrap.fill(" ".join(sentences), WIDTH)


def bullets(heading: str, sentences: Iterable[str]) -> str:
    """A list under a heading; nothing if the list is empty."""
    wrapper = textwrap.TextWrapper(WIDTH, "  - ", "    ")
    items = [wrapper.fill(sentence) for sentence in sentences]
    return "\n".join([heading, *items]) if items else ""


def aligned(columns: Mapping[str, list[Any]]) -> Iterator[str]:
    """The lines of a table, with numbers to the right and labels to the left."""
    padded = []
    for name, values in columns.items():
        cells = [_label(name), *_cells(values)]
        widths = list(map(_width, cells))
        full = max(widths)
        pad = str.rjust if all(map(_NUMBER.fullmatch, cells[1:100])) else str.ljust
        padded.append([pad(c, full + len(c) - w) for c, w in zip(cells, widths, strict=True)])
    return ("  ".join(row).rstrip() for row in zip(*padded, strict=True))


def _cells(values: list[Any]) -> list[str]:
    """A column's numbers share their decimals, enough for three digits of a typical one."""
    sizes = sorted(abs(value) for value in values[:1000] if isinstance(value, float) and value)
    whole = all(value.is_integer() for value in values if isinstance(value, float))
    exponent = int(f"{sizes[len(sizes) // 2]:e}".partition("e")[2] or 0) if sizes else 0
    decimals = 0 if whole else max(3 - exponent, 0)
    smallest = 10.0 ** (1 - decimals) if decimals else 0

    def number(value: float) -> str:
        fits = decimals < 9 and (smallest <= abs(value) < 1e15 or not value)
        return f"{value:.{decimals}f}" if fits else f"{value:.3g}"

    return [
        number(value) if isinstance(value, float) else "" if value is None else _label(str(value))
        for value in values
    ]


def _label(text: str) -> str:
    return text if text.isprintable() else harmless(text).replace("\n", "\\n")


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(each) in "WF") for each in text)
