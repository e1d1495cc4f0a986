"""Whatever is given as a prior, made ready for quadrature."""

from dataclasses import dataclass
from reprlib import repr as brief
from typing import Any

import numpy as np

from tallies.arrays import Floats
from tallies.beliefs.axis import Axis
from tallies.beliefs.functions import LogFunction, UserFunction
from tallies.beliefs.observations import Tally
from tallies.beliefs.quadrature import ImproperError, normalise
from tallies.distributions import Beta, Continuous, Gamma, checks, display
from tallies.distributions.continuous import LADDER
from tallies.errors import InputError

_VAGUE_EXPOSURE = 1e-6  # of the exposure at hand
_WORTH_A_NOTE = 1e-3  # the share of a prior's mass that lies outside the support


@dataclass(frozen=True)
class Belief:
    """A prior on the support of the unknown.

    Attributes:
        name: The prior as it was given, in a few words.
        support: Where the unknown can be.
        log_density: The prior's, up to a constant.
        log_total: That constant; None for an improper prior.
        distribution: The normalised prior; None for an improper one.
        notes: What was done to the prior.
    """

    name: str
    support: tuple[float, float]
    log_density: LogFunction
    log_total: float | None
    distribution: Continuous | None
    notes: tuple[str, ...] = ()


def belief_from(prior: Any, support: Any, limits: tuple[float, float] | None = None) -> Belief:
    """Cut a distribution or a function to `support` and to the `limits` that the data set."""
    ranges = [each for each in (limits, _checked_support(support)) if each is not None]
    if hasattr(prior, "logpdf") and hasattr(prior, "support"):
        return _from_distribution(prior, ranges)
    if not callable(prior):
        raise InputError(
            f"The prior is {brief(prior)}. Give a continuous distribution from tallies or SciPy, "
            "text such as 'Beta(1, 1)', or a function of the unknown."
        )
    if not ranges:
        raise InputError(
            "A prior that is a function needs support=(lower, upper), such as (0, inf)."
        )
    ends = _overlap(ranges)
    log_density = UserFunction.of("prior", prior, is_log=False, probes=probes(ends))
    try:
        distribution, log_total = normalise(
            "prior", log_density, ends, np.empty(0), search=log_density.takes_arrays
        )
    except ImproperError:
        note = "The prior is improper, so there is no evidence."
        return Belief("an improper function", ends, log_density, None, None, (note,))
    return Belief("a function", ends, log_density, log_total, distribution)


def vague_prior(kind: type[Tally], size: float = 1) -> Continuous:
    """Beta(1, 1); or Jeffreys's prior for a rate, made proper in the unit of this exposure."""
    if kind.conjugate is Beta:
        return Beta(1, 1)
    return Gamma(0.5, _VAGUE_EXPOSURE * (size if 0 < size < np.inf else 1))


def probes(support: tuple[float, float]) -> Floats:
    """A few ordinary points of a support, at which to try a function."""
    return Axis(*support).point(np.array([-2.3, -1.1, -0.4, 0.2, 0.7, 1.3, 2.9]))


def _from_distribution(prior: Any, ranges: list[tuple[float, float]]) -> Belief:
    try:
        own = tuple(float(end) for end in prior.support())
    except TypeError:
        raise InputError(
            f"The prior is {brief(prior)}; give one distribution, with one number per parameter."
        ) from None
    ends = _overlap([(own[0], own[1]), *ranges])
    if isinstance(prior, Continuous):
        if ends == own:
            return Belief(repr(prior), ends, prior.logpdf, 0.0, prior)
        name, hints = repr(prior), prior.knots
    else:
        name = "a SciPy distribution"
        quantile = prior.ppf if hasattr(prior, "ppf") else prior.icdf
        hints = quantile(np.r_[LADDER[:24:2], 1 - LADDER[:24:2]])
    distribution, log_total = normalise("prior", prior.logpdf, ends, hints)
    lost = -np.expm1(log_total)
    note = (
        f"The prior had {display.number(100 * lost, 3)}% of its mass outside "
        f"{display.span(*ends)}. It was cut to that range and rescaled."
    )
    notes = (note,) if lost > _WORTH_A_NOTE else ()
    if ends != own:
        name += f", cut to ({ends[0]:g}, {ends[1]:g})"
    return Belief(name, ends, prior.logpdf, log_total, distribution, notes)


def _checked_support(support: Any) -> tuple[float, float] | None:
    if support is None:
        return None
    ends = checks.numbers("support", support)
    if ends.shape != (2,) or not ends[0] < ends[1]:
        raise InputError(f"support is {brief(support)}; give (lower, upper), with lower < upper.")
    return float(ends[0]), float(ends[1])


def _overlap(ranges: list[tuple[float, float]]) -> tuple[float, float]:
    lower, upper = max(each[0] for each in ranges), min(each[1] for each in ranges)
    if not lower < upper:
        listed = " and ".join(f"({low:g}, {high:g})" for low, high in ranges)
        raise InputError(f"The posterior is zero everywhere: the supports {listed} do not overlap.")
    return lower, upper
