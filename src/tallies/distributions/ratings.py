"""Ratings on the levels 1 to K: three ways from cutpoints and a predictor to the levels."""

from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tallies.arrays import Floats, Integers, frozen
from tallies.distributions import checks
from tallies.distributions.base import quietly
from tallies.distributions.discrete import Discrete
from tallies.errors import InputError, unknown
from tallies.special.links import LINKS, ChanceLink
from tallies.special.sums import log_shares


class OnLevels(Discrete):
    """A distribution on 1 to K that is known by the log probability of each level."""

    @abstractmethod
    def _by_level(self) -> Floats:
        """The log probabilities, with the levels first so that operations run along long rows."""

    @cached_property
    def _logs(self) -> Floats:
        with quietly():
            return self._by_level()

    @cached_property
    def probabilities(self) -> Floats:
        """The probability of each level, along the last axis."""
        return frozen(np.moveaxis(np.exp(self._logs), 0, -1))

    def support(self) -> tuple[float, float]:
        return 1.0, float(len(self._logs))

    def mean(self) -> Floats:
        return self.probabilities @ self._levels()

    def var(self) -> Floats:
        return (self.probabilities * (self._levels() - self.mean()[..., None]) ** 2).sum(axis=-1)

    def mode(self) -> Floats:
        return self._levels()[self.probabilities.argmax(axis=-1)]

    def _levels(self) -> Floats:
        return np.arange(1.0, self.support()[1] + 1)

    def _levels_first(self, values: Floats) -> Floats:
        """An array with the levels last, laid out to broadcast against the other parameters."""
        padding = (1,) * (len(self.batch_shape) + 1 - values.ndim)
        return np.moveaxis(values.reshape(padding + values.shape), -1, 0)

    def _log_density(self, x: Floats) -> Floats:
        return at_level(self._logs, x)

    def _log_tail(self, x: Floats, upper: bool) -> Floats:
        if upper:
            return np.minimum(at_level(np.logaddexp.accumulate(self._logs[::-1])[-2::-1], x), 0)
        return np.minimum(at_level(np.logaddexp.accumulate(self._logs), x), 0)

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> Integers:
        left, levels = rng.random(size), np.ones(size, dtype=np.int64)
        for chance in np.exp(self._logs[:-1]):
            left = left - chance
            levels += left >= 0
        return levels


class _WithCutpoints(OnLevels):
    cutpoints: Floats
    eta: Floats
    _link: ChanceLink
    _keywords = ("eta", "scale")

    def _cut(self, cutpoints: ArrayLike, eta: ArrayLike, **others: Floats) -> None:
        cutpoints = np.atleast_1d(checks.finite("cutpoints", cutpoints))
        if not cutpoints.shape[-1]:
            raise InputError("cutpoints is empty; K levels need K - 1 cutpoints, and K ≥ 2.")
        others = {"eta": checks.finite("eta", eta), **others}
        shape = checks.common_shape(cutpoints=cutpoints[..., 0], **others)
        parameters = {"cutpoints": cutpoints, **others}
        self._set(_parameters=parameters, batch_shape=shape, **parameters)

    def _choose_link(self, name: Any) -> None:
        links = {key: each for key, each in LINKS.items() if isinstance(each, ChanceLink)}
        if not isinstance(name, str) or name not in links:
            raise unknown("link", name, links)
        self._set(_link=links[name], _options={"link": links[name].name})

    def support(self) -> tuple[float, float]:
        return 1.0, self.cutpoints.shape[-1] + 1.0


class Cumulative(_WithCutpoints):
    """A rating on the levels 1 to K, with P(Y ≤ k) = F((cutpoints[k] - eta) / scale).

    F is the inverse of the `link`: `"logit"`, `"probit"` or `"cloglog"`. The last axis of
    `cutpoints` runs over the K - 1 increasing cutpoints, and its other axes broadcast.
    """

    scale: Floats

    def __init__(
        self, cutpoints: ArrayLike, eta: ArrayLike = 0, scale: ArrayLike = 1, link: str = "logit"
    ) -> None:
        self._cut(cutpoints, eta, scale=checks.positive("scale", scale))
        self._choose_link(link)
        self._require_rising()

    def _require_rising(self) -> None:
        rising = np.diff(self.cutpoints, prepend=-np.inf) > 0
        checks.require(rising, "cutpoints", self.cutpoints, "above the cutpoint before it")

    def _by_level(self) -> Floats:
        cutpoints = self._levels_first(self.cutpoints)
        z, gaps = (cutpoints - self.eta) / self.scale, np.diff(cutpoints, axis=0) / self.scale
        lowest, highest = self._link.log_tails(z[:1])[0], self._link.log_tails(z[-1:])[1]
        return np.concatenate([lowest, self._link.log_between(z[:-1], z[1:], gaps), highest])


class Sequential(_WithCutpoints):
    """A rating on 1 to K that is reached in steps: P(Y = k, given Y ≥ k) = F(cutpoints[k] - eta).

    F is the inverse of the `link`: `"logit"`, `"probit"` or `"cloglog"`. The last axis of
    `cutpoints` runs over the K - 1 cutpoints, which need not increase.
    """

    def __init__(self, cutpoints: ArrayLike, eta: ArrayLike = 0, link: str = "logit") -> None:
        self._cut(cutpoints, eta)
        self._choose_link(link)

    def _by_level(self) -> Floats:
        stop, go_on = self._link.log_tails(self._levels_first(self.cutpoints) - self.eta)
        logs = running_sums(go_on)
        logs[:-1] += stop
        return logs


class AdjacentCategory(_WithCutpoints):
    """A rating on the levels 1 to K, with log(P(k + 1) / P(k)) = eta - cutpoints[k].

    The last axis of `cutpoints` runs over the K - 1 cutpoints, which need not increase.
    """

    def __init__(self, cutpoints: ArrayLike, eta: ArrayLike = 0) -> None:
        self._cut(cutpoints, eta)

    def _by_level(self) -> Floats:
        return log_shares(running_sums(self.eta - self._levels_first(self.cutpoints)))


def running_sums(steps: Floats) -> Floats:
    """0, and then the sums along the first axis. A loop is quicker there than `cumsum`."""
    sums = np.zeros((len(steps) + 1, *steps.shape[1:]), steps.dtype)
    for at, step in enumerate(steps):
        np.add(sums[at], step, out=sums[at + 1, ...])
    return sums


def at_level(by_level: Floats, level: Floats) -> Floats:
    """The entry at each level, from 1, of an array that has the levels first."""
    size = by_level[0].size
    places = np.arange(size).reshape(by_level.shape[1:])
    return by_level.take((level.astype(np.intp) - 1) * size + places)
