"""From a table to the checked, merged rows that carry information."""

from collections import Counter

import numpy as np

from tallies.arrays import Booleans, Integers
from tallies.errors import listing
from tallies.families.supports.base import Support, whole_numbers
from tallies.formula.parsing import Formulas
from tallies.tables.merging import distinct_rows, worth_merging
from tallies.tables.sample import Sample, ones
from tallies.tables.table import Table
from tallies.text import plural

REASONS = {
    "weight": "a weight of 0",
    "trials": "0 trials",
    "exposure": "no exposure and a count of 0",
}


def take_sample(model: Formulas, support: Support, table: Table) -> tuple[Sample, Integers]:
    """Check and merge a table's rows.

    Returns:
        The sample, and each input row's position in it (-1 if it was left out).
    """
    missing = Counter(
        {name: int(c.missing.sum()) for name, c in table.columns.items() if c.missing is not None}
    )
    omitted: Counter[str] = Counter()
    position: Integers = np.arange(len(table))
    weights = ones(len(table)) if table.weights is None else table.weights

    def leave_out(rows: Booleans, reason: str) -> None:
        nonlocal table, weights, position
        if rows.any():
            renumbered = np.append(np.where(rows, -1, np.cumsum(~rows) - 1), -1)
            omitted[reason] = int(np.append(rows, False)[position].sum())
            position = renumbered[position]
            table, weights = table.take(np.flatnonzero(~rows)), weights[~rows]

    support.check_blanks(model, table)
    leave_out(table.incomplete(), "missing")
    if model.weights and table.weights is None:
        weights = whole_numbers(model.weights, table, "weights count repeated rows, so they")
        leave_out(weights == 0, "weight")
    table = Table.read(table, support.columns(model, weights=False))

    keys = [column.values for column in table.columns.values()]
    if worth_merging(keys, len(table)):
        number, first = distinct_rows(keys, len(table))
        table, weights = table.take(first), np.bincount(number, weights, len(first)).astype(float)
        position = np.append(number, -1)[position]

    if model.trials and not (trials := support.trials(model, table)).all():
        if support.observed:
            support.values(model, table, trials)  # successes in 0 trials are an error
        leave_out(trials == 0, "trials")
    if model.offsets:
        leave_out(support.unexposed(model, table), "exposure")
    return Sample(table, weights, omitted, missing), position


def describe_omitted(omitted: Counter[str], missing: Counter[str]) -> list[str]:
    """Sentences on the rows that were left out."""
    reasons = {"missing": f"a missing value in {listing(missing)}", **REASONS}
    return [
        f"Left out {plural(count, 'row')} with {reasons[reason]}."
        for reason, count in omitted.items()
    ]
