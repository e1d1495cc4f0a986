"""The statistics of a check, each with what to say if it is out of line."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from tallies.answers.discrepancies import Measures
from tallies.answers.presentation import figure
from tallies.answers.surprise import odds_imbalance, upper_tail
from tallies.arrays import Floats

if TYPE_CHECKING:
    from tallies.regression.result import Fit

CONTINUOUS = 1e-9


@dataclass(frozen=True, eq=False)
class Statistic:
    """A feature of the observed table, and of each simulated one.

    Attributes:
        high: What it means if the observed value is too high. `{observed}`, `{expected}` and
            `{range}` stand for the numbers, and `{subject}` for the user's own words.
        low: The same if it is too low; None where that is no fault.
        resolution: The smallest difference that matters.
        sharper: A narrower reference than `replicated`, for whether the value is too high.
        fitted: Whether parameters match it directly, so that it raises no alarm by chance.
    """

    name: str
    observed: float
    replicated: Floats
    high: str
    low: str | None
    resolution: float = 1
    subject: str = ""
    sharper: Floats | None = None
    fitted: bool = False

    @property
    def quantiles(self) -> Floats:
        """The replicates' median and 95% range."""
        return np.quantile(self.replicated, [0.5, 0.025, 0.975], method="nearest")

    def judge(self) -> tuple[float, str]:
        """The p-value, and what to say if it is too small."""
        reference = self.replicated if self.sharper is None else self.sharper
        above = upper_tail(self.observed, reference, self.resolution)
        if self.low is None:
            return above, self._filled(self.high)
        below = upper_tail(-self.observed, -self.replicated, self.resolution)
        return min(2 * above, 2 * below, 1), self._filled(self.high if above < below else self.low)

    def _filled(self, sentence: str) -> str:
        values = [self.observed, *self.quantiles]
        enough = (n for n in range(3, 9) if len({figure(x, n) for x in values}) == len(set(values)))
        digits = next(enough, 9)
        observed, expected, lower, upper = (figure(value, digits) for value in values)
        span = lower if lower == upper else f"{lower} to {upper}"
        return sentence.format(
            observed=observed, expected=expected, range=span, subject=self.subject
        )


def of_counts(
    fit: "Fit", observed: Measures, replicated: Measures, refitted_zeros: Floats
) -> Iterator[Statistic]:
    """Spread, zeros and extremes. Single trials have nothing to check but their share of zeros."""
    family, recipe = fit.family, fit.design.recipe
    proportions = family.outcome == "successes"
    binary = proportions and fit.design.rows.trials.max() == 1
    wider = f'Try family="{family.wider}".' if family.wider else "Try a dispersion formula."
    if not binary:
        ratio = "their variance around the fit is {observed} times the model's, where chance gives"
        yield Statistic(
            "variance ratio",
            float(np.median(observed.variance_ratio)),
            replicated.variance_ratio,
            f"The data are overdispersed: {ratio} {{range}}. {wider}",
            f"The data vary less than the model expects: {ratio} {{range}}. Its intervals for new "
            "outcomes are too wide.",
            CONTINUOUS,
        )
    inflation = "predictors in zero_inflation" if recipe.zero_inflation else 'zero_inflation="~ 1"'
    advice = f'family="{family.wider}" or {inflation}' if family.wider else inflation
    zeros = "{observed}, where the model expects about {expected}."
    yield Statistic(
        "zeros",
        observed.frequencies[0, 0],
        replicated.frequencies[:, 0],
        f"There are too many zeros: {zeros} {'Check the priors' if binary else f'Try {advice}'}.",
        f"There are too few zeros: {zeros} Check whether rows with a zero went unrecorded.",
        sharper=None if binary else refitted_zeros,
    )
    if binary:
        return
    if proportions:
        full = "rows in which every trial succeeds: {observed}, where the model expects {range}."
        yield Statistic(
            "all successes",
            observed.full[0],
            replicated.full,
            f"There are too many {full} {wider}",
            f"There are too few {full}",
        )
    largest = "The largest outcome is {observed}, where the model expects a largest of {range}."
    yield Statistic(
        "largest",
        observed.largest[0],
        replicated.largest,
        f"{largest} Check that row. {wider}",
        f"{largest} Its upper tail is too long for these data.",
    )


def of_ratings(fit: "Fit", observed: Measures, replicated: Measures) -> Iterator[Statistic]:
    """The share of each level, and proportional odds for each coefficient."""
    recipe = fit.design.recipe
    levels, counts = recipe.levels or (), observed.frequencies[0]
    total = counts.sum()
    share = "The share of the level {subject} is {observed}, where the model expects {range}."
    for at, level in enumerate(levels):
        shares = counts[at] / total, replicated.frequencies[:, at] / total
        yield Statistic(
            f"share of {level}", *shares, share, share, 1 / total, repr(level), fitted=True
        )
    if len(levels) < 3:
        return
    columns = recipe.columns["mean"]
    for at in range(columns.has_intercept, len(columns.names)):
        distances = odds_imbalance(observed.by_level[0, at], replicated.by_level[:, at], counts)
        yield Statistic(
            f"proportional odds: {columns.names[at]}",
            distances[0],
            distances[1:],
            "{subject} breaks proportional odds: it acts differently on different parts of the "
            "scale, which one coefficient cannot describe. Fit a binomial model at each cutpoint.",
            None,
            CONTINUOUS,
            columns.names[at],
        )
