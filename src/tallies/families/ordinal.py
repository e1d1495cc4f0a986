"""Ratings on an ordered scale."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from scipy.special import expit, log_expit

from tallies.arrays import Floats
from tallies.distributions import Cumulative, OrderedLogit
from tallies.errors import FormulaError
from tallies.families.base import Family, Kernel, Linear, Observed, Terms
from tallies.families.membership import Membership
from tallies.families.predictors import Noise, Predictor, Totals
from tallies.families.supports import RatingSupport
from tallies.families.supports.ratings import cutpoint_names
from tallies.formula.parsing import Further
from tallies.special.links import LOGIT, MAX_LOG_ODDS, ChanceLink
from tallies.special.normal_average import normal_average

END = 1e30  # stands for the infinite cutpoints, and times a density of zero is zero
MAX_LOG_SCALE = 100.0
LOG_SCALE = Predictor(
    "dispersion",
    None,
    slope_scale=0.5,  # of a log sd, which divides every effect and cutpoint
    prefix="log_scale:",
    meaning="A positive log_scale term means ratings that spread further towards both ends.",
    block="dispersion",
    divides=True,
    governs="spread",
)


class Ratings(Family):
    """Levels in order, with cutpoints in place of an intercept."""

    support = RatingSupport()
    link: ChanceLink = LOGIT
    direction = "higher ratings"

    @property
    def scale(self) -> str:
        """η is taken from the cutpoints, so it turns the sign of a link that is not symmetric."""
        return "negative " * self._is_skewed + self.link.scale

    @property
    def _is_skewed(self) -> bool:
        return bool(self.link.moments[0])

    def guide(self) -> list[str]:
        hazards = "The hazard of stopping at a level is multiplied by exp(-coefficient)."
        return [hazards] * self._is_skewed + super().guide()

    def predictors(self) -> list[Predictor]:
        return [replace(super().predictors()[0], intercept=None)]

    def cutpoint_names(self, levels: Sequence[str]) -> list[str]:
        return cutpoint_names(levels)

    def mean(self, linear: Linear) -> Floats:
        return self.distribution(linear, np.ones(1)).probabilities

    def log_mass(self, linear: Linear, outcome: Floats, trials: Floats) -> Floats:
        return super().log_mass(linear, outcome + 1, trials)

    def simulate(self, linear: Linear, trials: Floats, rng: np.random.Generator) -> Floats:
        return super().simulate(linear, trials, rng) - 1


class OrdinalFamily(Ratings):
    """P(level) = F((upper - η) / s) - F((lower - η) / s), between the cutpoints around the level.

    The scale s is 1 unless the dispersion has a formula.
    """

    name = "ordinal"
    allows_single = True
    link_kind = ChanceLink

    def configured(self, link: str | None, formulas: Mapping[str, str]) -> Self:
        if formulas.get("dispersion", "").strip(" ~") == "1":
            raise FormulaError(
                "The dispersion of ratings has no intercept, since the cutpoints set their overall "
                "spread. Give it predictors, as in dispersion='~ x', or leave it out."
            )
        return super().configured(link, formulas)

    @property
    def further(self) -> tuple[Further, ...]:
        """A factor keeps its reference level under `0 +`, as it does in the mean."""
        return tuple(each._replace(text=f"{each.text} + 1") for each in super().further)

    def predictors(self) -> list[Predictor]:
        return super().predictors() + [LOG_SCALE] * ("dispersion" in self.formulas)

    def guide(self) -> list[str]:
        cutpoint = f"A cutpoint is the {self.link.scale} of a rating below it"
        return [f"{cutpoint}, with all predictors at zero.", *super().guide()]

    def freer_effect(self, term: str, spreads: bool) -> str:
        by_step = f'family="ordinal_adjacent", with cs({term}) in its place.'
        first = "If it changes how far ratings spread, add it to the dispersion formula."
        return f"Try {by_step}" if spreads else f"{first} Otherwise try {by_step}"

    @property
    def _is_plain(self) -> bool:
        return self.link == LOGIT and not self.formulas

    def distribution(self, linear: Linear, trials: Floats) -> OrderedLogit | Cumulative:
        cutpoints = linear.cutpoints[:, None, :]
        if self._is_plain:
            return OrderedLogit(cutpoints, linear.mean)
        return Cumulative(cutpoints, linear.mean, _scale(linear), self.link.name)

    def marginal_mean(self, linear: Linear, noise: Noise) -> Floats:
        edges = linear.cutpoints[:, None, :] - linear.mean[..., None]
        variance = np.asarray(noise.variance())[..., None]

        def at_scale(shift: Floats) -> Floats:
            scale = _scale(linear, shift)[..., None]
            return self._averaged(edges / scale, variance / scale**2)

        return normal_average(at_scale, noise.variance("dispersion"), 0.35)

    def _averaged(self, edges: Floats, variance: Floats) -> Floats:
        if self._is_skewed:
            below = self.link.average(edges, variance)
            return np.maximum(np.diff(below, prepend=0, append=1), 0)
        tail = self.link.average(-np.abs(edges), variance)
        # P(Y ≤ k) is a step plus a signed tail; differencing each apart keeps small levels exact.
        steps = np.diff(edges > 0, prepend=False, append=True)
        return steps + np.diff(np.where(edges > 0, -tail, tail), prepend=0, append=0)

    def pooled(self, totals: Totals) -> Floats:
        below = np.cumsum(totals.levels + 2 / len(totals.levels))
        return self.link(below[:-1] / below[-1]) + totals.offset / totals.observations

    def kernel(self, observed: Observed) -> Kernel:
        level = Membership(observed.outcome.astype(np.intp), observed.levels, observed.weights)
        if self._is_plain:
            return self._with_logit(level, len(observed.outcome))

        def evaluate(linear: Linear) -> Terms:
            edges, shrink = _edges(linear, END), 1 / _scale(linear)
            lower = (level.pick(edges[:, :-1]) - linear.mean) * shrink
            upper = (level.pick(edges[:, 1:]) - linear.mean) * shrink
            log = self.link.log_between(lower, upper, level.pick(np.diff(edges)) * shrink)

            def slopes() -> Linear:
                at_lower = np.exp(self.link.log_density(lower) - log)
                at_upper = np.exp(self.link.log_density(upper) - log)
                by_lower, by_upper = at_lower * shrink, at_upper * shrink
                by_cutpoint = level.total(by_upper)[:, :-1] - level.total(by_lower)[:, 1:]
                found = Linear(by_lower - by_upper, cutpoints=by_cutpoint)
                if "dispersion" in linear:
                    found["dispersion"] = lower * at_lower - upper * at_upper
                return found

            return Terms(lambda: log, slopes)

        return evaluate

    def _with_logit(self, level: Membership, rows: int) -> Kernel:
        """P(level) = (1 - exp(lower - upper)) / (1 + exp(η - upper)) / (1 + exp(lower - η)).

        This product loses no digits in the tails, and takes one exponential.
        """
        counts = level.total(np.ones((1, rows)))
        is_empty = counts == 0

        def evaluate(linear: Linear) -> Terms:
            edges = _edges(linear, np.inf)
            width = -np.expm1(edges[:, :-1] - edges[:, 1:])
            below_upper, above_lower, value = _factors(linear.mean, edges, width, level)

            def slopes() -> Linear:
                # The slope of log(width), plus the 1 of each logistic's. A width may be 0.
                by_gap = counts / (width + is_empty)
                by_upper = by_gap - level.total(below_upper)
                by_lower = level.total(above_lower) - by_gap
                by_cutpoint = by_upper[:, :-1] + by_lower[:, 1:]
                return Linear(below_upper - above_lower, cutpoints=by_cutpoint)

            return Terms(value, slopes)

        return evaluate


def _edges(linear: Linear, end: float) -> Floats:
    edges = np.empty((len(linear.mean), linear.cutpoints.shape[1] + 2), linear.cutpoints.dtype)
    edges[:, 0], edges[:, 1:-1], edges[:, -1] = -end, linear.cutpoints, end
    return edges


def _scale(linear: Linear, shift: Floats | float = 0) -> Floats:
    return np.exp(np.clip(linear.get("dispersion", 0) + shift, -MAX_LOG_SCALE, MAX_LOG_SCALE))


def _factors(
    eta: Floats, edges: Floats, width: Floats, level: Membership
) -> tuple[Floats, Floats, Callable[[], Floats]]:
    """The two logistic factors of each row, and a function for the log of all three."""
    if max(eta.max(), -eta.min(), np.abs(edges[:, 1:-1]).max()) > MAX_LOG_ODDS / 2:
        upper, lower = level.pick(edges[:, 1:]) - eta, eta - level.pick(edges[:, :-1])
        log = log_expit(upper) + log_expit(lower) + level.pick(np.log(width))
        return expit(upper), expit(lower), lambda: log
    odds, edge_odds = np.exp(eta), np.exp(edges)  # where nothing overflows, one exp a row will do
    below_upper = 1 / (1 + odds * level.pick(1 / edge_odds[:, 1:]))
    above_lower = odds / (odds + level.pick(edge_odds[:, :-1]))
    return below_upper, above_lower, lambda: np.log(below_upper * above_lower * level.pick(width))
