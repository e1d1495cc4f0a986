"""The look that all figures share. Nothing here touches pyplot or a global setting."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tallies.errors import InputError
from tallies.text import label

# Okabe and Ito's colours, which stay distinct under colour blindness, without the faint yellow.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#222222")
INK = "#222222"
MUTED = "#666666"
FAINT = "#DDDDDD"
SHADE = 0.18  # the opacity of a filled interval
LONGEST_LABEL = 48
MOST_INSIDE = 6  # a legend with more entries goes beside its panel

REFERENCE: dict[str, Any] = {"color": INK, "linestyle": "dashed", "linewidth": 1.2, "zorder": 3}

_DASHES = ("solid", "dashed", "dashdot", "dotted")


class _Figure(Figure):
    """A figure that a notebook can show even if pyplot was never loaded."""

    def _repr_png_(self) -> bytes:
        image = BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def new_figure(
    rows: int = 1, columns: int = 1, size: tuple[float, float] = (6.8, 3.8), **options: Any
) -> tuple[Figure, list[Axes]]:
    """A figure and its styled panels, row by row. `options` go to `Figure.subplots`."""
    figure = _Figure(figsize=size, dpi=110, layout="constrained", facecolor="white")
    panels = list(figure.subplots(rows, columns, squeeze=False, **options).flat)
    for ax in panels:
        ax.set_facecolor("white")
        ax.spines[["top", "right"]].set_visible(False)
        ax.spines[["left", "bottom"]].set_color(MUTED)
        ax.tick_params(color=MUTED, labelcolor=INK, labelsize=9)
        ax.set_axisbelow(True)
    return figure, panels


def panel(ax: Axes | None, size: tuple[float, float] = (6.8, 3.8)) -> tuple[Figure, Axes]:
    """The user's own axes, or else those of a new figure."""
    if ax is None:
        figure, (ax,) = new_figure(size=size)
        return figure, ax
    if not isinstance(ax, Axes):
        raise InputError(f"ax is a {type(ax).__name__}; give one matplotlib Axes, or leave it out.")
    return ax.figure.figure, ax


def literal(text: object, longest: int = LONGEST_LABEL) -> str:
    """A user's label as text that is never read as mathematics, cut short if it is very long."""
    plain = label(text)
    if len(plain) > longest:
        plain = plain[: longest - 1] + "…"
    return plain.replace("$", r"\$")


def line_style(index: int) -> dict[str, Any]:
    """A colour for each series, and a new dash pattern each time the colours run out."""
    cycle, colour = divmod(index, len(PALETTE))
    return {"color": PALETTE[colour], "linestyle": _DASHES[cycle % len(_DASHES)]}


def title(ax: Axes, text: str) -> None:
    ax.set_title(text, loc="left", fontsize=10.5, color=INK, wrap=True)


def legend(ax: Axes, handles: Sequence[Artist], **options: Any) -> None:
    """A legend of labelled artists: beside the panel if they are many, else where there is room."""
    if len(handles) > MOST_INSIDE:
        options = {"loc": "upper left", "bbox_to_anchor": (1, 1), "ncols": 1 + len(handles) // 17}
    labels = [str(handle.get_label()) for handle in handles]
    ax.legend(handles, labels, frameon=False, fontsize=9, labelcolor=INK, **options)
