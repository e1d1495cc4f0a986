"""Successes in a known number of trials."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from tallies.arrays import Floats
from tallies.errors import InputError, listing
from tallies.families.supports.base import Support, cbind_counts, whole_numbers
from tallies.families.supports.counts import FOR_SHARES, count_bins
from tallies.families.supports.labels import QUOTES, given_labels, plain_answers, positions
from tallies.formula.expressions import Expression
from tallies.formula.parsing import Formulas
from tallies.tables.column import are_numbers
from tallies.tables.sample import ones
from tallies.tables.summaries import Levels
from tallies.tables.table import Table
from tallies.text import in_full


class TrialSupport(Support):
    """Any `levels` are the labels of failure and success."""

    name = "successes"
    quantity = "probability of {}"
    has_trials = True
    resolution = 1

    def values(self, model: Formulas, table: Table, trials: Floats) -> Floats:
        expression = model.outcome
        if model.counts:
            return cbind_counts(model, table, trials)[0]
        if levels := self.levels or (not model.trials and _plain_answers(expression, table)):
            return positions(expression, levels, table)
        fix = ". For a proportion, give the count of successes: y | trials(n)"
        successes = whole_numbers(expression, table, "successes", fix, FOR_SHARES)
        table.refuse(
            successes > trials,
            lambda row: (
                expression.describe(table, row, successes[row])
                + (f" of {in_full(trials[row])} trials" if model.trials else "")
            ),
            "successes cannot exceed the trials"
            if model.trials
            else f"without trials it must be 0 or 1. Write {expression.text} | trials(n) ~ ...; "
            'or, for counts with no upper limit, use family="gamma_poisson"',
        )
        return successes

    def checked_levels(self, levels: Any) -> tuple[str, ...]:
        if len(labels := given_labels(levels)) != 2:
            raise InputError(
                f"levels must be [failure, success] here, not {listing(labels)}. {QUOTES}"
            )
        return labels

    def statistics(self, trials: Floats) -> tuple[str, ...]:
        if trials.max() == 1:  # single trials have nothing but their mean
            return "mean", "failures"
        return "variance ratio", "mean", "zeros", "all successes", "largest"

    def skew(self, mean: Floats) -> Floats:
        return 1 - 2 * mean

    def bins(self, outcome: Floats, weights: Floats, trials: Floats) -> pd.DataFrame:
        return count_bins(outcome, weights, trials.max())

    def possible(self, trials: Floats, distribution: Callable[[], Any]) -> Floats:
        return trials + 1


def _plain_answers(expression: Expression, table: Table) -> tuple[str, str] | None:
    """Failure and success, if the outcome is words."""
    column = expression.column(table, {})
    if column.kind == "number":
        return None
    levels = Levels.of(column, ones(len(table))).observed()
    if are_numbers(levels.labels) or levels.has_stray_words():
        return None
    fix = f", or write I({expression.text} == {levels.labels[-1]!r})"
    fix += '. To model every label, use family="categorical"' * (len(levels.labels) > 2)
    return plain_answers(expression.title, levels.labels, fix)
