"""The numbers beside the picture, as HTML."""

from html import escape
from typing import Any

from tallies.beliefs import Update
from tallies.distributions import display
from tallies.distributions.base import quietly
from tallies.exploring.panels import named_curves
from tallies.text import label

_DIGITS = 3
_COLUMNS = {"": 22, "mean": 19, "sd": 19, "95% interval": 40}  # with their shares of the width
_TABLE = "width: 100%; table-layout: fixed; overflow-wrap: anywhere; line-height: 1.6"


def numbers(shown: Any) -> str:
    """What is shown, in a line or two, over a table of its summaries."""
    if not isinstance(shown, Update):
        return paragraph(repr(shown), "font-weight: 600") + _table(named_curves(shown))
    prior = shown.belief.distribution if shown.belief else None
    curves = {} if prior is None else {"prior": prior}
    return "".join(
        [
            paragraph(f"Prior: {shown.prior_name}"),
            paragraph(f"Posterior: {shown.posterior!r}", "font-weight: 600"),
            _table(curves | named_curves(shown.posterior, "posterior")),
            *map(paragraph, shown.notes),
        ]
    )


def paragraph(text: str, look: str = "") -> str:
    return f'<p style="line-height: 1.4; margin: 4px 0; {look}">{escape(text)}</p>'


def _table(curves: dict[Any, Any]) -> str:
    """A row for each distribution, in columns that keep their place as the numbers change."""
    first = 1 if list(curves) == [""] else 0  # a lone distribution needs no name
    rows = [(label(name), *_summaries(each)) for name, each in curves.items()]
    head = [f'<td style="width: {width}%">{text}</td>' for text, width in _COLUMNS.items()]
    body = [[f"<td>{escape(cell)}</td>" for cell in row] for row in rows]
    lines = "".join(f"<tr>{''.join(row[first:])}</tr>" for row in [head, *body])
    return f'<table style="{_TABLE}">{lines}</table>'


def _summaries(distribution: Any) -> tuple[str, str, str]:
    lower, upper = distribution.interval()
    with quietly():
        mean, sd = distribution.mean(), distribution.std()
    centre = display.number(mean, display.digits_between(lower, upper))
    return centre.replace("nan", "none"), display.number(sd, _DIGITS), display.span(lower, upper)
