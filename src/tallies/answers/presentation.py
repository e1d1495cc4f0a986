"""How answers are worded and shown."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from textwrap import fill
from typing import Any
lazy from html import escape

lazy import numpy as np
lazy import pandas as pd

from tallies.distributions import display
from tallies.text import harmless

SHOWN_ROWS = 40
TEXT_WIDTH = 100


class Shown(ABC):
    """A result that prints as a heading, a table and some sentences."""

    @abstractmethod
    def _parts(self) -> tuple[str, pd.DataFrame, Iterable[str]]: ...

    def __repr__(self) -> str:
        heading, table, sentences = self._parts()
        text = table.to_string(float_format=_cell, max_rows=SHOWN_ROWS, min_rows=10)
        closing = "\n".join(fill(sentence, TEXT_WIDTH) for sentence in sentences)
        return harmless("\n\n".join(filter(None, [heading, text, closing])))

    def _repr_html_(self) -> str:
        heading, table, sentences = self._parts()
        if len(table) > SHOWN_ROWS:
            heading, table = f"{heading} (the first 10 rows)", table.head(10)
        closing = "".join(f"<p>{escape(sentence)}</p>" for sentence in sentences)
        html = f"<p><strong>{escape(heading)}</strong></p>{table.to_html(float_format=_cell)}"
        return f'<div class="tex2jax_ignore mathjax_ignore">{html}{closing}</div>'


def names_in(given: Any) -> list[str]:
    """The distinct names in an argument that takes none, one or a list."""
    listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return [] if given is None else list(dict.fromkeys(map(str, listed)))


def in_a_row(phrases: Sequence[str]) -> str:
    """As in "a, b and c"."""
    *most, last = phrases
    return f"{', '.join(most)} and {last}" if most else last


def figure(value: float, digits: int = 3) -> str:
    """A number for a sentence: a few significant digits, or all those of a large one."""
    return display.number(value, digits, ",")


def spoken_time(times: Any, at: int) -> str:
    """One of some NumPy times: to the day, or to the minute if they span two weeks or less."""
    unit = "D" if np.ptp(times) > np.timedelta64(14, "D") else "m"
    return str(times[at].astype(f"datetime64[{unit}]")).replace("T", " ")


def measurement(value: float) -> str:
    """A predictor's value for a sentence, with no comma if it could be a year."""
    return f"{value:.4g}" if abs(value) < 9999 else figure(value, 4)


def _cell(value: float) -> str:
    return figure(value, 4)
