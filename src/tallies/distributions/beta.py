"""The beta distribution."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, logit

from tallies.arrays import Floats
from tallies.distributions import checks, display
from tallies.distributions.base import quietly
from tallies.distributions.elicitation import Elicitable
from tallies.distributions.matching import Solvable
from tallies.errors import InputError
from tallies.special.incomplete import log_beta_height, log_beta_tail
from tallies.special.quantiles import beta_quantile

_FORMS = ("a, b", "mean, concentration", "mode, concentration", "mean, sd")
_FAMILY = Solvable(
    name="Beta",
    top=1.0,
    cdf=betainc,
    link=logit,
    with_mean=lambda mean, weight: (mean * weight, (1 - mean) * weight),
    with_mode=lambda mode, weight: (1 + mode * weight, 1 + (1 - mode) * weight),
)


class Beta(Elicitable):
    """The beta distribution, with density ∝ x^(a - 1) (1 - x)^(b - 1): a belief about a chance.

    Make it in any of these ways, or with `Beta.from_counts` or `Beta.elicit`:

    - `Beta(a, b)`
    - `Beta(mean=, concentration=)`, where a = mean × concentration and concentration = a + b
    - `Beta(mode=, concentration=)`, where a = mode × (concentration - 2) + 1
    - `Beta(mean=, sd=)`
    """

    a: Floats
    b: Floats
    _forms = _FORMS

    def __init__(
        self,
        a: ArrayLike | None = None,
        b: ArrayLike | None = None,
        *,
        mean: ArrayLike | None = None,
        mode: ArrayLike | None = None,
        concentration: ArrayLike | None = None,
        sd: ArrayLike | None = None,
    ) -> None:
        form = checks.chosen_form(
            "Beta", _FORMS, a=a, b=b, mean=mean, mode=mode, concentration=concentration, sd=sd
        )
        if form == "mode, concentration":
            a, b = _from_mode(mode, concentration)
        elif form != "a, b":
            a, b = _from_mean(mean, concentration, sd)
        self._define(a=checks.positive("a", a), b=checks.positive("b", b))

    @staticmethod
    def from_counts(successes: ArrayLike, failures: ArrayLike) -> Beta:
        """The belief after seeing these counts, real or imagined, from a flat start."""
        return Beta(
            checks.not_negative("successes", successes) + 1,
            checks.not_negative("failures", failures) + 1,
        )

    @staticmethod
    def elicit(
        lower: float | None = None,
        upper: float | None = None,
        mass: float = 0.95,
        *,
        mode: float | None = None,
        mean: float | None = None,
        quantiles: Mapping[float, float] | None = None,
    ) -> Beta:
        """The Beta that says what you believe about a chance.

        Args:
            lower: The low end of a plausible range.
            upper: Its high end.
            mass: How sure you are of the range. The rest is split equally between the two tails,
                unless a mode or a mean is given.
            mode: The most likely value.
            mean: The expected value.
            quantiles: In place of all those, two or more `{probability: value}` pairs. Two are
                met exactly, and more as closely as the family allows.

        Returns:
            A Beta that also prints and plots what was asked beside what was achieved.

        Raises:
            InputError: If no Beta meets the request, with the reason.
        """
        return Beta._elicit(
            _FAMILY, mass, lower=lower, upper=upper, mode=mode, mean=mean, quantiles=quantiles
        )

    @property
    def concentration(self) -> Floats:
        """a + b."""
        return self.a + self.b

    @property
    def successes(self) -> Floats:
        """The imagined successes that would lead here from a flat prior: a - 1."""
        return self.a - 1

    @property
    def failures(self) -> Floats:
        """The imagined failures: b - 1."""
        return self.b - 1

    @property
    def sample_size(self) -> Floats:
        """The imagined trials: a + b - 2."""
        return self.a + self.b - 2

    def support(self) -> tuple[float, float]:
        return 0.0, 1.0

    def mean(self) -> Floats:
        return self.a / self.concentration

    def var(self) -> Floats:
        return self.mean() * (self.b / self.concentration) / (self.concentration + 1)

    def mode(self) -> Floats:
        """The point of highest density. A flat or U-shaped Beta has none, which is an error."""
        a, b = self.a, self.b
        if (((a < 1) & (b < 1)) | ((a == 1) & (b == 1))).any():
            raise InputError(
                f"{self!r} has no single mode: Beta(1, 1) is flat, and with both shapes below 1 "
                "the density peaks at both 0 and 1. Use mean(), median() or hdi()."
            )
        with quietly():
            return np.where((a > 1) & (b > 1), (a - 1) / (a + b - 2), a > b)[()]

    def log_kernel(self, x: Floats) -> tuple[Floats, Floats]:
        successes, failures = self.a - 1, self.b - 1
        return successes * np.log(x) + failures * np.log1p(-x), successes / x - failures / (1 - x)

    def _headline(self) -> str:
        if self.batch_shape or min(self.a, self.b) < 1 or self.sample_size == 0:
            return super()._headline()
        return (
            f"{super()._headline()}\nLike a flat prior after "
            f"{display.counted(self.successes, 'success', 'successes')} and "
            f"{display.counted(self.failures, 'failure', 'failures')}."
        )

    def _log_density(self, x: Floats) -> Floats:
        density = log_beta_height(self.a, self.b, x, 1 - x) - np.log(x * (1 - x))
        inside = (x > 0) & (x < 1)
        if inside.all():
            return density
        near, far = np.where(x == 0, self.a, self.b), np.where(x == 0, self.b, self.a)
        return np.where(inside, density, np.where(near == 1, np.log(far), (1 - near) * np.inf))

    def _log_tail(self, x: Floats, upper: bool) -> Floats:
        if upper:
            return log_beta_tail(self.b, self.a, 1 - x, x)
        return log_beta_tail(self.a, self.b, x, 1 - x)

    def _near_quantile(self, tail: Floats, upper: bool) -> Floats:
        return beta_quantile(self.a, self.b, tail, upper)

    def _draw(self, rng: np.random.Generator, size: tuple[int, ...]) -> Floats:
        return rng.beta(self.a, self.b, size)


def _from_mode(mode: ArrayLike | None, concentration: ArrayLike | None) -> tuple[Floats, Floats]:
    peak, total = checks.probability("mode", mode), checks.finite("concentration", concentration)
    checks.common_shape(mode=peak, concentration=total)
    checks.require(total > 2, "concentration", total, "above 2 for the Beta to have a mode")
    return peak * (total - 2) + 1, (1 - peak) * (total - 2) + 1


def _from_mean(
    mean: ArrayLike | None, concentration: ArrayLike | None, sd: ArrayLike | None
) -> tuple[Floats, Floats]:
    p = checks.fraction("mean", mean)
    if sd is None:
        total = checks.positive("concentration", concentration)
        checks.common_shape(mean=p, concentration=total)
    else:
        spread = checks.positive("sd", sd)
        checks.common_shape(mean=p, sd=spread)
        with quietly():
            total = p * (1 - p) / spread**2 - 1
        widest = "" if p.ndim else f" = {np.sqrt(p * (1 - p)):.4g}"
        checks.require(total > 0, "sd", spread, f"below sqrt(mean (1 - mean)){widest}")
    return p * total, (1 - p) * total
