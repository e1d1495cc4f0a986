"""The beta-binomial distribution."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from tallies.arrays import Floats, Integers
from tallies.distributions import checks
from tallies.distributions.discrete import Discrete
from tallies.errors import InputError
from tallies.special.beta_binomial_tails import log_beta_binomial_tail
from tallies.special.masses import beta_binomial_constant, log_beta_binomial
from tallies.special.patching import by_rows, everywhere

_FORMS = ("a, b", "p, concentration")


class BetaBinomial(Discrete):
    """The successes in trials that share a chance drawn from Beta(a, b).

    Make it as `BetaBinomial(trials, a=, b=)` or `BetaBinomial(trials, p=, concentration=)`, where
    a = p × concentration and b = (1 - p) × concentration. So `p` is the beta's mean, not its mode.
    It tends to `Binomial(trials, p)` as the concentration grows.
    """

    trials: Floats
    a: Floats
    b: Floats
    _forms = tuple(f"trials, {form}" for form in _FORMS)
    _keywords = ("a", "b", "p", "concentration")

    def __init__(
        self,
        trials: ArrayLike,
        *unnamed: object,
        a: ArrayLike | None = None,
        b: ArrayLike | None = None,
        p: ArrayLike | None = None,
        concentration: ArrayLike | None = None,
    ) -> None:
        if unnamed:
            raise InputError(
                "BetaBinomial needs the beta by name: a= and b=, or p= and concentration=."
            )
        form = checks.chosen_form(
            "BetaBinomial", _FORMS, a=a, b=b, p=p, concentration=concentration
        )
        trials = checks.whole("trials", trials)
        if form == "a, b":
            self._define(trials=trials, a=checks.positive("a", a), b=checks.positive("b", b))
        else:
            p, total = checks.probability("p", p), checks.positive("concentration", concentration)
            self._define(trials=trials, p=p, concentration=total)
            self._set(a=p * total, b=(1 - p) * total)

    @cached_property
    def p(self) -> Floats:
        """The mean chance of success."""
        return self.a / self.concentration

    @cached_property
    def concentration(self) -> Floats:
        """a + b."""
        return self.a + self.b

    def support(self) -> tuple[float, Floats]:
        return 0.0, self.trials

    def mean(self) -> Floats:
        return self._each(self.trials * self.p)

    def var(self) -> Floats:
        total = self.concentration
        return self.mean() * (self.b / total) * ((total + self.trials) / (total + 1))

    def mode(self) -> Floats:
        """The most probable count; the lower, if both ends are equally probable."""
        n, a, b = self.trials, self.a, self.b
        peaked = a + b > 2
        peak = np.floor((n + 1) * (a - 1) / np.where(peaked, a + b - 2, 1)).clip(0, n)
        return np.where(peaked, peak, n * (a > b))[()]

    def _log_density(self, x: Floats) -> Floats:
        mass = by_rows(log_beta_binomial, x, self.trials, self.a, self.b, self._constant)
        if self._is_random:
            return mass
        return self._where_certain(x == self.trials * (self.a > 0), mass)

    def _log_tail(self, x: Floats, upper: bool) -> Floats:
        n, a, b = self.trials, self.a, self.b
        if upper:
            tail = log_beta_binomial_tail(np.maximum(n - x - 1, 0), n, b, a)
        else:
            tail = log_beta_binomial_tail(x, n, a, b)
        return tail if self._is_random else self._where_certain((a > 0) == upper, tail)

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> Integers:
        tiny = np.finfo(float).tiny
        chances = rng.beta(np.maximum(self.a, tiny), np.maximum(self.b, tiny), size)
        return rng.binomial(self.trials.astype(np.int64), chances, size)

    @cached_property
    def _constant(self) -> Floats:
        return by_rows(beta_binomial_constant, self.trials, self.a, self.b, self.concentration)

    @cached_property
    def _is_random(self) -> bool:
        """False if a chance of exactly 0 or 1 makes some outcome certain."""
        return everywhere((self.a > 0) & (self.b > 0))

    def _where_certain(self, happens: ArrayLike, otherwise: Floats) -> Floats:
        return np.where((self.a > 0) & (self.b > 0), otherwise, np.where(happens, 0.0, -np.inf))
