"""The statistics of a check, each with what to say if it is out of line."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tallies.answers.discrepancies import Measures
from tallies.answers.presentation import figure
from tallies.answers.surprise import odds_imbalance
from tallies.arrays import Floats

if TYPE_CHECKING:
    from tallies.regression.result import Fit


class Statistic(NamedTuple):
    """A feature of the observed table and of the simulated ones, for each draw.

    Attributes:
        high: What it means if the observed value is too high. `{observed}` and `{range}` stand
            for the numbers, and `{subject}` for the user's own words.
        low: The same if it is too low; None where that is no fault.
        resolution: The smallest difference that matters.
    """

    name: str
    observed: Floats
    replicated: Floats
    high: str
    low: str | None
    resolution: float = 1
    subject: str = ""

    def sentence(self, too_high: bool) -> str:
        lower, upper = (figure(end) for end in self.replicated_range)
        return str(self.high if too_high else self.low).format(
            observed=figure(float(np.median(self.observed))),
            range=lower if lower == upper else f"{lower} to {upper}",
            subject=self.subject,
        )

    @property
    def replicated_range(self) -> Floats:
        return np.quantile(self.replicated, [0.025, 0.975], method="nearest")


def statistics(fit: "Fit", observed: Measures, replicated: Measures) -> list[Statistic]:
    kind = _of_ratings if fit.family.outcome == "ratings" else _of_counts
    return list(kind(fit, observed, replicated))


def _of_counts(fit: "Fit", observed: Measures, replicated: Measures) -> Iterator[Statistic]:
    family, recipe = fit.family, fit.design.recipe
    proportions = family.outcome == "successes"
    binary = proportions and fit.design.rows.trials.max() == 1
    wider = f'Try family="{family.wider}".' if family.wider else "Try a dispersion formula."
    if not binary:
        yield Statistic(
            "variance ratio",
            observed.variance_ratio,
            replicated.variance_ratio,
            f"The data are overdispersed: their variance around the fit is {{observed}} times what "
            f"this {family.name} model allows, where chance would give {{range}}. {wider}",
            "The data vary less than the model expects: their variance around the fit is "
            "{observed} times the model's, where chance would give {range}. Its intervals for new "
            "outcomes are too wide.",
            resolution=1e-6,
        )
    inflation = "predictors in zero_inflation" if recipe.zero_inflation else 'zero_inflation="~ 1"'
    first = f'family="{family.wider}" or ' if family.wider else ""
    zeros = "{observed}, where the model expects {range}."
    yield Statistic(
        "zeros",
        observed.frequencies[:, 0],
        replicated.frequencies[:, 0],
        f"There are too many zeros: {zeros}" + ("" if binary else f" Try {first}{inflation}."),
        f"There are too few zeros: {zeros} Check whether rows with a zero went unrecorded.",
    )
    if binary:
        return
    if proportions:
        full = (
            "rows in which every trial is a success: {observed}, where the model expects {range}."
        )
        yield Statistic(
            "all successes",
            observed.full,
            replicated.full,
            f"There are too many {full} {wider}",
            f"There are too few {full}",
        )
    largest = "The largest outcome is {observed}, where the model expects a largest of {range}."
    yield Statistic(
        "largest",
        observed.largest,
        replicated.largest,
        f"{largest} Check that row. {wider}",
        f"{largest} Its upper tail is too long for these data.",
    )


def _of_ratings(fit: "Fit", observed: Measures, replicated: Measures) -> Iterator[Statistic]:
    recipe = fit.design.recipe
    levels = recipe.levels or ()
    total = observed.frequencies[0].sum()
    share = "The share of the level {subject} is {observed}, where the model expects {range}."
    for at, level in enumerate(levels):
        shares = (each.frequencies[:, at] / total for each in (observed, replicated))
        yield Statistic(f"share of {level}", *shares, share, share, 1 / total, repr(level))
    columns = recipe.columns["mean"]
    for at in range(columns.has_intercept, len(columns.names) if len(levels) > 2 else 0):
        distances = odds_imbalance(
            observed.by_level[0, at], replicated.by_level[:, at], observed.frequencies[0]
        )
        yield Statistic(
            f"proportional odds: {columns.names[at]}",
            distances[:1],
            distances[1:],
            "{subject} breaks proportional odds: it acts differently on different parts of the "
            "scale, which one coefficient cannot describe. Fit a binomial model at each cutpoint, "
            "or fit its groups apart.",
            None,
            resolution=1e-6,
            subject=columns.names[at],
        )
