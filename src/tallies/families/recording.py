"""Counts that were recorded only in bands, or only within bounds. The formula asks for these."""

from dataclasses import replace
from typing import Any

import numpy as np

from tallies.arrays import Floats
from tallies.distributions import Truncated
from tallies.errors import InputError
from tallies.families.averaging import over_noise
from tallies.families.base import Family, Kernel, Linear, Observed, Terms
from tallies.families.predictors import Noise, Predictor
from tallies.families.ranges import in_parts, left_out, range_kernel
from tallies.families.supports import CountSupport, Support
from tallies.families.wrapper import Derived, Wrapper

FARTHEST = 200.0  # a log mean beyond this is as good as infinite, and cannot yet overflow
# Where the mean is this many times the upper bound, the cut-off distribution has reached its
# limit. Further out, the ratio of two masses would lose its digits.
BEYOND_BOUND = 1e8


def as_recorded(family: Family, support: Support) -> Family:
    """The family for outcomes that were recorded as a recipe's `support` says."""
    if isinstance(family, Recorded) or not isinstance(support, CountSupport):
        return family
    if support.has_no_zeros and isinstance(family, Wrapper):
        raise InputError(
            f"{family.added.name} models the zeros, but trunc() says that none could be recorded. "
            "Leave one of them out."
        )
    if support.is_yes_or_no and len(family.predictors()) > 1:
        raise InputError(
            "Two bands say only whether a count reached some number, which shows neither a "
            'spread nor extra zeros. Use family="ordinal" for the chance of that, or '
            'family="poisson" alone.'
        )
    family = BandedFamily(family) if support.is_banded else family
    return TruncatedFamily(family) if support.is_truncated else family


def held(linear: Linear, highest: Any = FARTHEST) -> Linear:
    """Keeps the far draws of a vague prior where a count above zero is still possible."""
    if linear.mean.min(initial=0) > -FARTHEST and linear.mean.max(initial=0) < np.min(highest):
        return linear
    return linear._replace(mean=linear.mean.clip(-FARTHEST, highest))


def divided(kernel: Kernel, divisor: Kernel) -> Kernel:
    def evaluate(linear: Linear) -> Terms:
        above, below = kernel(linear), divisor(linear)

        def slopes() -> Linear:
            less = below.slopes()
            return Linear(**{name: each - less[name] for name, each in above.slopes().items()})

        return Terms(lambda: above.value() - below.value(), slopes)

    return evaluate


class Recorded(Derived):
    def __init__(self, base: Family) -> None:
        super().__init__(base)
        self.more_zeros, self.plain_residuals = base.more_zeros, base.plain_residuals

    @property
    def uninflated(self) -> Family:
        return type(self)(self.base.uninflated)


class BandedFamily(Recorded):
    """A row's likelihood is P_base(outcome ≤ Y ≤ upto). All else is about exact counts."""

    def __init__(self, base: Family) -> None:
        super().__init__(base)
        self.plain_residuals, self.follows_exposure = False, base.follows_exposure

    def guide(self) -> list[str]:
        return [*self.base.guide(), "The data are bands, but the model predicts exact counts."]

    def distribution(self, linear: Linear, trials: Floats) -> Any:
        return self.base.distribution(linear, trials)

    def mean(self, linear: Linear) -> Floats:
        return self.base.mean(linear)

    def marginal_mean(self, linear: Linear, noise: Noise) -> Floats:
        return self.base.marginal_mean(linear, noise)

    def simulate(self, linear: Linear, trials: Floats, rng: np.random.Generator) -> Floats:
        return self.base.simulate(linear, trials, rng)

    def kernel(self, observed: Observed) -> Kernel:
        """A band leaves out the term that the base would leave out for its lowest count."""
        is_band = observed.upto > observed.outcome
        bands, exact = np.flatnonzero(is_band), np.flatnonzero(~is_band)
        if not len(bands):
            return self.base.kernel(observed)
        low = observed.outcome[bands]
        within = range_kernel(self.base, low, observed.upto[bands])
        constant = left_out(self.base, low)

        def of_bands(linear: Linear) -> Terms:
            terms = within(held(linear))
            return Terms(lambda: terms.value() - constant, terms.slopes)

        parts = [(exact, self.base.kernel(observed.at(exact)))] if len(exact) else []
        return in_parts(self.base, [*parts, (bands, of_bands)])


class TruncatedFamily(Recorded):
    """P(y) = P_base(y) / P_base(lowest ≤ Y ≤ highest), with each row's bounds in `Linear`."""

    follows_exposure = False

    def predictors(self) -> list[Predictor]:
        """Where a family is cut off, its spread moves the mean too."""
        return [replace(each, moves_mean=True) for each in self.base.predictors()]

    def guide(self) -> list[str]:
        return [
            *self.base.guide(),
            "The coefficients describe all counts, recorded or not. Predictions and effects are "
            "of those within the bounds of trunc().",
        ]

    def distribution(self, linear: Linear, trials: Floats) -> Truncated:
        whole = self.base.distribution(held(linear, _cap(linear.highest)), trials)
        return Truncated(whole, linear.lowest, linear.highest)

    def mean(self, linear: Linear) -> Floats:
        return self.distribution(linear, np.ones(1)).mean()

    def marginal_mean(self, linear: Linear, noise: Noise) -> Floats:
        is_open = linear.highest == np.inf

        def gain(linear: Linear) -> Floats:
            return self.mean(linear) - np.where(is_open, self.base.mean(held(linear)), 0)

        gained = over_noise(gain, linear, noise, [each.name for each in self.predictors()])
        return gained + np.where(is_open, self.base.marginal_mean(linear, noise), 0)

    def kernel(self, observed: Observed) -> Kernel:
        lowest, highest = observed.extras["lowest"], observed.extras["highest"]
        exact = self.base.base if isinstance(self.base, BandedFamily) else self.base
        kernel = divided(self.base.kernel(observed), range_kernel(exact, lowest, highest))
        cap = _cap(highest)
        return lambda linear: kernel(held(linear, cap))


def _cap(highest: Floats) -> Floats:
    return np.minimum(np.log(BEYOND_BOUND * (highest + 1)), FARTHEST)
