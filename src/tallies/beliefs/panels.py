"""A log density as Chebyshev series on adjoining panels, and the search for such panels."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.polynomial.chebyshev import chebval, chebvander

from tallies.arrays import Booleans, Floats, Integers
from tallies.errors import InputError
from tallies.special.sums import gauss_rule, log_sum

_DEGREE = 16
_NODES = -np.cos(np.linspace(0, np.pi, _DEGREE + 1))
_TO_SERIES = np.linalg.inv(chebvander(_NODES, _DEGREE)).T
_QUARTERS = np.linspace(0, 1, 5)

_TOLERANCE = 1e-11  # on the log density
_NOISE = 1e-6  # an error below this that splitting does not reduce is the function's own
_GENTLE = 8.0  # the log density may vary this much across a panel that holds mass
_NEGLIGIBLE = 50.0  # this far below the top, a log density holds no mass that matters
_HOPELESS = 600.0  # this far below, it is not worth finding where it drops to nothing
_CROWDED = 2_000
_MOST_PANELS = 50_000
_MOST_ROUNDS = 40
_GAUSS_NODES = 24


@dataclass(frozen=True)
class Panels:
    """A log density on panels, each with its own coordinate t from -1 to 1.

    Attributes:
        edges: The positions at which the panels meet, rising.
        series: Chebyshev coefficients (degree, panel).
        live: False for a panel on which the density is 0.
    """

    edges: Floats
    series: Floats
    live: Booleans

    @cached_property
    def log_masses(self) -> Floats:
        return self.log_integral(np.arange(self.live.size), -1, 1)

    def landmarks(self) -> Floats:
        """A few edges that span the mass: close where the height changes, and around steps."""
        held = np.flatnonzero(self.log_masses > self.log_masses.max() - _NEGLIGIBLE)
        starts, widths = self.edges[held], 2 * self.half_width(held)
        changes = (
            np.minimum(2 * widths, 1)
            + np.abs(self.series[1, held])
            + np.abs(np.diff(np.log2(np.minimum(widths, 1e-3)), prepend=0)) / 6
        )
        return starts[np.diff(np.floor(changes.cumsum()), prepend=-1) > 0]

    def locate(self, u: Floats) -> tuple[Integers, Floats]:
        """The panel of each position, and its coordinate there."""
        panel = (np.searchsorted(self.edges, u, side="right") - 1).clip(0, self.live.size - 1)
        start, end = self.edges[panel], self.edges[panel + 1]
        return panel, (2 * (u - start) / (end - start) - 1).clip(-1, 1)

    def position(self, panel: Integers, t: Floats) -> Floats:
        return self.edges[panel] + (t + 1) * self.half_width(panel)

    def half_width(self, panel: Integers) -> Floats:
        return (self.edges[panel + 1] - self.edges[panel]) / 2

    def height(self, panel: Integers, t: Any) -> Floats:
        return np.where(self.live[panel], chebval(t, self.series[:, panel], tensor=False), -np.inf)

    def rule(self, panel: Integers, start: Any, end: Any) -> tuple[Floats, Floats]:
        """Coordinates and log masses (node, panel) that integrate from `start` to `end`.

        On a steep panel the nodes cover only the high end, where all the mass is.
        """
        slope = self.series[1, panel]
        length = np.minimum(end - start, _NEGLIGIBLE / np.abs(slope))
        nodes, weights = gauss_rule(_GAUSS_NODES)
        t = np.where(slope > 0, end - length, start) + length * nodes[:, None]
        scale = np.log(length * self.half_width(panel)) + np.log(weights)[:, None]
        return t, self.height(panel, t) + scale

    def log_integral(self, panel: Integers, start: Any, end: Any) -> Floats:
        return log_sum(self.rule(panel, start, end)[1], axis=0)


def fit_panels(
    log_density: Callable[[Floats], Floats], resolution: Callable[[Floats], Floats], edges: Floats
) -> Panels:
    """Split panels until each series is accurate, and gentle wherever there may be mass."""
    starts, ends = edges[:-1], edges[1:]
    inherited, top = np.full(starts.size, np.inf), -np.inf
    kept: list[tuple[Floats, Floats, Booleans]] = []
    for rounds_left in reversed(range(_MOST_ROUNDS)):
        widths = ends - starts
        values = log_density(starts[:, None] + widths[:, None] * (_NODES + 1) / 2)
        finite = np.isfinite(values)
        live = np.all(finite, axis=1)
        highest = np.where(finite, values, -np.inf).max(axis=1)
        spread = highest - np.where(finite, values, np.inf).min(axis=1)
        top = max(top, highest.max())
        depth = top - (highest + spread)  # of the highest peak that could hide between the nodes

        series = np.where(live[:, None], values - highest[:, None], 0) @ _TO_SERIES
        error = np.abs(series[:, -3:]).max(axis=1)
        grain = np.maximum(resolution(starts), resolution(ends)) / widths
        rounding = 1e-14 * (np.abs(highest) + spread) + 4 * grain * spread
        accurate = (error < _TOLERANCE + rounding) | ((error < _NOISE) & (error > inherited / 2))
        if starts.size > edges.size + _CROWDED:
            accurate |= error * widths < _TOLERANCE * 1e-3 * np.exp(depth)
        settled = accurate & ((spread < _GENTLE) | (depth > _NEGLIGIBLE))
        done = np.where(live, settled, ~(depth < _HOPELESS)) | (grain > 1 / 16) | (rounds_left == 0)

        jump = live & (error > 1e-3 + 1e-9 * spread)  # a series would overshoot; a line cannot
        series[jump] = 0
        series[jump, 0] = (values[jump, -1] + values[jump, 0]) / 2 - highest[jump]
        series[jump, 1] = (values[jump, -1] - values[jump, 0]) / 2
        series[live, 0] += highest[live]
        kept.append((starts[done], series[done], live[done]))
        if done.all():
            break
        cuts = starts[~done, None] + widths[~done, None] * _QUARTERS
        starts, ends, inherited = cuts[:, :-1].ravel(), cuts[:, 1:].ravel(), error[~done].repeat(4)
        if starts.size > _MOST_PANELS:
            raise InputError(
                "The prior or the likelihood is too rough to integrate. Each must give the same "
                "value every time, to six digits or more, and be smooth apart from its steps."
            )
    starts, series, live = (np.concatenate(part) for part in zip(*kept, strict=True))
    order = np.argsort(starts)
    return Panels(np.append(starts[order], edges[-1]), series[order].T.copy(), live[order])
