"""Drawing densities and probabilities over the range where their mass is."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from tallies.arrays import Floats
from tallies.distributions import Continuous, Discrete, Distribution, checks
from tallies.errors import InputError
from tallies.plots.style import MOST_INSIDE, PALETTE, SHADE, legend

type Limits = tuple[float, float]

_TAIL = 5e-4  # the mass that may lie beyond each side of a figure
_MOST_WIDTHS = 2.0  # but a heavy tail gets only so many widths of the central 80%
_NEAR_END = 0.25  # an end of the support is included if it is within this share of the range
_NARROWEST = 0.1  # a curve on less than this share of an axis is too narrow to read
_FARTHEST = 1e300  # past this, the arithmetic of an axis overflows
_POINTS = 400
_MOST_BARS = 120
_MOST_MARKERS = 40


def window(distributions: Iterable[Distribution]) -> Limits:
    """A range that shows where all of the distributions have their mass."""
    ranges, supports = [], []
    for each in distributions:
        lows, highs = each.interval([1 - 2 * _TAIL, 0.8, 0.96])  # wanted, central, always shown
        if not max(abs(lows[2]), abs(highs[2])) < _FARTHEST:
            raise InputError(f"{each!r} is spread too widely to draw on any axis.")
        reach = _MOST_WIDTHS * (highs[1] - lows[1] + isinstance(each, Discrete))
        ranges.append(min(max(lows[0], lows[1] - reach), lows[2]))
        ranges.append(max(min(highs[0], highs[1] + reach), highs[2]))
        supports.append(each.support())
    low, high = np.min(ranges), np.max(ranges)
    margin = _NEAR_END * (high - low)
    lowest, highest = np.min(supports), np.max(supports)
    if margin == 0:
        return max(lowest, low - 1), min(highest, high + 1)
    return lowest if low - lowest < margin else low, highest if highest - high < margin else high


def view(distributions: Sequence[Distribution]) -> Limits:
    """All of 0 to 1 for beliefs about a chance, so that figures compare; else their `window`."""
    return (0.0, 1.0) if readable_as_chances(distributions) else window(distributions)


def readable_as_chances(distributions: Sequence[Distribution]) -> bool:
    """Whether all are densities on 0 to 1, and some are wide enough to read on that axis."""
    chances = all(not isinstance(x, Discrete) and x.support() == (0, 1) for x in distributions)
    return chances and any(np.ptp(window([each])) >= _NARROWEST for each in distributions)


def checked_limits(limits: Any) -> Limits:
    """The ends of an axis, as a user gave them."""
    ends = checks.finite("limits", limits)
    if ends.shape != (2,) or ends[0] >= ends[1]:
        raise InputError(f"limits is {limits!r}; give the lower end and then the upper: (0, 1).")
    return float(ends[0]), float(ends[1])


def grid(limits: Limits, distribution: Continuous) -> Floats:
    """Even points, and more wherever a distribution has detail that they would step over."""
    even, step = np.linspace(*limits, _POINTS + 1, retstep=True)
    knots = distribution.knots
    for end in distribution.support():
        if distribution.logpdf(end) == np.inf:  # drawn any closer, a pole would flatten the rest
            knots = knots[abs(knots - end) > step]
    return np.union1d(even, knots[(knots >= limits[0]) & (knots <= limits[1])])


def draw_density(
    ax: Axes,
    distribution: Continuous,
    limits: Limits,
    shaded: tuple[Any, Any] | None = None,
    **style: Any,
) -> Line2D:
    """Draw a density, with the area over an interval shaded."""
    x = grid(limits, distribution)
    x = np.union1d(x, [end for end in shaded or () if x[1] < end < x[-2]])
    density = distribution.pdf(x)
    x, density = x[np.isfinite(density)], density[np.isfinite(density)]
    (line,) = ax.plot(x, density, **{"linewidth": 2, **style})
    if shaded is not None:
        inside = (x >= shaded[0]) & (x <= shaded[1])
        ax.fill_between(x[inside], density[inside], color=line.get_color(), alpha=SHADE, lw=0)
    return line


def draw_masses(ax: Axes, distribution: Discrete, limits: Limits, **style: Any) -> Line2D:
    """Draw probabilities as points joined by a line, so that several can overlap."""
    k = _counts(limits, distribution)
    marker = "o" if k.size <= _MOST_MARKERS else ""
    look = {"marker": marker, "markersize": 3.5, "linewidth": 1.5, **style}
    return ax.plot(k, distribution.pmf(k), **look)[0]


def draw_bars(
    ax: Axes, distribution: Discrete, limits: Limits, shaded: Sequence[Any], color: str
) -> None:
    """Draw probabilities as bars that are darker over an interval, or as an area if too many."""
    k = _counts(limits, distribution)
    masses, inside = distribution.pmf(k), (k >= shaded[0]) & (k <= shaded[1])
    if k.size > _MOST_BARS:
        ax.plot(k, masses, color=color, linewidth=2)
        ax.fill_between(k[inside], masses[inside], color=color, alpha=SHADE, lw=0)
    else:
        ax.bar(k[inside], masses[inside], color=color)
        ax.bar(k[~inside], masses[~inside], color=color, alpha=0.35)


def draw_with_ends(ax: Axes, distribution: Any, color: str) -> None:
    """Draw a density whose `pdf` at each end of its support is a probability, shown as a stem."""
    ends = np.array(distribution.support(), dtype=float)
    x, masses = np.linspace(ends[0], ends[1], _POINTS + 1)[1:-1], distribution.pdf(ends)
    ax.plot(x, density := distribution.pdf(x), color=color, linewidth=2)
    lower, upper = distribution.interval()
    ax.fill_between(x, density, where=(x >= lower) & (x <= upper), color=color, alpha=SHADE, lw=0)
    ax.vlines(ends, 0, masses, color=PALETTE[1], linewidth=4, zorder=3)
    for end, mass, side in zip(ends, masses, ("left", "right"), strict=True):
        label_point(ax, f"P({end:g}) = {mass:.3g}", (end, mass), side, PALETTE[1])
    ax.margins(y=0.1)


def label_point(ax: Axes, text: str, point: tuple[float, float], side: str, color: str) -> None:
    """Write just above a point, on a ground that fades any curve behind the text."""
    ground = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1}
    look: dict[str, Any] = {"ha": side, "fontsize": 9, "color": color, "bbox": ground}
    ax.annotate(text, point, xytext=(0, 5), textcoords="offset points", **look)


def finish_axes(ax: Axes, limits: Limits, discrete: bool = False) -> None:
    """Set the range, with room for a curve or a bar at either end."""
    pad = 0.01 * (limits[1] - limits[0]) + 0.6 * discrete
    if pad > 0:
        ax.set_xlim(limits[0] - pad, limits[1] + pad)
    ax.set_ylim(bottom=0)
    ax.set_ylabel("probability" if discrete else "density")
    ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=discrete))
    ax.ticklabel_format(axis="x", useOffset=False)


def clear_legend(ax: Axes, lines: Sequence[Line2D]) -> None:
    """Put a legend above the part of the panel where the curves are lowest, and make it fit."""
    x, y = np.concatenate([np.asarray(line.get_xydata()) for line in ax.lines]).T
    across = np.interp(x, ax.get_xlim(), (0, 1))
    inches = 0.6 + 0.075 * max(len(str(line.get_label())) for line in lines)
    half = min(inches * ax.figure.dpi / ax.bbox.width, 1) / 2
    places = {"upper right": 1 - half, "upper left": half, "upper center": 0.5}
    heights = {place: y[abs(across - at) < half].max(initial=0) for place, at in places.items()}
    place = min(heights, key=heights.__getitem__)
    if len(lines) <= MOST_INSIDE:
        ax.set_ylim(top=max(ax.get_ylim()[1], heights[place] / (0.92 - 0.08 * len(lines))))
    legend(ax, lines, loc=place)


def _counts(limits: Limits, distribution: Discrete) -> Floats:
    own = np.clip(window([distribution]), *limits)
    k = np.unique(np.linspace([limits[0], own[0]], [limits[1], own[1]], _POINTS).round())
    lowest, highest = distribution.support()
    return k[(k >= lowest) & (k <= highest)]
