"""A family's linear predictors: how each is declared, and their values."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tallies.arrays import Floats, Integers
from tallies.distributions import HalfStudentT, Logistic

DF = 4  # of the default priors, whose tails give way wherever the data are clear
TIGHT = -6.0  # the log of an extra spread or an sd that is next to none


class Linear(dict[str, Any]):
    """The linear predictors of a batch of draws by name, or derivatives with respect to them.

    `mean` is (draw, row), on the link's scale, offset included. Any other is (draw, row), or
    (draw, 1) where it is the same in all rows. `cutpoints` is (draw, cutpoint). A support's
    `conditions` are (1, row).
    """

    def __init__(self, mean: Floats, **others: Any) -> None:
        super().__init__(mean=mean, **others)

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]

    def _replace(self, **changes: Any) -> Linear:
        return Linear(**{**self, **changes})

    def at(self, rows: Integers) -> Linear:
        """Those of some rows. What all rows share stays shared."""
        shared = {key for key, each in self.items() if each.shape[1] == 1 or key == "cutpoints"}
        shared.discard("mean")
        return Linear(**{k: v if k in shared else v.take(rows, axis=1) for k, v in self.items()})


class Noise(NamedTuple):
    """Independent normal terms, each with its weight in some predictors and its variance."""

    terms: Sequence[tuple[Mapping[str, float], Floats]]

    def variance(self, predictor: str = "mean") -> Any:
        pairs = self.terms
        return sum(
            weights[predictor] ** 2 * each for weights, each in pairs if predictor in weights
        )


class Totals(NamedTuple):
    """Weighted sums over all rows, which is all that default priors and starts know of the data."""

    observations: float
    outcome: float
    trials: float
    exposure: float
    offset: float
    levels: Floats
    zeros: float = 0
    ones: float = 0
    squares: float = 0

    @property
    def smoothed_levels(self) -> Floats:
        """The levels' counts, with one more observation shared among them."""
        return self.levels + 1 / len(self.levels)

    def with_equal_levels(self) -> tuple[Totals, str]:
        even = np.full_like(self.levels, self.levels.mean())
        return self._replace(levels=even), "equal shares of the levels"


class Intercept(NamedTuple):
    """A predictor's value at the columns' means: where to search from, and its default prior.

    Attributes:
        start: A first guess.
        distribution: That of `power * value + shift`, or of its exponential if `logged`.
        text: That in words, if the distribution alone does not say it.
        rivals: Other values at which the same data may have another mode.
    """

    start: float
    distribution: Any
    text: str = ""
    power: float = 1.0
    shift: float = 0.0
    logged: bool = False
    rivals: tuple[float, ...] = ()


@dataclass(frozen=True)
class Predictor:
    """One linear predictor of a family.

    Attributes:
        name: Its key in `Linear`, the argument that gives its formula, and its class of priors.
        intercept: None where the family's other parameters stand in for one.
        slope_scale: That of its standardised coefficients' default prior.
        prefix: What its coefficients' names start with.
        alone: If it has only an intercept, the name under which that is shown, exponentiated.
        meaning: A sentence on how to read it.
        block: Predictors of one block have a likelihood that is concave in all of them together.
        moves_mean: Whether the outcome's mean depends on it.
        confusion: What the data may be unable to tell apart, if it can mimic the mean. Its slopes
            are then searched for other modes too.
        divides: Whether its exponential divides the mean and the cutpoints, whose own size then
            stands in for its intercept.
        governs: What it models, such as "spread", if a check is to look for patterns in that.
        is_unbounded: Whether the likelihood may grow without limit along it. Its slopes' default
            prior is then normal, since a heavy tail would leave the posterior improper.
        noise: If it decides among a few outcomes, the variance of the latent noise that it is
            measured against.
    """

    name: str
    intercept: Callable[[Totals], Intercept] | None
    slope_scale: float
    prefix: str = ""
    alone: str = ""
    meaning: str = ""
    block: str = "mean"
    moves_mean: bool = True
    confusion: str = ""
    divides: bool = False
    governs: str = ""
    is_unbounded: bool = False
    noise: float = 0


@dataclass(frozen=True)
class Dispersion:
    """A family's parameter for extra spread.

    Attributes:
        name: Its name in summaries and priors.
        power: `(value / unit) ** power` is the extra spread, which is 0 without overdispersion.
        plain: The family that remains when there is no extra spread, if one does.
        meaning: A sentence on how to read it.
        unit: The value at which rows' rates differ by about as much as the pooled rate itself.
    """

    name: str
    power: float
    plain: str | None
    meaning: str
    unit: Callable[[Totals], float] = lambda totals: 1.0

    def predictor(self) -> Predictor:
        return Predictor(
            "dispersion",
            self._intercept,
            slope_scale=2.5,
            prefix=f"log_{self.name}:",
            alone=self.name,
            meaning=self.meaning,
            block="dispersion",
            moves_mean=False,
            governs="spread",
        )

    def _intercept(self, totals: Totals) -> Intercept:
        unit, distribution = self.unit(totals), HalfStudentT(DF, 1)
        ratio = self.name if unit == 1 else f"{self.name} / {unit:.3g}"
        text = f"{distribution!r} on {'1/' if self.power < 0 else ''}sqrt({ratio})"
        shift, tight = -self.power * math.log(unit), TIGHT / self.power + math.log(unit)
        start, rivals = (1, (tight,)) if self.plain else (1 + math.log(unit), ())
        return Intercept(start, distribution, text, self.power, shift, logged=True, rivals=rivals)


def uniform_chance(totals: Totals) -> Intercept:
    """For the log odds of a special kind of outcome, which may be rare or common."""
    return Intercept(-1.5, Logistic(0, 1), "a uniform chance", rivals=(-4, 1.5))
