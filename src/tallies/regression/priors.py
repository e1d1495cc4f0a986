"""The prior of the top-level parameters: defaults, and the joint log density."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tallies.arrays import Floats
from tallies.distributions import Exponential, Logistic, Normal
from tallies.families import Family, Totals
from tallies.inference.target import Need
from tallies.regression.given import GivenPriors
from tallies.regression.layout import Layout
from tallies.regression.names import Name

SLOPE_SD = {"mean": 2.5, "dispersion": 1.0, "zero_inflation": 1.5}
INTERCEPT_SD = 2.5
AT_MEANS = " at the predictors' means"


@dataclass(frozen=True)
class Prior:
    """`distribution` is that of row · natural + shift, or of its exponential if `logged`."""

    distribution: Any
    row: Floats
    template: str = "{}"
    shift: float = 0.0
    logged: bool = False
    is_default: bool = True

    @property
    def text(self) -> str:
        return self.template.format(repr(self.distribution))

    @property
    def is_normal(self) -> bool:
        return isinstance(self.distribution, Normal) and not self.logged

    @property
    def is_constraint(self) -> bool:
        """Whether it confines a coefficient to positive values."""
        return not (self.is_default or self.logged) and self.distribution.support()[0] == 0

    def normal(self) -> tuple[float, float]:
        """The mean and sd of a normal prior."""
        return float(self.distribution.mean()), float(self.distribution.std())

    def widened(self, scale: float) -> "Prior":
        """A default normal or cutpoints' prior, with another scale."""
        if self.is_normal:
            return replace(self, distribution=Normal(self.normal()[0], scale))
        return replace(self, distribution=Logistic(0, scale), template="{}" + AT_MEANS)


def choose_priors(
    family: Family, layout: Layout, given: GivenPriors, totals: Totals, constant: Floats | None
) -> list[Prior]:
    """Each top-level parameter's prior: as given, in the user's units, or else the default.

    `constant` holds the coefficients of the mean that together act as an intercept, if any do.
    """
    centres = np.zeros(layout.own.shape[1])
    if constant is not None:
        centres[layout.spans["mean"]] = family.pooled(totals) * constant
    priors = []
    for name, own, in_user_units in zip(layout.names, layout.own, layout.to_user, strict=True):
        distribution = given.find(name.text, name.kind)
        if distribution is None:
            priors.append(_default(name, own, own @ centres, family, totals))
        else:
            template = positive_template(distribution) if name.is_positive else "{}"
            priors.append(
                Prior(
                    distribution, in_user_units, template, logged=name.is_positive, is_default=False
                )
            )
    return priors


def positive_template(distribution: Any) -> str:
    return "{}, cut off below 0" if distribution.support()[0] < 0 else "{}"


def _default(name: Name, row: Floats, centre: float, family: Family, totals: Totals) -> Prior:
    at_means = "" if name.is_positive else AT_MEANS
    if name.predictor == "cutpoints":
        # Ordered standard logistic cutpoints make the level probabilities Dirichlet(1).
        template = "Dirichlet(1) on the level probabilities" + at_means
        return Prior(Logistic(0, 1), row, template, -totals.offset / totals.observations)
    if not name.is_intercept:
        return Prior(Normal(centre, SLOPE_SD[name.predictor]), row, "{} on the standardised scale")
    if name.predictor == "mean":
        return Prior(Normal(float(family.pooled(totals)), INTERCEPT_SD), row, "{}" + at_means)
    if name.predictor == "dispersion" and family.dispersion:
        spread = family.dispersion
        unit = (totals.outcome + 0.5) / totals.observations if spread.in_counts else 1.0
        ratio = f"{spread.name} / {unit:.3g}" if spread.in_counts else spread.name
        template = f"{{}} on {'1/' if spread.power < 0 else ''}sqrt({ratio}){at_means}"
        shift = -spread.power * math.log(unit)
        return Prior(Exponential(1), spread.power * row, template, shift, logged=True)
    return Prior(Logistic(0, 1), row, "a uniform chance" + at_means)


def correlation_root(priors: Sequence[Prior], layout: Layout) -> Floats | None:
    """The Cholesky factor of the correlations among the normal priors; None if there are none.

    Defaults for the levels of one factor are correlated, so that its reference level is no
    different from the others. Independent contrasts would pin it to their mean.
    """
    if layout.correlation is None:
        return None
    rows = np.array([prior.row * prior.is_default for prior in priors if prior.is_normal])
    rows = rows.reshape(-1, len(layout.correlation))
    correlation = rows @ layout.correlation @ rows.T
    np.fill_diagonal(correlation, 1)
    return np.linalg.cholesky(correlation)


class JointPrior:
    """The log density of natural vectors. Priors of one shape are evaluated together."""

    def __init__(self, priors: Sequence[Prior], layout: Layout) -> None:
        normal = [prior for prior in priors if prior.is_normal]
        means, sds = np.array([prior.normal() for prior in normal]).reshape(-1, 2).T
        rows = np.array([prior.row for prior in normal]).reshape(len(sds), layout.own.shape[1])
        self._rows, self._centres = rows / sds[:, None], means / sds
        if (root := correlation_root(priors, layout)) is not None:
            self._rows, self._centres = (
                np.linalg.solve(root, a) for a in (self._rows, self._centres)
            )
        alike: dict[tuple[str, bool], list[Prior]] = {}
        for prior in priors:
            if not prior.is_normal:
                alike.setdefault((prior.distribution.text, prior.logged), []).append(prior)
        self._others = [
            (same[0], np.array([prior.row for prior in same]), np.array([p.shift for p in same]))
            for same in alike.values()
        ]

    def __call__(self, natural: Floats, need: Need) -> tuple[Any, Any]:
        residual = self._centres - natural @ self._rows.T
        total = np.vecdot(residual, residual) / -2 if need.value else None
        gradient = residual @ self._rows
        for prior, rows, shifts in self._others:
            at = natural @ rows.T + shifts
            value, slope = (
                log_scale_kernel(prior.distribution, at)
                if prior.logged
                else prior.distribution.log_kernel(at)
            )
            gradient += slope @ rows
            if need.value:
                total += value.sum(axis=1)
        return total, gradient


def log_scale_kernel(distribution: Any, log: Floats) -> tuple[Floats, Floats]:
    """The log density of a positive quantity's log, and its slope."""
    positive = np.exp(log)
    value, slope = distribution.log_kernel(positive)
    return value + log, slope * positive + 1
