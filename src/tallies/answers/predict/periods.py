"""A model's time, and the periods of the calendar within which predictions can be added up."""

import numpy as np
import pandas as pd

from tallies.design import Table
from tallies.regression.record import Fitted
from tallies.tables.column import Column
from tallies.tables.times import times_of

PERIODS = {"year": "Y", "quarter": "Q", "month": "M", "week": "W", "day": "D"}


def time_of(fit: Fitted) -> str | None:
    """The column that holds the model's time, if one does."""
    variables = fit.design.recipe.variables
    return next((name for name, each in variables.items() if each.kind == "time"), None)


def period_column(period: str, table: Table, time: str) -> Column:
    """Each row's period by its own clock, such as 2024, 2024Q1 or 2024-03."""
    known = np.flatnonzero(~table.incomplete())
    local = pd.Series(times_of(table.take(known), time).local, known).reindex(range(len(table)))
    if period == "year":
        return Column.of_numbers(local.dt.year.to_numpy())
    codes, periods = local.dt.to_period(PERIODS[period]).factorize()
    return Column.of_labels(codes, periods.tolist(), "date")
