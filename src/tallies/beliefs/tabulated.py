"""A distribution that was found by quadrature."""

from collections.abc import Callable
from functools import cached_property, partial

import numpy as np

from tallies.arrays import Floats, Integers
from tallies.beliefs.axis import Axis
from tallies.beliefs.panels import Panels
from tallies.distributions import Continuous, display
from tallies.distributions.base import quietly
from tallies.special.patching import blockwise
from tallies.special.sums import log_complement, log_sum

_MOST_STEPS = 60
_LEVEL = 1e-6  # exponents that differ by less are the same


class Tabulated(Continuous):
    """A distribution held as polynomial pieces of its log density.

    It keeps no reference to the functions that it came from, so it stays the same if they change,
    and costs the same to use after any number of updates.
    """

    _axis: Axis
    _panels: Panels
    _decays: Floats
    _log_total: Floats

    def __init__(self, axis: Axis, panels: Panels, decays: Floats) -> None:
        self._set(_parameters={}, _axis=axis, _panels=panels, _decays=decays)
        self._set(_log_total=log_sum(panels.log_masses))

    def support(self) -> tuple[float, float]:
        return self._axis.lower, self._axis.upper

    def mean(self) -> Floats:
        ends = zip(self.support(), self._decays, strict=True)
        if heavy := [end for end, decay in ends if np.isinf(end) and decay < 1 + _LEVEL]:
            return self._each(sum(heavy))
        points, masses = self._masses
        return masses @ points

    def var(self) -> Floats:
        if (np.isinf(self.support()) & (self._decays < 2 + _LEVEL)).any():
            return self._each(np.inf)
        points, masses = self._masses
        return self._each(((np.sqrt(masses) * (points - self.mean())) ** 2).sum())

    def _call(self, show: Callable[[Floats], str]) -> str:
        return f"numerical distribution on ({', '.join(map(display.number, self.support()))})"

    @cached_property
    def _masses(self) -> tuple[Floats, Floats]:
        """Points and their masses, as good as the distribution for the mean of anything smooth."""
        panels = np.flatnonzero(self._panels.live)
        with quietly():
            t, log_masses = self._panels.rule(panels, -1, 1)
            points = self._axis.point(self._panels.position(panels, t))
        masses, finite = np.exp(log_masses - self._log_total), np.isfinite(points)
        return points[finite], masses[finite] / masses[finite].sum()

    @cached_property
    def _beyond(self) -> tuple[Floats, Floats]:
        """The log mass in the first 0, 1, 2, ... panels, counted from below and from above."""
        masses = self._panels.log_masses
        below, above = (np.append(-np.inf, each) for each in (masses, masses[::-1]))
        return np.logaddexp.accumulate(below), np.logaddexp.accumulate(above)

    def _landmarks(self) -> Floats:
        with quietly():
            return np.concatenate(
                [super()._landmarks(), self._axis.point(self._panels.landmarks())]
            )

    def _log_density(self, x: Floats) -> Floats:
        return blockwise(self._log_density_block, x)

    def _log_density_block(self, x: Floats) -> Floats:
        u = self._axis.position(x)
        at_end = np.isinf(u)
        u = np.where(at_end, u.clip(*self._axis.limits()), u)
        density = self._panels.height(*self._panels.locate(u)) - self._axis.log_stretch(u)
        # Past the panels and at the very ends, the density goes on as a power of the distance.
        decay = np.where(u < 0, self._decays[0], self._decays[1])
        past = np.abs(u - u.clip(*self._panels.edges[[0, -1]]))
        density -= np.where(past > 0, decay * past, 0)
        power = np.where(at_end & (np.abs(decay - 1) > _LEVEL), (1 - decay) * np.inf, 0)
        return density + power - self._log_total

    def _log_tail(self, x: Floats, upper: bool) -> Floats:
        def block(x: Floats) -> Floats:
            panel, t = self._panels.locate(self._axis.position(x))
            before = self._beyond[upper][-2 - panel if upper else panel]
            return np.logaddexp(before, self._log_part(panel, t, upper))

        return np.minimum(blockwise(block, x) - self._log_total, 0)

    def _log_part(self, panel: Integers, t: Floats, upper: bool) -> Floats:
        """The log mass of panels above or below the coordinates `t`."""
        return self._panels.log_integral(panel, *((t, 1) if upper else (-1, t)))

    def _near_quantile(self, tail: Floats, upper: bool) -> Floats:
        return blockwise(partial(self._quantile_block, upper=upper), tail)

    def _quantile_block(self, tail: Floats, upper: bool) -> Floats:
        """Find the panel, start as if its log density were a line, and take Newton steps."""
        panels, sign = self._panels, -1 if upper else 1
        target = np.log(tail) + self._log_total
        passed = (np.searchsorted(self._beyond[upper], target) - 1).clip(0, panels.live.size - 1)
        panel = panels.live.size - 1 - passed if upper else passed
        target += log_complement(self._beyond[upper][passed] - target)
        share = np.minimum(target - panels.log_masses[panel], 0)
        rise = 2 * sign * panels.series[1, panel]
        along = np.logaddexp(log_complement(share), share + rise) / rise
        t = sign * (2 * np.where(np.abs(rise) > 1e-6, along, np.exp(share)).clip(0, 1) - 1)
        active = np.arange(t.size)
        for _ in range(_MOST_STEPS):
            which, now = panel[active], t[active]
            part = self._log_part(which, now, upper)
            run = np.exp(part - panels.height(which, now)) / panels.half_width(which)
            step = np.nan_to_num(sign * (target[active] - part) * run)
            t[active] = (now + step).clip((now - 1) / 2, (now + 1) / 2)
            active = active[np.abs(t[active] - now) > 1e-7 * run + 1e-15]
            if not active.size:
                break
        return self._axis.point(panels.position(panel, t))
