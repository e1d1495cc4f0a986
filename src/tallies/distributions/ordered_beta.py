"""Shares that may be exactly 0 or 1."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit

from tallies.arrays import Floats
from tallies.distributions import checks
from tallies.distributions.base import Distribution, Pieces, outside_tail, quietly
from tallies.distributions.beta import Beta
from tallies.errors import InputError
from tallies.special.sums import log_complement

SMALLEST_SHARE, LARGEST_SHARE = 1e-300, 1 - 2.0**-53


def inside(shares: Floats) -> Floats:
    """A beta's draws, of which some may have been rounded to 0 or 1."""
    return np.clip(shares, SMALLEST_SHARE, LARGEST_SHARE)


def beta_around(mean: Floats, rest: Floats, concentration: Floats) -> Beta:
    """The beta with this mean, where `rest` is 1 - mean with all its digits."""
    return Beta(*(np.clip(each * concentration, 1e-300, 1e300) for each in (mean, rest)))


class BetaWithEnds(Distribution):
    """0, a draw from `between`, or 1, with the given log probabilities."""

    between: Beta
    _logs: tuple[Floats, Floats, Floats]

    def __init__(self, between: Beta, zero: Floats, inner: Floats, one: Floats) -> None:
        self._define(a=between.a, b=between.b, log_zero=zero, log_inner=inner, log_one=one)
        self._set(between=between, _logs=(zero, inner, one))

    @property
    def probabilities(self) -> Floats:
        """The chances of 0, of a share between, and of 1, on the last axis."""
        return np.exp(np.stack([self._each(each) for each in self._logs], axis=-1))

    def support(self) -> tuple[float, float]:
        return 0.0, 1.0

    def mean(self) -> Floats:
        _, inner, one = map(np.exp, self._logs)
        return one + inner * self.between.mean()

    def var(self) -> Floats:
        zero, inner, one = map(np.exp, self._logs)
        p, q = self.between.mean(), self.between.b / self.between.concentration
        return inner * (self.between.var() + zero * p * p + one * q * q) + zero * one

    def mode(self) -> Floats:
        """The likelier of 0 and 1: no other share has a probability of its own."""
        return self._each(self._logs[2] > self._logs[0])

    def hdi(self, mass: float = 0.95) -> Pieces:
        """0 and 1, which take no room, and the densest shares between that make up `mass`."""
        self._require_single("hdi")
        zero, inner, one = self.probabilities
        lacking = checks.mass(mass) - zero - one
        pieces = self.between.hdi(lacking / inner) if lacking > 0 else []
        ends = [(end, end) for end in (0.0, 1.0) if not any(end in each for each in pieces)]
        return sorted([*pieces, *ends])

    def pdf(self, x: ArrayLike) -> Floats:
        """The probability at 0 and at 1, and the density between them."""
        with quietly():
            return np.exp(self.logpdf(x))

    def logpdf(self, x: ArrayLike) -> Floats:
        """The log of `pdf`."""
        with quietly():
            return self._log_density(self._points(x))[()]

    def _log_density(self, x: Floats) -> Floats:
        zero, inner, one = self._logs
        is_end = (x == 0) | (x == 1)
        density = inner + self.between.logpdf(np.where(is_end, 0.5, x))
        return np.where(is_end, np.where(x == 0, zero, one), density)

    def _log_tail(self, x: Floats, upper: bool) -> Floats:
        zero, inner, one = self._logs
        return np.logaddexp(one if upper else zero, inner + self.between._log_probability(x, upper))

    def _log_probability(self, x: ArrayLike, upper: bool) -> Floats:
        x = self._points(x)
        with quietly():
            tail = np.minimum(self._log_tail(x, upper), 0)
        return np.where((x >= 0) & (x < 1), tail, outside_tail(x, x < 0, upper))[()]

    def _quantile(self, tail: Floats, upper: bool) -> Floats:
        zero, inner, one = map(np.exp, self._logs)
        within = (tail - (one if upper else zero)) / inner
        return self.between._point(np.fmin(np.fmax(within, 0), 1), upper)

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> Any:
        zero, _, one = map(np.exp, self._logs)
        chance, share = rng.random(size), inside(self.between._draw(rng, size))
        return np.where(chance < zero, 0.0, np.where(1 - chance <= one, 1.0, share))


class OrderedBeta(BetaWithEnds):
    """A share from 0 to 1, either end included (Kubinec, 2023).

    With the logistic curve F and two increasing `cutpoints` c1 and c2, P(0) = F(c1 - eta) and
    P(1) = 1 - F(c2 - eta). Any other share is from `Beta(mean=F(eta), concentration=)`.
    """

    cutpoints: Floats
    eta: Floats
    concentration: Floats
    _keywords = ("eta", "concentration")

    def __init__(
        self, cutpoints: ArrayLike, eta: ArrayLike = 0.0, *, concentration: ArrayLike
    ) -> None:
        cutpoints, eta = checks.finite("cutpoints", cutpoints), checks.finite("eta", eta)
        if cutpoints.shape[-1:] != (2,):
            raise InputError("cutpoints must be two numbers: that above 0, and that below 1.")
        first, last = cutpoints[..., 0], cutpoints[..., 1]
        checks.require(last > first, "the second cutpoint", last, "above the first")
        concentration = checks.positive("concentration", concentration)
        self._define(cutpoints=first, eta=eta, concentration=concentration)
        with quietly():
            inner = log_expit(last - eta) + log_expit(eta - first) + log_complement(first - last)
        self._set(
            _parameters={**self._parameters, "cutpoints": cutpoints},
            cutpoints=cutpoints,
            between=beta_around(expit(eta), expit(-eta), concentration),
            _logs=(log_expit(first - eta), inner, log_expit(eta - last)),
        )
