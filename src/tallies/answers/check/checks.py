"""Posterior predictive checks: does the table look like those that the fit simulates?"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from tallies.answers.cells import Cells
from tallies.answers.check.discrepancies import Measures, expectations, measure
from tallies.answers.check.findings import of_counts, of_ratings
from tallies.answers.check.neighbours import neighbours, why_order_is_untested
from tallies.answers.check.patterns import patterns, spread_patterns
from tallies.answers.check.replication import Batch, Replication, observed_batches
from tallies.answers.check.residuals import residuals_of, spread_residuals_of
from tallies.answers.check.statistics import Result
from tallies.answers.observations import require_posterior
from tallies.answers.presentation import Shown, in_a_row
from tallies.arrays import Floats, Seed, generator
from tallies.parallel.threads import one_blas_thread
from tallies.regression.parameters import Parameters
from tallies.regression.record import Fitted

# The p-value that each topic's statistics share. Most tests err towards silence, so with this a
# right model gets a finding at most about 3% of the time, as benchmarks/checks.py measures.
SIGNIFICANCE = 0.01
FEWEST_TABLES, MOST_TABLES, OUTCOME_BUDGET = 30, 1000, 3_000_000
FEWEST_RESIDUALS, MOST_RESIDUALS, RESIDUAL_BUDGET = 4, 50, 500_000  # draws; and draws × rows
BINS = 40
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
        outcome: "successes", "counts" or "ratings".
        tables: How many tables were simulated.
        tested: What was tested, in words.
        notes: What could not be tested, and why.
    """

    table: pd.DataFrame
    findings: tuple[str, ...]
    frequencies: pd.DataFrame
    outcome: str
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
    starts, random = _bin_starts(fit), generator(rng)
    replicated = measure(fit, replication.batches(parameters, random), tables, starts)
    if fit.family.outcome == "ratings":  # nothing observed depends on the draw
        observed = measure(fit, _observed(fit, parameters[:1]), 1, starts)
        simulated = of_ratings(fit, observed, replicated)
    else:
        few = parameters[::THINNING]
        observed = measure(fit, _observed(fit, few), len(few), starts)
        expected = expectations(fit, _observed(fit, parameters), tables)
        simulated = of_counts(fit, observed, replicated, expected)

    cells = Cells.of(fit.design)
    untested = why_order_is_untested(fit.design, cells)
    results = [
        *(each.result() for each in simulated),
        *_of_residuals(fit, cells, not untested, random),
    ]
    return Check(
        *_judge(results),
        _frequencies(fit, starts, observed, replicated),
        fit.family.outcome,
        tables,
        tuple(dict.fromkeys(each.topic for each in results)),
        (f"The order of the rows was not tested, since {untested}.",) if untested else (),
    )


def _of_residuals(
    fit: Fitted, cells: Cells, in_order: bool, rng: np.random.Generator
) -> Iterator[Result]:
    draws = np.clip(RESIDUAL_BUDGET // len(fit.design.position), FEWEST_RESIDUALS, MOST_RESIDUALS)
    parameters = _spaced(fit.parameters, draws)
    residuals = residuals_of(fit, parameters)
    yield from patterns(fit, residuals, cells)
    if "dispersion" in parameters.coefficients:
        yield from spread_patterns(fit, spread_residuals_of(fit, parameters, rng), cells)
    yield from neighbours(fit.design, residuals, cells, in_order)


def _spaced(parameters: Parameters, count: int) -> Parameters:
    return parameters[np.linspace(0, len(parameters) - 1, count).astype(int)]


def _observed(fit: Fitted, parameters: Parameters) -> Iterator[Batch]:
    return (batch for _, batch in observed_batches(fit, parameters))


def _judge(results: Sequence[Result]) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Each topic is judged apart, so that many predictors blunt no tests but their own."""
    sizes = Counter(each.topic for each in results)
    table = pd.DataFrame(results).set_index("name").rename_axis("statistic")
    table["misfit"] = table["p_value"] < SIGNIFICANCE / table["topic"].map(sizes)
    columns = ["observed", "replicated", "lower", "upper", "p_value", "misfit"]
    return table[columns], tuple(table["sentence"][table["misfit"]])


def _bin_starts(fit: Fitted) -> Floats:
    """A bin for each level; or one for zero, then bins of a round width up to nearly the top."""
    if levels := fit.design.recipe.levels:
        return np.arange(len(levels), dtype=float)
    rows = fit.design.rows
    top = rows.outcome.max()
    if top > BINS:
        usual = np.quantile(rows.outcome, 0.99, weights=rows.weights, method="inverted_cdf")
        top = max(usual, BINS)
    least = max(top / BINS, 1)
    round_widths = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(least))
    width = round_widths[round_widths >= least][0]
    return np.r_[0, np.arange(1, max(top, 1) + 1, width)]


def _frequencies(
    fit: Fitted, starts: Floats, observed: Measures, replicated: Measures
) -> pd.DataFrame:
    lower, upper = np.quantile(replicated.frequencies, [0.025, 0.975], axis=0)
    expected = replicated.frequencies.mean(axis=0)
    table = {
        "observed": observed.frequencies[0],
        "expected": expected,
        "lower": lower,
        "upper": upper,
    }
    if levels := fit.design.recipe.levels:
        return pd.DataFrame(table, pd.Index(levels, name="level"))
    last = fit.design.rows.trials.max() if fit.family.outcome == "successes" else np.inf
    stops = np.r_[starts[1:] - 1, last]
    labels = [
        f"{start:.0f}" + ("" if start == stop else "+" if stop == last else f"–{stop:.0f}")
        for start, stop in zip(starts, stops, strict=True)
    ]
    return pd.DataFrame(table | {"start": starts, "stop": stops}, pd.Index(labels, name="count"))
