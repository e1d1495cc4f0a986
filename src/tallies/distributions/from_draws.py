"""A mixture of Betas or Gammas that matches draws, by maximum likelihood."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaln, digamma, gammaln, ndtr
lazy from scipy.optimize import minimize

from tallies.arrays import Floats
from tallies.distributions import checks
from tallies.distributions.base import quietly
from tallies.distributions.beta import Beta
from tallies.distributions.gamma import Gamma
from tallies.errors import InputError, unknown
from tallies.special.sums import log_sum

FAMILIES = {"beta": Beta, "gamma": Gamma}
FEWEST_DRAWS, MOST_COMPONENTS = 20, 10
_CHOSEN_UP_TO = 4
_PRICE = 9  # in log likelihood, of one more component: three times Akaike's
_RESOLVED = 20_000  # more draws than this buy no more components
_BIN_EDGES = ndtr(np.linspace(-4.5, 4.5, 301))  # as shares of the sorted draws
_NARROWEST = np.log(1e6)  # beside one component for all; narrower is a spike on tied draws


class _Found(NamedTuple):
    """The mean log likelihood, and the logs of (weights, first and second parameters)."""

    height: float
    logs: Floats


def from_draws(draws: ArrayLike, family: str, components: int | None) -> tuple[list[Any], Floats]:
    """The components and the weights for `Mixture.from_draws`."""
    if not isinstance(family, str) or family.casefold() not in FAMILIES:
        raise unknown("family", family, FAMILIES)
    member = FAMILIES[family.casefold()]
    values = _checked_draws(draws, member)
    most = _CHOSEN_UP_TO if components is None else _checked_count(components)
    unit = 1 if member is Beta else values.mean()
    bins = _Bins(values / unit, member)
    with quietly():
        single = best = bins.climb(bins.start, np.array([-np.inf] * 2), np.array([np.inf] * 2))
        least = _least_logs(values, member)
        for _ in range(1, most):
            starts = _splits(best.logs)
            larger = max(
                (bins.climb(each, least, single.logs[1:, 0] + _NARROWEST) for each in starts),
                key=lambda found: found.height,
            )
            gain = (larger.height - best.height) * min(values.size, _RESOLVED)
            if components is None and gain < _PRICE:
                break
            best = larger
    weights, first, second = np.exp(best.logs[:, np.argsort(-best.logs[0])])
    return [member(*pair) for pair in zip(first, second / unit, strict=True)], weights


class _Bins:
    """Neighbouring draws merged. Both families' log densities are linear in two statistics."""

    def __init__(self, values: Floats, member: Any) -> None:
        self.is_beta = member is Beta
        statistics = np.array([np.log(values), np.log1p(-values) if self.is_beta else -values])
        starts = np.unique(np.append(0, (_BIN_EDGES * values.size).astype(int)))
        sizes = np.diff(starts, append=values.size)
        self.statistics = np.add.reduceat(statistics, starts, axis=1) / sizes
        self.shares = sizes / values.size
        matched = member(mean=values.mean(), sd=0.999 * values.std())
        self.start = np.log([1, *matched.parameters.values()])[:, None]

    def climb(self, start: Floats, least: Floats, most: Floats) -> _Found:
        """The nearest maximum, with the logs of the two parameters held between bounds."""
        # A component's mean is known far better than its width, so the steps are scaled to each.
        narrowness = np.sqrt(1 + np.exp(start[1:].min(axis=0) if self.is_beta else start[1]))

        def logs_at(steps: Floats) -> Floats:
            weight, width, mean = steps.reshape(3, -1)
            return start + np.array([weight, width + mean / narrowness, width])

        def cost(steps: Floats) -> tuple[float, Floats]:
            logs = logs_at(steps)
            outside = logs[1:] - logs[1:].clip(least[:, None], most[:, None])
            logs[1:] -= outside
            height, slopes = self._height(logs)
            weight, first, second = slopes[0], *np.where(outside, -2 * outside, slopes[1:])
            gradient = -np.concatenate([weight, first + second, first / narrowness])
            return (outside**2).sum() - height, gradient

        options = {"ftol": 1e-12, "gtol": 1e-6, "maxiter": 200}
        steps = minimize(cost, np.zeros(start.size), jac=True, method="L-BFGS-B", options=options).x
        logs = logs_at(steps)
        logs[0] -= log_sum(logs[0])
        logs[1:] = logs[1:].clip(least[:, None], most[:, None])
        return _Found(float(np.nan_to_num(self._height(logs)[0], nan=-np.inf)), logs)

    def _height(self, logs: Floats) -> tuple[float, Floats]:
        """The mean log likelihood up to a constant, and its gradient."""
        log_weights, (a, b) = logs[0] - log_sum(logs[0]), np.exp(logs[1:])
        if self.is_beta:
            normaliser, expected = betaln(a, b), digamma([a, b]) - digamma(a + b)
        else:
            normaliser, expected = (
                gammaln(a) - a * logs[2],
                np.array([digamma(a) - logs[2], -a / b]),
            )
        terms = (log_weights - normaliser)[:, None] + np.transpose([a, b]) @ self.statistics
        totals = log_sum(terms, axis=0)
        shares = np.exp(terms - totals) * self.shares
        owned = shares.sum(axis=1)
        slopes = np.array([a, b]) * (self.statistics @ shares.T - expected * owned)
        return float(totals @ self.shares), np.vstack([owned - np.exp(log_weights), slopes])


def _least_logs(values: Floats, member: Any) -> Floats:
    """Shapes stay at 1 or more where the draws show no pole, for a finite effective size."""
    far, near = np.quantile([values, 1 - values], [0.01, 0.1], axis=1)
    bounded = (near < 10 * far) & [True, member is Beta]
    return np.where(bounded, 0, -np.inf)


def _splits(logs: Floats) -> list[Floats]:
    """Starts with one more component: each is cut into a narrow and a wide, or a low and a high."""
    starts = []
    for i in range(logs.shape[1]):
        apart = 0.4 / np.sqrt(1 + np.exp(logs[1:, i].min()))
        for change in ([0, 0.7, 0.7], [0, apart, -apart]):
            halves = logs[:, [i]] + np.outer(change, [-1, 1]) + [[-np.log(2)], [0], [0]]
            starts.append(np.hstack([np.delete(logs, i, axis=1), halves]))
    return starts


def _checked_draws(draws: ArrayLike, member: Any) -> Floats:
    """In order, and off the very ends, where draws that are near them get rounded to."""
    if member is Beta:
        values = checks.finite("draws", draws)
        allowed = 'from 0 to 1. For rates, give family="gamma"'
        checks.require((values >= 0) & (values <= 1), "draws", values, allowed)
    else:
        values = checks.not_negative("draws", draws)
    values = np.sort(values, axis=None).clip(1e-300, 1 - 2e-16 if member is Beta else None)
    if values.size < FEWEST_DRAWS or values[0] == values[-1]:
        raise InputError(f"Give {FEWEST_DRAWS} draws or more, which are not all the same.")
    return values


def _checked_count(components: Any) -> int:
    count = checks.single("components", checks.whole("components", components))
    if not 1 <= count <= MOST_COMPONENTS:
        raise InputError(f"components is {count:.0f}; give from 1 to {MOST_COMPONENTS}.")
    return int(count)
