"""The statistics that a check simulates, each with what to say if it is out of line."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tallies.answers.check.discrepancies import Expected, Measures, expectations
from tallies.answers.check.replication import as_observed
from tallies.answers.check.statistics import Statistic
from tallies.answers.check.tail_areas import as_if_refitted, odds_imbalance, total_as_if_refitted
from tallies.arrays import Floats
from tallies.regression.parameters import Parameters
from tallies.regression.record import Fitted

CONTINUOUS = 1e-9
MEAN = "the mean"
LACKING = "Look for a predictor or a grouping that the model lacks."
ZEROS = "{observed}, where the model expects {range}."


@dataclass(frozen=True, eq=False)
class Evidence:
    """The measures of the observed table, and of one table simulated from each of some draws."""

    fit: Fitted
    parameters: Parameters
    observed: Measures
    replicated: Measures
    bins: Sequence[str]

    @cached_property
    def expected(self) -> Expected:
        return expectations(self.fit, as_observed(self.fit, self.parameters), len(self.parameters))

    @property
    def wider(self) -> str:
        """The next step towards more spread that this model has not yet taken."""
        if self.fit.family.wider:
            return f'Try family="{self.fit.family.wider}".'
        if self.fit.family.formulas.get("dispersion") == "1":
            return "Try a dispersion formula."
        return LACKING

    @property
    def narrower(self) -> str:
        """The step towards less spread."""
        return self.fit.family.less_spread or LACKING


def _variance_ratio(seen: Evidence) -> Iterator[Statistic]:
    ratio = "their variance around the fit is {observed} times the model's, where chance gives"
    yield Statistic(
        "variance ratio",
        "the spread",
        float(np.median(seen.observed.variance_ratio)),
        seen.replicated.variance_ratio,
        f"The data are overdispersed: {ratio} {{range}}. {seen.wider}",
        f"The data vary less than the model expects: {ratio} {{range}}. Its intervals for new "
        f"outcomes are too wide. {seen.narrower}",
        CONTINUOUS,
    )


def _mean(seen: Evidence) -> Iterator[Statistic]:
    mean = (
        "The data's mean is {observed}, where the model's is {expected} and chance gives {range}, "
        "so its averages, effects and totals are off. Check the priors, and the form of each "
        "predictor: one with a long tail may need a log or a spline."
    )
    rows, step = seen.fit.design.rows, seen.fit.family.support.resolution
    totals = (total_as_if_refitted(seen.replicated.total, *seen.expected.total) / step).round()
    size = float(rows.weights @ rows.trials)
    means = seen.observed.total[0] / size, totals * step / size
    yield Statistic("mean", MEAN, *means, mean, mean, step / size)


def _failures(seen: Evidence) -> Iterator[Statistic]:
    """The zeros of single trials, which only restate their mean."""
    yield _zeros_of(seen, MEAN, "Check the priors", None)


def _zeros(seen: Evidence) -> Iterator[Statistic]:
    family = seen.fit.family
    wider = f'family="{family.wider}" or ' if family.wider else ""
    refitted = as_if_refitted(seen.replicated.frequencies[:, 0], *seen.expected.zeros)
    yield _zeros_of(seen, "the zeros", f"Try {wider}{family.more_zeros}", refitted.round())


def _zeros_of(seen: Evidence, topic: str, advice: str, sharper: Floats | None) -> Statistic:
    return Statistic(
        "zeros",
        topic,
        seen.observed.frequencies[0, 0],
        seen.replicated.frequencies[:, 0],
        f"There are too many zeros: {ZEROS} {advice}.",
        f"There are too few zeros: {ZEROS} {seen.fit.family.fewer_zeros}",
        sharper=sharper,
    )


def _all_successes(seen: Evidence) -> Iterator[Statistic]:
    wider = f'family="{seen.fit.family.wider}", or ' if seen.fit.family.wider else ""
    advice = f'Try {wider}the failures as the outcome, with zero_inflation="~ 1".'
    full = "rows in which every trial succeeds: {observed}, where the model expects {range}."
    yield Statistic(
        "all successes",
        "the extremes",
        seen.observed.full[0],
        seen.replicated.full,
        f"There are too many {full} {advice}",
        f"There are too few {full} {seen.narrower}",
    )


def _largest(seen: Evidence) -> Iterator[Statistic]:
    largest = "The largest outcome is {observed}, where the model expects a largest of {range}."
    yield Statistic(
        "largest",
        "the extremes",
        seen.observed.largest[0],
        seen.replicated.largest,
        f"{largest} Check that row. {seen.wider}",
        f"{largest} Its upper tail is too long for these data. "
        + (seen.fit.family.shorter_tail or seen.narrower),
        seen.fit.family.support.resolution,
    )


def _bands(seen: Evidence) -> Iterator[Statistic]:
    """Exact counts are unknown, so simulated ones are put into the bands of the data."""
    counts, replicated = seen.observed.frequencies[0], seen.replicated.frequencies
    if len(counts) < 2:
        return
    places = np.arange(len(counts))
    shares = np.vstack([counts, replicated]) / counts.sum()
    variances = shares @ places**2 - (shares @ places) ** 2
    spread = "with the bands numbered in order, their variance is " + ZEROS
    yield Statistic(
        "variance over bands",
        "the spread",
        variances[0],
        variances[1:],
        f"The data are overdispersed: {spread} {seen.wider}",
        f"The data vary less than the model expects: {spread} {seen.narrower}",
        CONTINUOUS,
    )
    least, most = np.quantile(variances[1:], [0.025, 0.975])
    advice = seen.wider if variances[0] > most else seen.narrower
    if least <= variances[0] <= most:  # the spread is right, and the shape is not
        advice = 'To give each band a share of its own, try family="ordinal".'
    for at, band in enumerate(seen.bins):
        if band == "0":
            yield from _zeros(seen) if replicated[:, 0].any() or counts[0] else ()
            continue
        rows = "The rows with a count of {subject} number " + f"{ZEROS} {advice}"
        numbers = counts[at], replicated[:, at]
        yield Statistic(f"rows with {band}", "the bands", *numbers, rows, rows, 1, band)


def _mean_level(seen: Evidence) -> Iterator[Statistic]:
    counts = seen.observed.frequencies[0]
    total = counts.sum()
    places = np.arange(1, len(counts) + 1) / total
    mean = (
        "With the levels numbered from 1, the mean is {observed}, where the model expects "
        "{range}. Check the priors."
    )
    means = counts @ places, seen.replicated.frequencies @ places
    yield Statistic("mean", MEAN, *means, mean, mean, 1 / total)


def _shares(seen: Evidence) -> Iterator[Statistic]:
    counts = seen.observed.frequencies[0]
    topic, total = "the levels' shares", counts.sum()
    share = "The share of the level {subject} is " + ZEROS + " Check the priors."
    for at, level in enumerate(seen.fit.design.recipe.levels or ()):
        shares = counts[at] / total, seen.replicated.frequencies[:, at] / total
        yield Statistic(f"share of {level}", topic, *shares, share, share, 1 / total, repr(level))


def _proportional_odds(seen: Evidence) -> Iterator[Statistic]:
    observed, replicated = seen.observed, seen.replicated
    if len(counts := observed.frequencies[0]) < 3:
        return
    columns = seen.fit.design.recipe.columns["mean"]
    for at in range(columns.has_intercept, len(columns.names)):
        name, spread = columns.names[at], seen.fit.design.recipe.columns.get("dispersion")
        advice = seen.fit.family.freer_effect(_term_of(name), bool(spread and name in spread.names))
        distances = odds_imbalance(observed.by_level[0, at], replicated.by_level[:, at], counts)
        yield Statistic(
            f"proportional odds: {columns.names[at]}",
            "proportional odds",
            distances[0],
            distances[1:],
            "{subject} breaks proportional odds: it acts differently on different parts of the "
            "scale, which one coefficient cannot describe. "
            + advice.replace("{", "{{").replace("}", "}}"),
            None,
            CONTINUOUS,
            columns.names[at],
        )


def _term_of(column: str) -> str:
    """A column's name without its levels."""
    return re.sub(r"\[[^]]*](?=:|$)", "", column)


# A support names those that suit it.
STATISTICS: dict[str, Callable[[Evidence], Iterator[Statistic]]] = {
    "variance ratio": _variance_ratio,
    "mean": _mean,
    "failures": _failures,
    "zeros": _zeros,
    "all successes": _all_successes,
    "largest": _largest,
    "bands": _bands,
    "mean level": _mean_level,
    "shares": _shares,
    "proportional odds": _proportional_odds,
}
