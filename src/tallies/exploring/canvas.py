"""A picture whose axes hold still, so that only its curves have to be drawn again."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any, cast

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image

from tallies.distributions import Discrete
from tallies.exploring.panels import Panel, panels
from tallies.plots import style
from tallies.plots.densities import Limits

WIDTH, HEIGHT = 500, 330  # on the page, in CSS pixels
_PIXELS_PER_INCH = 90
_SHARPNESS = 1.5  # pixels drawn for each of those; more would slow the redraw
_HEADROOM = 2  # a curve may grow so many times taller before it leaves the picture
_LOWEST_TOP = 6  # and a flat one, so many times
_MOST_OUTSIDE = 0.1  # with more of its mass beyond the sides, a curve has left the picture


class Canvas:
    """Axes that suit what is shown, with room for its neighbours: what small moves would show."""

    def __init__(self, shown: Any, neighbours: Sequence[Any]) -> None:
        own, others = panels(shown), [panels(each) for each in neighbours]
        size = WIDTH / _PIXELS_PER_INCH, HEIGHT / _PIXELS_PER_INCH
        self.figure, self.axes = style.new_figure(len(own), size=size)
        self.figure.set_dpi(_PIXELS_PER_INCH * _SHARPNESS)
        self._agg = cast(Any, FigureCanvasAgg(self.figure))  # its methods have no types
        self._limits = [_roomy(*each) for each in zip(own, *others, strict=True)]
        for ax, panel, limits in zip(self.axes, own, self._limits, strict=True):
            _set_up(ax, panel, limits)
        self._agg.draw()
        self._background = self._agg.copy_from_bbox(self.figure.bbox)

    def draw(self, shown: Any) -> tuple[bytes, bool]:
        """A PNG of something on these axes, and whether it fits in them."""
        self._agg.restore_region(self._background)
        fits = True
        for ax, panel, limits in zip(self.axes, panels(shown), self._limits, strict=True):
            across, up = ax.get_xlim(), ax.get_ylim()
            _wipe(ax)
            panel.draw(ax, limits)
            ax.set(xlim=across, ylim=up)
            for artist in sorted(_curves(ax), key=lambda each: each.get_zorder()):
                artist.set_clip_on(True)
                ax.draw_artist(artist)
            outside = [each.cdf(across[0]) + each.sf(across[1]) for each in panel.curves]
            fits &= bool(ax.dataLim.y1 <= up[1] and max(outside, default=0) <= _MOST_OUTSIDE)
        image = BytesIO()
        pixels = Image.fromarray(np.asarray(self._agg.buffer_rgba())).convert("RGB")
        pixels.save(image, "png", compress_level=1)
        return image.getvalue(), fits


def _roomy(own: Panel, *others: Panel) -> Limits:
    """A panel's range, widened towards the others' by at most its own width on each side."""
    low, high = own.view()
    ends = np.clip([(low, high), *(each.view() for each in others)], 2 * low - high, 2 * high - low)
    return float(ends.min()), float(ends.max())


def _set_up(ax: Axes, panel: Panel, limits: Limits) -> None:
    """Leave the axes and the legend of a panel, without its title and curves."""
    panel.draw(ax, limits)
    if panel.curves:
        top = max(_HEADROOM * ax.dataLim.y1, _LOWEST_TOP / np.ptp(ax.get_xlim()))
        ax.set_ylim(0, min(top, 1.15) if isinstance(panel.curves[0], Discrete) else top)
    if (legend := ax.get_legend()) is not None:
        ax.figure.legend(
            [handle for handle in legend.legend_handles if handle],
            [text.get_text() for text in legend.get_texts()],
            loc="outside upper center",
            ncols=3,
            frameon=False,
            fontsize=9,
        )
        legend.remove()
    style.title(ax, "")
    _wipe(ax)


def _curves(ax: Axes) -> list[Artist]:
    return [*ax.collections, *ax.patches, *ax.lines, *ax.texts]


def _wipe(ax: Axes) -> None:
    for artist in _curves(ax):
        artist.remove()
    ax.containers.clear()
    ax.relim()
