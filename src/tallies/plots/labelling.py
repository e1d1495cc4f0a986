"""Users' labels, fitted into a figure: wrapped, cut short, and in legends that cover nothing."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from tallies.design import label_of
from tallies.plots.style import literal
from tallies.text import label, percent

LETTERS_PER_INCH = 11
MOST_ENTRIES = 12


class RoomyTicks(MaxNLocator):
    """As many round ticks along a horizontal axis as leave room between their labels."""

    def __init__(self, integer: bool = False) -> None:
        super().__init__(steps=[1, 2, 5, 10], integer=integer)

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        axis: Any = self.axis
        room = LETTERS_PER_INCH * axis.axes.bbox.width / axis.figure.dpi
        for bins in range(8, 1, -1):
            self.set_params(nbins=bins)
            ticks = super().tick_values(vmin, vmax)
            longest = max(map(len, axis.get_major_formatter().format_ticks(ticks)))
            if (longest + 1) * abs(vmax - vmin) <= room * (ticks[1] - ticks[0]):
                break
        return ticks


def fitted(value: Any, width: int, lines: int = 2) -> str:
    """A label in so many lines of so many letters. One that is too long loses its middle."""
    text = label(" ".join(label_of(value).split()))
    for room in range(min(len(text), width * lines), 0, -1):
        cut = text if room == len(text) else f"{text[: room // 2]}…{text[-(room // 2) :]}"
        if len(wrapped := textwrap.wrap(cut, width)) <= lines:
            return "\n".join(literal(line, width) for line in wrapped)
    return ""


def told_apart(values: Sequence[Any], width: int, lines: int = 2) -> list[str]:
    """`fitted` labels. If any is cut, the words that all of them start or end with go first."""
    words = [label_of(value).split() for value in values]
    whole = [fitted(value, width, lines) for value in values]
    if len(words) < 2 or not any("…" in each for each in whole):
        return whole
    room = min(map(len, words)) - 1
    start = _shared(words, room)
    end = _shared([each[::-1] for each in words], room - start)
    start -= bool(start and words[0][start - 1].isalpha())  # a word stays, as in "ward 5"
    rest = [
        "…" * bool(start) + " ".join(each[start : len(each) - end]) + "…" * bool(end)
        for each in words
    ]
    shown = [fitted(each, width, lines) for each in rest]
    alike: dict[str, list[int]] = {}
    for at, text in enumerate(shown):
        alike.setdefault(text, []).append(at)
    for places in (each for each in alike.values() if 1 < len(each) < len(values)):
        for at, text in zip(
            places, told_apart([values[at] for at in places], width, lines), strict=True
        ):
            shown[at] = text
    return shown


def _shared(words: Sequence[Sequence[str]], most: int) -> int:
    """How many words all labels start with."""
    return next((at for at in range(most) if len({each[at] for each in words}) > 1), max(most, 0))


def as_percent(value: float, position: float) -> str:
    """A tick's label on an axis of probabilities."""
    return percent(value)


def letters_across(ax: Axes) -> int:
    """About how many letters fit across a panel with its labels."""
    place = ax.get_subplotspec()
    columns = place.get_gridspec().ncols / len(place.colspan) if place else 1
    return int(LETTERS_PER_INCH * ax.figure.bbox.width / ax.figure.dpi / columns)


def name_x_axis(ax: Axes, text: str) -> None:
    """Name the axis in the width that is left beside row labels."""
    ax.set_xlabel(fitted(text, int(0.8 * letters_across(ax)), 3), color=_ink(ax))


def name_y_axis(ax: Axes, text: str, room: int = 35) -> None:
    """Name the axis in one line of `room` letters, or else in shorter ones."""
    ax.set_ylabel(fitted(text, room if len(text) <= room else int(0.8 * room), 3), color=_ink(ax))


def add_title(ax: Axes, text: str) -> None:
    ax.set_title(fitted(text, letters_across(ax) - 2), loc="left", fontsize=9.5, color=_ink(ax))


def add_footnote(axes: Sequence[Axes], text: str) -> None:
    """Small text under the name of one panel's horizontal axis, or under a figure of several."""
    ax = axes[0]
    style: dict[str, Any] = {"fontsize": "small", "color": _ink(ax)}
    if len(axes) > 1:
        ax.figure.supxlabel(fitted(text, LETTERS_PER_INCH * 6), **style)
        return
    ax.annotate(
        fitted(text, int(0.8 * letters_across(ax)), 3),
        (0.5, 0),
        (0, -4),
        xycoords=ax.xaxis.label,
        textcoords="offset points",
        ha="center",
        va="top",
        **style,
    )


def add_legend(
    axes: Sequence[Axes], entries: Sequence[tuple[Artist, Any]], title: str | None = None
) -> None:
    """A legend above one panel, or above a figure of several. Of very many entries, some."""
    chosen = np.unique(np.linspace(0, len(entries) - 1, MOST_ENTRIES).round().astype(int))
    handles = [entries[at][0] for at in chosen]
    labels = told_apart([entries[at][1] for at in chosen], 26, 1)
    room = LETTERS_PER_INCH * 6 if len(axes) > 1 else letters_across(axes[0])
    lengths = np.array([len(each) + 4 for each in labels])
    rows = 1
    while (
        rows < len(labels)
        and np.maximum.reduceat(lengths, range(0, len(labels), rows)).sum() > room
    ):
        rows += 1
    options: dict[str, Any] = {
        "ncols": -(-len(labels) // rows),
        "title": title and fitted(title, 30, 1),
        "alignment": "left",
        "frameon": False,
        "labelcolor": _ink(axes[0]),
        "fontsize": "small",
        "title_fontsize": "small",
        "handlelength": 1.3,
        "handletextpad": 0.4,
        "columnspacing": 1.1,
        "borderpad": 0,
    }
    if len(axes) > 1:
        legend = axes[0].figure.legend(handles, labels, loc="outside upper right", **options)
    else:
        legend = axes[0].legend(
            handles, labels, loc="lower right", bbox_to_anchor=(1, 1), **options
        )
    legend.get_title().set_color(_ink(axes[0]))


def _ink(ax: Axes) -> Any:
    """The colour of the ticks' labels, which shows on the panel's background, light or dark."""
    return ax.xaxis.get_major_ticks(1)[0].label1.get_color()


def tick_along(ax: Axes, points: NDArray[Any]) -> None:
    if points.dtype.kind == "M":
        locator = AutoDateLocator(minticks=3, maxticks=7)  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    else:
        ax.xaxis.set_major_locator(RoomyTicks(integer=points.dtype.kind == "i"))
        ax.ticklabel_format(axis="x", useOffset=False)
