"""The statistics that a check simulates, each with what to say if it is out of line."""

from collections.abc import Iterator

import numpy as np

from tallies.answers.check.discrepancies import Expected, Measures
from tallies.answers.check.statistics import Statistic
from tallies.answers.check.tail_areas import as_if_refitted, odds_imbalance, total_as_if_refitted
from tallies.regression.record import Fitted

CONTINUOUS = 1e-9
MEAN = "the mean"


def of_counts(
    fit: Fitted, observed: Measures, replicated: Measures, expected: Expected
) -> Iterator[Statistic]:
    """The mean, spread, zeros and extremes. Single trials have nothing but their mean."""
    family, recipe, rows = fit.family, fit.design.recipe, fit.design.rows
    proportions = family.outcome == "successes"
    binary = proportions and rows.trials.max() == 1
    wider, size = _for_more_spread(fit), float(rows.weights @ rows.trials)
    if not binary:
        ratio = "their variance around the fit is {observed} times the model's, where chance gives"
        yield Statistic(
            "variance ratio",
            "the spread",
            float(np.median(observed.variance_ratio)),
            replicated.variance_ratio,
            f"The data are overdispersed: {ratio} {{range}}. {wider}",
            f"The data vary less than the model expects: {ratio} {{range}}. Its intervals for new "
            "outcomes are too wide.",
            CONTINUOUS,
        )
    mean = (
        "The data's mean is {observed}, where the model's is {expected} and chance gives {range}, "
        "so its averages, effects and totals are off. Check the priors, and the form of each "
        "predictor: one with a long tail may need a log or a spline."
    )
    totals = total_as_if_refitted(replicated.total, *expected.total)
    yield Statistic("mean", MEAN, observed.total[0] / size, totals / size, mean, mean, 1 / size)
    inflation = "predictors in zero_inflation" if recipe.zero_inflation else 'zero_inflation="~ 1"'
    advice = f'family="{family.wider}" or {inflation}' if family.wider else inflation
    zeros = "{observed}, where the model expects {range}."
    refitted = as_if_refitted(replicated.frequencies[:, 0], *expected.zeros)
    yield Statistic(
        "zeros",
        MEAN if binary else "the zeros",
        observed.frequencies[0, 0],
        replicated.frequencies[:, 0],
        f"There are too many zeros: {zeros} {'Check the priors' if binary else f'Try {advice}'}.",
        f"There are too few zeros: {zeros} Check whether rows with a zero went unrecorded.",
        sharper=None if binary else refitted.round(),
    )
    if binary:
        return
    if proportions:
        full = "rows in which every trial succeeds: {observed}, where the model expects {range}."
        yield Statistic(
            "all successes",
            "the extremes",
            observed.full[0],
            replicated.full,
            f"There are too many {full} {wider}",
            f"There are too few {full}",
        )
    largest = "The largest outcome is {observed}, where the model expects a largest of {range}."
    yield Statistic(
        "largest",
        "the extremes",
        observed.largest[0],
        replicated.largest,
        f"{largest} Check that row. {wider}",
        f"{largest} Its upper tail is too long for these data.",
    )


def _for_more_spread(fit: Fitted) -> str:
    """The next step that this model has not yet taken."""
    if fit.family.wider:
        return f'Try family="{fit.family.wider}".'
    if fit.design.recipe.dispersion == "1":
        return "Try a dispersion formula."
    return "Look for a predictor or a grouping that the model lacks."


def of_ratings(fit: Fitted, observed: Measures, replicated: Measures) -> Iterator[Statistic]:
    """The share of each level, and proportional odds for each coefficient."""
    recipe = fit.design.recipe
    levels, counts = recipe.levels or (), observed.frequencies[0]
    total = counts.sum()
    places = np.arange(1, len(levels) + 1) / total
    mean = (
        "With the levels numbered from 1, the mean is {observed}, where the model expects "
        "{range}. Check the priors."
    )
    means = counts @ places, replicated.frequencies @ places
    yield Statistic("mean", MEAN, *means, mean, mean, 1 / total)
    topic = "the levels' shares"
    share = "The share of the level {subject} is {observed}, where the model expects {range}."
    for at, level in enumerate(levels):
        shares = counts[at] / total, replicated.frequencies[:, at] / total
        yield Statistic(f"share of {level}", topic, *shares, share, share, 1 / total, repr(level))
    if len(levels) < 3:
        return
    columns = recipe.columns["mean"]
    for at in range(columns.has_intercept, len(columns.names)):
        distances = odds_imbalance(observed.by_level[0, at], replicated.by_level[:, at], counts)
        yield Statistic(
            f"proportional odds: {columns.names[at]}",
            "proportional odds",
            distances[0],
            distances[1:],
            "{subject} breaks proportional odds: it acts differently on different parts of the "
            "scale, which one coefficient cannot describe. Fit a binomial model at each cutpoint.",
            None,
            CONTINUOUS,
            columns.names[at],
        )
