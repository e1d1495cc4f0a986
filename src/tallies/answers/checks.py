"""Posterior predictive checks: does the table look like those that the fit simulates?"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from tallies.answers.discrepancies import Measures, measure, zero_moments
from tallies.answers.findings import Statistic, of_counts, of_ratings
from tallies.answers.observations import require_posterior
from tallies.answers.presentation import Shown
from tallies.answers.replication import Replication, observed_batches
from tallies.answers.surprise import as_if_refitted
from tallies.arrays import Floats, Seed, generator
from tallies.regression.threads import one_blas_thread

if TYPE_CHECKING:
    from tallies.regression.result import Fit

# The chance of any finding when the model is right is at most about this.
FALSE_ALARMS = 0.03
FEWEST_TABLES, MOST_TABLES, OUTCOME_BUDGET = 30, 1000, 3_000_000
BINS = 40
THINNING = 4  # of the draws, for the observed spread; only its median is needed


@dataclass(frozen=True, eq=False, repr=False)
class Check(Shown):
    """The observed table against tables simulated from the fit.

    Attributes:
        table: For each statistic: its `observed` value; the median (`replicated`) and 95% range
            (`lower`, `upper`) of the simulated ones; the `p_value`; and whether that is a `misfit`,
            given how many statistics there are.
        findings: A plain sentence for each misfit.
        frequencies: For each level, or bin of counts from `start` to `stop`: how often it was
            `observed`, and its `expected` frequency with a 95% range (`lower`, `upper`).
        outcome: "successes", "counts" or "ratings".
        tables: How many tables were simulated.
    """

    table: pd.DataFrame
    findings: tuple[str, ...]
    frequencies: pd.DataFrame
    outcome: str
    tables: int

    @property
    def passed(self) -> bool:
        """Whether no misfit was found."""
        return not self.findings

    @property
    def verdict(self) -> str:
        """The result in one sentence."""
        if self.passed:
            return "In these respects the data look like data simulated from the model."
        count = len(self.findings)
        respects = "one respect" if count == 1 else f"{count} respects"
        return f"The model misses the data in {respects}."

    def _parts(self) -> tuple[str, pd.DataFrame, Iterable[str]]:
        heading = f"The data against {self.tables:,} tables simulated from the fit, with 95% ranges"
        return heading, self.table, [self.verdict, *self.findings]


@one_blas_thread()
def check(fit: "Fit", rng: Seed) -> Check:
    """See `Fit.check`."""
    require_posterior(fit, "check()")
    replication = Replication.of(fit)
    wanted = int(np.clip(OUTCOME_BUDGET // replication.cost, FEWEST_TABLES, MOST_TABLES))
    tables = min(wanted, len(fit.parameters))
    parameters = fit.parameters[np.linspace(0, len(fit.parameters) - 1, tables).astype(int)]
    starts = _bin_starts(fit)
    replicated = measure(fit, replication.batches(parameters, generator(rng)), tables, starts)
    if fit.family.outcome == "ratings":  # nothing observed depends on the draw
        observed = measure(fit, observed_batches(fit, parameters[:1]), 1, starts)
        found = of_ratings(fit, observed, replicated)
    else:
        few = parameters[::THINNING]
        observed = measure(fit, observed_batches(fit, few), len(few), starts)
        moments = zero_moments(fit, observed_batches(fit, parameters), tables)
        zeros = as_if_refitted(replicated.frequencies[:, 0], *moments)
        found = of_counts(fit, observed, replicated, zeros)
    frequencies = _frequencies(fit, starts, observed, replicated)
    return Check(*_judge(list(found)), frequencies, fit.family.outcome, tables)


def _judge(found: list[Statistic]) -> tuple[pd.DataFrame, tuple[str, ...]]:
    threshold = FALSE_ALARMS / max(sum(not each.fitted for each in found), 1)
    records, findings = [], []
    for each in found:
        p_value, sentence = each.judge()
        records.append((each.observed, *each.quantiles, p_value, p_value < threshold))
        if p_value < threshold:
            findings.append(sentence)
    index = pd.Index([each.name for each in found], name="statistic")
    columns = ["observed", "replicated", "lower", "upper", "p_value", "misfit"]
    return pd.DataFrame(records, index, columns), tuple(findings)


def _bin_starts(fit: "Fit") -> Floats:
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
    fit: "Fit", starts: Floats, observed: Measures, replicated: Measures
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
