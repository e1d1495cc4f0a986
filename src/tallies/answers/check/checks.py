"""Posterior predictive checks: does the table look like those that the fit simulates?"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tallies.answers.breakdown import Breakdown
from tallies.answers.check.discrepancies import Measures, measure
from tallies.answers.check.findings import STATISTICS, Evidence
from tallies.answers.check.jumps import jumps
from tallies.answers.check.neighbours import neighbours, why_order_is_untested
from tallies.answers.check.patterns import further_patterns, patterns, zero_patterns
from tallies.answers.check.replication import Replication, as_observed
from tallies.answers.check.residuals import (
    Residuals,
    further_residuals_of,
    on_each_level,
    on_the_mean,
    on_the_zeros,
    residuals_of,
)
from tallies.answers.check.statistics import Lead, Result, strongest
from tallies.answers.observations import require_posterior
from tallies.answers.presentation import Shown, in_a_row
from tallies.arrays import Seed, generator
from tallies.parallel.threads import one_blas_thread
from tallies.regression.parameters import Parameters
from tallies.regression.record import Fitted

# The p-value that each topic's statistics share. Most tests err towards silence, so with this a
# right model gets a finding at most about 3% of the time, as benchmarks/checks.py measures.
SIGNIFICANCE = 0.01
FEWEST_TABLES, MOST_TABLES, OUTCOME_BUDGET = 30, 1000, 3_000_000
FEWEST_RESIDUALS, MOST_RESIDUALS, RESIDUAL_BUDGET = 4, 50, 500_000  # draws; and draws × rows
THINNING = 4  # of the draws, for the observed spread; only its median is needed


@dataclass(frozen=True, eq=False, repr=False)
class Check(Shown):
    """The observed table against tables simulated from the fit.

    Attributes:
        table: For each statistic: its `observed` value; the median (`replicated`) and 95% range
            (`lower`, `upper`) of the simulated ones; the `p_value`; and whether that is a `misfit`,
            given how many statistics there are. Patterns and neighbours are in standard errors.
        findings: A plain sentence for each misfit.
        frequencies: For each level, or bin of counts from `start` to `stop`: how often it was
            `observed`, and its `expected` frequency with a 95% range (`lower`, `upper`).
        outcome: Its kind, such as "successes", "counts" or "ratings".
        figure: What shows the frequencies: "rootogram" or "bars".
        tables: How many tables were simulated.
        tested: What was tested, in words.
        notes: What could not be tested, and why.
    """

    table: pd.DataFrame
    findings: tuple[str, ...]
    frequencies: pd.DataFrame
    outcome: str
    figure: str
    tables: int
    tested: tuple[str, ...]
    notes: tuple[str, ...]

    @property
    def passed(self) -> bool:
        """Whether no misfit was found."""
        return not self.findings

    @property
    def verdict(self) -> str:
        """The result, and what was tested."""
        return f"{self.outline} {self.extent}"

    @property
    def outline(self) -> str:
        """The result alone."""
        count = len(self.findings)
        respects = "one respect" if count == 1 else f"{count} respects"
        return f"The model misses the data in {respects}." if count else "No misfit was found."

    @property
    def extent(self) -> str:
        """What was tested, and what could not be."""
        return " ".join([f"The check tested {in_a_row(self.tested)}.", *self.notes])

    def _parts(self) -> tuple[str, pd.DataFrame, Iterable[str]]:
        heading = "The data against what the fit would give by chance, with 95% ranges"
        return heading, self.table, [self.verdict, *self.findings]


@one_blas_thread()
def check(fit: Fitted, rng: Seed) -> Check:
    """See `Fit.check`."""
    require_posterior(fit, "check()")
    replication = Replication.of(fit)
    wanted = int(np.clip(OUTCOME_BUDGET // replication.cost, FEWEST_TABLES, MOST_TABLES))
    tables = min(wanted, len(fit.parameters))
    parameters = _spaced(fit.parameters, tables)
    rows, support, random = fit.design.rows, fit.design.recipe.support, generator(rng)
    bins = support.visible_bins(rows.outcome, rows.weights, rows.trials, rows.extras)
    starts = np.array(bins["start"] if "start" in bins else range(len(bins)), float)
    names = support.statistics(rows.trials)
    replicated = measure(fit, replication.batches(parameters, random), tables, starts, names)
    few = parameters[::THINNING] if "variance ratio" in names else parameters[:1]
    observed = measure(fit, as_observed(fit, few), len(few), starts, names)
    evidence = Evidence(fit, parameters, observed, replicated, list(bins.index))
    simulated = (each for name in names for each in STATISTICS[name](evidence))

    cells = Breakdown.of(fit.design)
    untested = why_order_is_untested(fit.design, cells)
    results = [
        *(each.result() for each in simulated),
        *_of_residuals(fit, cells, not untested, random),
    ]
    return Check(
        *_judge(results),
        _frequencies(bins, observed, replicated),
        support.name,
        support.figure,
        tables,
        tuple(dict.fromkeys(each.topic for each in results)),
        (f"The order of the rows was not tested, since {untested}.",) if untested else (),
    )


def _of_residuals(
    fit: Fitted, cells: Breakdown, in_order: bool, rng: np.random.Generator
) -> Iterator[Result]:
    draws = np.clip(RESIDUAL_BUDGET // len(fit.design.position), FEWEST_RESIDUALS, MOST_RESIDUALS)
    parameters = _spaced(fit.parameters, draws)
    recipe = fit.design.recipe
    if recipe.levels and not recipe.support.ordered:
        found = residuals_of(fit, parameters, on_each_level, len(recipe.levels))
        views = {
            f"For the level {level!r}: ": found.of_level(at)
            for at, level in enumerate(recipe.levels)
        }
    else:
        views = {"": residuals_of(fit, parameters, on_the_mean)}
    yield from _worst(views, lambda residuals: patterns(fit, residuals, cells))
    for each in fit.family.predictors():
        if each.governs and each.name in parameters.coefficients:
            pulls = further_residuals_of(fit, each.name, parameters, rng)
            yield from further_patterns(fit, each, pulls, cells)
    if fit.family.ties_zeros:
        yield from zero_patterns(residuals_of(fit, parameters, on_the_zeros), cells)
    yield from _worst(views, lambda residuals: neighbours(fit.design, residuals, cells, in_order))
    yield from jumps(recipe, parameters)


def _worst(
    views: Mapping[str, Residuals], test: Callable[[Residuals], Iterable[Result]]
) -> Iterator[Result]:
    """Each result from the residuals that show it best, whose key then opens its sentence."""
    leads: dict[tuple[str, str], list[Lead]] = {}
    for opening, residuals in views.items():
        for each in test(residuals):
            lead = Lead(each.p_value, opening + each.sentence)
            leads.setdefault((each.name, each.topic), []).append(lead)
    for (name, topic), found in leads.items():
        yield from strongest(name, topic, found)


def _spaced(parameters: Parameters, count: int) -> Parameters:
    return parameters[np.linspace(0, len(parameters) - 1, count).astype(int)]


def _judge(results: Sequence[Result]) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Each topic is judged apart, so that many predictors blunt no tests but their own."""
    sizes = Counter(each.topic for each in results)
    table = pd.DataFrame(results).set_index("name").rename_axis("statistic")
    table["misfit"] = table["p_value"] < SIGNIFICANCE / table["topic"].map(sizes)
    columns = ["observed", "replicated", "lower", "upper", "p_value", "misfit"]
    return table[columns], tuple(table["sentence"][table["misfit"]])


def _frequencies(bins: pd.DataFrame, observed: Measures, replicated: Measures) -> pd.DataFrame:
    lower, upper = np.quantile(replicated.frequencies, [0.025, 0.975], axis=0)
    expected = replicated.frequencies.mean(axis=0)
    table = {
        "observed": observed.frequencies[0],
        "expected": expected,
        "lower": lower,
        "upper": upper,
    }
    return pd.concat([pd.DataFrame(table, bins.index), bins], axis=1)
