"""From an unnormalised log density to a distribution, or to the reason that there is none."""

import numpy as np

from tallies.arrays import Floats
from tallies.beliefs.axis import Axis
from tallies.beliefs.functions import LogFunction
from tallies.beliefs.panels import Panels, fit_panels
from tallies.beliefs.tabulated import Tabulated
from tallies.distributions.base import quietly
from tallies.distributions.regions import subdivided
from tallies.errors import InputError
from tallies.special.sums import log_sum

_SLOWEST_DECAY = 1e-7  # a log density that falls more slowly towards an end does not fall
_COARSE = 1e-10  # rounding of the point is corrected where it moves the position by more
_SCANS = (1, 4, 16, 96)  # parts per first panel, tried in turn while the density is 0 throughout
_TRACE = np.log(1e-10)  # a share of the mass that may be in doubt


class ImproperError(InputError):
    """A density has infinite mass."""


class _Stretched:
    """A log density on an `Axis`, continued along straight lines to where floats cannot go.

    Attributes:
        decays: How fast it falls towards the lower and the upper end; infinite if it is 0 there.
    """

    def __init__(self, log_density: LogFunction, axis: Axis) -> None:
        self.log_density, self.axis, self.limits = log_density, axis, axis.limits()
        self.decays = self.decays_at(self.limits)

    def __call__(self, u: Floats) -> Floats:
        exact, values = self._nearest(u.clip(*self.limits))
        slope = np.where(u < 0, self.decays[0], -self.decays[1]).clip(-1e3, 1e3)
        shift = u - exact
        return values + np.where(np.abs(shift) > _COARSE, slope * shift, 0)

    def decays_at(self, positions: Floats) -> Floats:
        exact, values = self._nearest(np.array([positions, positions + np.array([3, -3])]))
        decays = (values[1] - values[0]) / np.abs(exact[1] - exact[0])
        return np.where(np.isfinite(decays), decays, np.inf)

    def _nearest(self, u: Floats) -> tuple[Floats, Floats]:
        """The positions of the floats nearest to `u`, and the log density there."""
        x = self.axis.point(u)
        exact = self.axis.position(x)
        return exact, self.log_density(x) + self.axis.log_stretch(exact)


def normalise(
    name: str,
    log_density: LogFunction,
    support: tuple[float, float],
    hints: Floats,
    *,
    search: bool = False,
) -> tuple[Tabulated, float]:
    """The distribution with this log density up to a constant, and the log of its total mass.

    Args:
        name: What to call it in an error, such as "posterior".
        log_density: A function of an array.
        support: The ends, which may be infinite.
        hints: Points near which the density may have fine detail.
        search: Whether to start with a finer scan, for spikes at which nothing hints.
    """
    with quietly():
        stretched = _Stretched(log_density, Axis(*support))
        for end, decay in zip(support, stretched.decays, strict=True):
            if decay < _SLOWEST_DECAY:
                raise ImproperError(_improper(name, f"has infinite mass towards {end:g}"))
        for parts in _SCANS[search:]:
            panels = fit_panels(
                stretched, stretched.axis.resolution, _first_edges(stretched, hints, parts)
            )
            if panels.live.any():
                break
        else:
            raise InputError(
                f"The {name} is zero everywhere on ({support[0]:g}, {support[1]:g}), or undefined. "
                "Check that the prior allows what the data show. If the likelihood underflows, "
                "give log_likelihood=; if it is a very narrow spike, give a tighter support=."
            )
        log_total = float(log_sum(panels.log_masses))
        _check_gaps(name, stretched, panels, log_total)
        _check_extremes(name, stretched, panels, log_total)
        return Tabulated(stretched.axis, panels, stretched.decays), log_total


def _first_edges(stretched: _Stretched, hints: Floats, parts: int) -> Floats:
    lowest, highest = stretched.limits
    # The offset keeps nodes off round numbers, where formulas tend to divide 0 by 0.
    scan = subdivided(np.unique(stretched.axis.scan()), parts) + np.pi * 1e-10
    inner = np.concatenate([scan, stretched.axis.position(hints)])
    inner = np.unique(inner[(inner > lowest + 1) & (inner < highest - 1)])
    inner = inner[np.diff(inner, prepend=-np.inf) > 1e-11]
    beyond = np.maximum(800 / stretched.decays, 1)
    return np.r_[lowest - beyond[0], lowest, inner, highest, highest + beyond[1]]


def _check_gaps(name: str, stretched: _Stretched, panels: Panels, log_total: float) -> None:
    """A function may overflow or fail far out, but not next to where the mass is."""
    wide = np.flatnonzero(np.diff(panels.edges) > 1e-9)
    heights = np.maximum(panels.height(wide, -1), panels.height(wide, 1)) - log_total
    beside = np.maximum(np.append(-np.inf, heights[:-1]), np.append(heights[1:], -np.inf))
    if (gaps := wide[~panels.live[wide] & (beside > _TRACE)]).size:
        middles = panels.position(gaps, np.zeros(gaps.size))
        for x, value in zip(stretched.axis.point(middles), stretched(middles), strict=True):
            if value == np.inf:
                raise ImproperError(_improper(name, f"is infinite near {x:.6g}"))
            if np.isnan(value):
                raise InputError(
                    f"The {name} is not a number near {x:.6g}, next to where its mass is. Make "
                    "the prior and the likelihood defined there, or narrow support=. If they "
                    "overflow there, it is probably improper."
                )


def _check_extremes(name: str, stretched: _Stretched, panels: Panels, log_total: float) -> None:
    """Mass must not hide where floats give out: in an inner pole, or beyond a bending tail."""
    shares, starts = panels.log_masses - log_total, panels.edges[:-1]
    slivers = np.diff(panels.edges) < 1e-13 * np.abs(starts).clip(1e-6)
    if log_sum(shares[slivers]) > np.log(1e-4):
        x = stretched.axis.point(starts[slivers][shares[slivers].argmax()])
        raise ImproperError(_improper(name, f"has a spike at {x:.6g} that floats cannot resolve"))
    lowest, highest = stretched.limits
    bending = np.abs(stretched.decays_at(stretched.limits / 2) / stretched.decays - 1) > 0.2
    ends = (stretched.axis.lower, stretched.axis.upper)
    for end, bends, beyond in zip(ends, bending, (starts < lowest, starts >= highest), strict=True):
        if bends and log_sum(shares[beyond]) > np.log(1e-6):
            raise ImproperError(_improper(name, f"fades too slowly towards {end:g} to be summed"))


def _improper(name: str, reason: str) -> str:
    return (
        f"The {name} is improper: it {reason}. Use a proper prior, more data or a tighter support."
    )
