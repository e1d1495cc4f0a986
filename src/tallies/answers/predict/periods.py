"""A model's time, and the periods of the calendar within which predictions can be added up."""

import numpy as np
import pandas as pd

from tallies.answers.presentation import in_a_row
from tallies.design import Table
from tallies.regression.record import Fitted
from tallies.tables.column import Column
from tallies.tables.times import times_of

PERIODS = {"year": "Y", "quarter": "Q", "month": "M", "week": "W", "day": "D"}
FULL = 20 / 23  # February's working days, over those of the longest month
LONG_GAP = 0.9  # the quantile of the gaps between times that takes in weekends and nights


def time_of(fit: Fitted) -> str | None:
    """The column that holds the model's time, if one does."""
    variables = fit.design.recipe.variables
    return next((name for name, each in variables.items() if each.kind == "time"), None)


def cut_short(period: str, table: Table, time: str) -> list[str]:
    """A note if the first or the last period has room for more times, and fewer than the rest."""
    table = table.complete()
    codes, labels = period_column(period, table, time).coded
    times = pd.Series(times_of(table, time).local)
    counts = times.groupby(codes).nunique().to_numpy()
    full = counts[1:-1].min() if len(counts) > 2 else FULL * counts.max()
    times = times.drop_duplicates().sort_values()
    gap, unit = times.diff().quantile(LONG_GAP, "higher"), PERIODS[period]
    ends = (0, times.iloc[0], -gap), (len(counts) - 1, times.iloc[-1], gap)
    short = {
        labels[at]: None
        for at, end, step in ends
        if counts[at] < full and pd.Period(end + step, unit) == pd.Period(end, unit)
    }
    return [f"The rows cover only a part of {in_a_row([*short])}."] if short else []


def period_column(period: str, table: Table, time: str) -> Column:
    """Each row's period by its own clock, such as 2024, 2024Q1 or 2024-03."""
    known = np.flatnonzero(~table.incomplete())
    local = pd.Series(times_of(table.take(known), time).local, known).reindex(range(len(table)))
    if period == "year":
        return Column.of_numbers(local.dt.year.to_numpy())
    codes, periods = local.dt.to_period(PERIODS[period]).factorize()
    return Column.of_labels(codes, periods.tolist(), "date")
