"""Counts that may spread less than a Poisson's."""

from dataclasses import dataclass

import numpy as np

from tallies.arrays import Floats
from tallies.distributions import ComPoisson, Logistic
from tallies.distributions.com_poisson import DECAYS, MEANS
from tallies.distributions.com_poisson_series import log_poisson, solve
from tallies.families.base import Counts, Kernel, Linear, Observed, Terms
from tallies.families.predictors import Dispersion, Intercept, Totals


@dataclass(frozen=True)
class Decay(Dispersion):
    """Unlike an extra spread, it may lie on either side of the Poisson's."""

    def _intercept(self, totals: Totals) -> Intercept:
        return Intercept(0, Logistic(0, 1), f"{Logistic(0, 1)!r} on log({self.name})")


class ComPoissonFamily(Counts):
    """log P(y) = decay log P_Poisson(y) + tilt (y - mean) - norm, as in `com_poisson_series`.

    The slope in the decay is that of log P_Poisson(y), less its regression on y, since the tilt
    moves to keep the mean where it is.
    """

    name = "com_poisson"
    wider = "gamma_poisson"
    less_spread = "Try a dispersion formula."
    dispersion = Decay(
        "decay", -0.5, None, "The variance is about mean / decay, and a decay of 1 is the Poisson."
    )

    def distribution(self, linear: Linear, trials: Floats) -> ComPoisson:
        with np.errstate(over="ignore"):
            mean, decay = self.mean(linear), np.exp(linear.dispersion)
        return ComPoisson(mean.clip(*MEANS), decay.clip(*DECAYS))

    def kernel(self, observed: Observed) -> Kernel:
        counts = observed.outcome

        def evaluate(linear: Linear) -> Terms:
            log_mean, log_decay = _within(linear.mean, MEANS), _within(linear.dispersion, DECAYS)
            mean, decay = np.exp(log_mean), np.exp(log_decay)
            tilt, norm, log_ratio, level, lean = solve(log_mean, log_decay)
            gap, plain = counts - mean, log_poisson(counts, mean, log_mean)

            def slopes() -> Linear:
                by_decay = decay * (plain - level - lean * gap) * (log_decay == linear.dispersion)
                return Linear(gap * np.exp(-log_ratio), dispersion=by_decay)

            return Terms(lambda: decay * plain + tilt * gap - norm, slopes)

        return evaluate


def _within(logs: Floats, limits: tuple[float, float]) -> Floats:
    """NaN, which a diverging trajectory may bring, becomes the lower limit."""
    low, high = np.log(limits)
    return np.fmin(np.fmax(logs, low), high)
