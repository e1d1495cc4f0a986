"""Counts whose zeros have a chance of their own."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit, logit

from tallies.arrays import Floats
from tallies.distributions import checks
from tallies.distributions.count import Altered, Count
from tallies.distributions.truncated import Truncated


class ZeroOr(Altered):
    """Zero with the log odds `log_odds`, and otherwise a draw from `_other`."""

    log_odds: Floats
    _other: Any

    def support(self) -> tuple[Any, Any]:
        return 0.0, self._other.support()[1]

    def mean(self) -> Floats:
        return expit(-self.log_odds) * self._other.mean()

    def var(self) -> Floats:
        between = expit(self.log_odds) * self._other.mean() ** 2
        return expit(-self.log_odds) * (self._other.var() + between)

    def _log_density(self, x: Floats) -> Floats:
        return self._mixed(x == 0, self._other.logpmf(x))

    def _log_tail(self, x: Floats, upper: bool) -> Floats:
        return self._mixed(not upper, self._other._log_probability(x, upper))

    def _log_partial(self, order: int, lower: Any, upper: Any) -> Floats:
        has_zero = (order == 0) & (lower <= 0) & (upper >= 0)
        return self._mixed(has_zero, self._other._log_partial(order, lower, upper))

    def _mixed(self, has_zero: Any, log_other: Floats) -> Floats:
        zero = np.where(has_zero, log_expit(self.log_odds), -np.inf)
        return np.logaddexp(zero, log_other + log_expit(-self.log_odds))

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> Any:
        return with_zeros(self._other._draw(rng, size), self.log_odds, rng)


def with_zeros(outcomes: Floats, log_odds: Floats, rng: np.random.Generator) -> Floats:
    return outcomes * (rng.random(np.shape(outcomes)) >= expit(log_odds))


class Hurdle(ZeroOr):
    """Zero with the probability `zero`, and otherwise a count from `base`, cut off below 1.

    P(k) = (1 - zero) P_base(k) / (1 - P_base(0)) for k ≥ 1. There may be more zeros than `base`
    has, or fewer. In place of `zero`, give its `log_odds=` where it is too near 1 for a float.
    """

    _forms = ("base, zero", "base, log_odds")
    _keywords = ("zero", "log_odds")

    def __init__(
        self, base: Count, zero: ArrayLike | None = None, *, log_odds: ArrayLike | None = None
    ) -> None:
        checks.chosen_form("Hurdle", self._forms, base=base, zero=zero, log_odds=log_odds)
        if zero is None:
            self._alter(base, log_odds=checks.finite("log_odds", log_odds))
        else:
            self._alter(base, zero=(zero := checks.probability("zero", zero)))
            self._set(log_odds=logit(zero))
        self._set(_other=Truncated(base, lower=1))
