"""Any count or binomial family, with extra zeros."""

import numpy as np

from tallies.arrays import Floats
from tallies.distributions import Discrete
from tallies.distributions.hurdle import ZeroOr, with_zeros
from tallies.families.base import Family, Kernel, Linear, Observed, Terms
from tallies.families.predictors import Predictor, uniform_chance
from tallies.families.wrapper import Wrapper
from tallies.special.links import LOGIT, MAX_LOG_ODDS


class ExtraZeros(ZeroOr):
    """Zero with the given log odds, and otherwise a draw from `base`."""

    def __init__(self, base: Discrete, log_odds: Floats) -> None:
        self._over(base, log_odds=np.asarray(log_odds))
        self._set(_other=base)


class ZeroInflated(Wrapper):
    """P(y) = (odds [y = 0] + P_base(y)) / (1 + odds), with the odds of a structural zero."""

    more_zeros = "predictors in zero_inflation"
    added = Predictor(
        "zero_inflation",
        uniform_chance,
        slope_scale=2.5,
        prefix="zero_inflation:",
        meaning="The zero_inflation terms add to the log odds of a structural zero.",
        block="zero_inflation",
        confusion="structural zeros from ordinary ones",
        governs="chance of a zero",
        noise=LOGIT.moments[1],
    )

    noise_variance = Family.noise_variance  # the extra zeros are part of the noise

    def __init__(self, base: Family, formula: str) -> None:
        super().__init__(base, formula)
        self.allows_single = base.allows_single

    def distribution(self, linear: Linear, trials: Floats) -> ExtraZeros:
        return ExtraZeros(self.base.distribution(linear, trials), linear.zero_inflation)

    def simulate(self, linear: Linear, trials: Floats, rng: np.random.Generator) -> Floats:
        return with_zeros(self.base.simulate(linear, trials, rng), linear.zero_inflation, rng)

    def kernel(self, observed: Observed) -> Kernel:
        base = self.base.kernel(observed)
        is_zero = (observed.outcome == 0).astype(observed.outcome.dtype)

        def evaluate(linear: Linear) -> Terms:
            terms = base(linear)
            log_base = terms.value()
            odds = np.exp(np.minimum(linear.zero_inflation, MAX_LOG_ODDS))
            total, of_zeros = 1 + odds, is_zero * log_base
            sampled = np.exp(of_zeros)
            either = sampled + is_zero * odds  # 1 for any other outcome

            def slopes() -> Linear:
                share = sampled / either  # the chance that the base gave this outcome
                shared = {name: slopes * share for name, slopes in terms.slopes().items()}
                return Linear(**shared, zero_inflation=1 / total - share)

            return Terms(lambda: log_base - of_zeros + np.log(either / total), slopes)

        return evaluate
