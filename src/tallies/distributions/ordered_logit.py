"""The ordered logit distribution of a rating."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_expit
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from tallies.arrays import Floats, Integers, frozen
from tallies.distributions import checks
from tallies.distributions.ratings import Cumulative, at_level
from tallies.special.links import LOGIT
lazy from tallies.plots.ratings import plot_ordered_logit


class OrderedLogit(Cumulative):
    """A rating on the levels 1 to K, with P(Y ≤ k) = logistic(cutpoints[k] - eta).

    A larger `eta` means higher ratings. The last axis of `cutpoints` runs over the K - 1
    cutpoints, and its other axes broadcast with `eta`. It is the plainest `Cumulative`, whose
    closed forms are several times quicker.
    """

    def __init__(self, cutpoints: ArrayLike, eta: ArrayLike = 0) -> None:
        self._cut(cutpoints, eta)
        self._set(scale=np.float64(1), _link=LOGIT)
        self._require_rising()

    @staticmethod
    def from_probabilities(p: ArrayLike, eta: ArrayLike = 0) -> OrderedLogit:
        """The rating whose levels have the probabilities `p` when `eta` is 0."""
        p = np.atleast_1d(checks.positive("p", p))
        total = p.sum(axis=-1)
        checks.require(abs(total - 1) < 1e-3, "The sum of p", total, "1; divide p by its sum")
        below, above = p.cumsum(axis=-1), p[..., ::-1].cumsum(axis=-1)[..., ::-1]
        return OrderedLogit(np.log(below[..., :-1] / above[..., 1:]), eta)

    @cached_property
    def probabilities(self) -> Floats:
        """The probability of each level, along the last axis.

        With c the cutpoints around level k, it is P(Y ≤ k) P(Y ≥ k) (1 - exp(c[k - 1] - c[k])).
        """
        cuts = np.moveaxis(self.cutpoints, -1, 0).copy()
        widths = -np.expm1(cuts[:-1] - cuts[1:])
        if max(np.abs(self.eta).max(initial=0), np.abs(cuts).max(initial=0)) < 350:
            raised = np.exp(self.eta)  # a product costs a tenth of an exp
            each_odds = (raised * each for each in np.exp(-cuts))
        else:
            each_odds = (np.exp(np.minimum(self.eta - each, 700)) for each in cuts)
        # One level at a time stays in the cache, and is laid out as eta is.
        if np.asarray(self.eta).flags.fnc:
            result = np.empty((*self.batch_shape, len(cuts) + 1), order="F")
        else:
            result = np.moveaxis(np.empty((len(cuts) + 1, *self.batch_shape)), 0, -1)
        reaching: Any = 1.0
        for level, odds in enumerate(each_odds):
            at_most = 1 / (1 + odds)
            np.multiply(at_most, reaching, out=result[..., level])
            reaching = odds * at_most
            if level < len(widths):
                reaching *= widths[level]
        result[..., -1] = reaching
        return frozen(result)

    def plot(self, ax: Axes | None = None, *, cumulative: bool = False) -> Figure:
        """Draw the cutpoints on the log-odds axis, beside the probabilities of the levels.

        A list of `eta` gets a row for each. Given an `ax`, it draws only the probabilities.
        With `cumulative`, it draws the cutpoints on the S-shaped logistic curve of each `eta`.
        """
        return plot_ordered_logit(self, ax, cumulative)

    @cached_property
    def _edges(self) -> Floats:
        """The lower edge of each level, and then infinity, with the levels first."""
        cutpoints = self._levels_first(self.cutpoints)
        end = np.full_like(cutpoints[:1], np.inf)
        return np.concatenate([-end, cutpoints, end])

    def _log_density(self, x: Floats) -> Floats:
        """The difference of two logistics, as a product that cannot cancel."""
        lower, upper = at_level(self._edges, x), at_level(self._edges[1:], x)
        width = np.log(-np.expm1(lower - upper))
        return log_expit(upper - self.eta) + log_expit(self.eta - lower) + width

    def _log_tail(self, x: Floats, upper: bool) -> Floats:
        log_odds = at_level(self._edges[1:], x) - self.eta
        return log_expit(-log_odds if upper else log_odds)

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> Integers:
        latent = self.eta + rng.logistic(size=size)
        levels = np.ones(size, dtype=np.int64)
        for cutpoint in np.moveaxis(self.cutpoints, -1, 0):
            levels += latent > cutpoint
        return levels
