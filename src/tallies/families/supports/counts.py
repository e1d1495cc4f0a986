"""Counts of events, from 0 up."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from tallies.arrays import Floats
from tallies.families.supports.base import BINS, Support, whole_numbers
from tallies.formula.parsing import Model
from tallies.tables.table import Table


class CountSupport(Support):
    name = "counts"
    quantity = "expected number of {}"
    bounded = False
    has_exposure = True
    resolution = 1

    def values(self, model: Model, table: Table, trials: Floats) -> Floats:
        return whole_numbers(model.outcome, table, "counts")

    def statistics(self, trials: Floats) -> tuple[str, ...]:
        return "variance ratio", "mean", "zeros", "largest"

    def skew(self, mean: Floats) -> float:
        return 1

    def bins(self, outcome: Floats, weights: Floats, trials: Floats) -> pd.DataFrame:
        return count_bins(outcome, weights, np.inf)

    def possible(self, trials: Floats, distribution: Callable[[], Any]) -> Floats:
        counts = distribution()
        mean, variance = counts.mean(), counts.var()
        # A normal body, and then a tail that shrinks by e at least every variance / mean.
        reach = (mean + 8 * np.sqrt(variance) + 20 * variance / mean).max(axis=0)
        return 2 ** np.ceil(np.log2(reach))  # few distinct widths make large batches


def count_bins(counts: Floats, weights: Floats, last: float) -> pd.DataFrame:
    """One for zero, then bins of a round width up to nearly the top. The last ends at `last`."""
    top = counts.max()
    if top > BINS:
        top = max(np.quantile(counts, 0.99, weights=weights, method="inverted_cdf"), BINS)
    least = max(top / BINS, 1)
    round_widths = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(least))
    width = round_widths[round_widths >= least][0]
    starts = np.r_[0, np.arange(1, max(top, 1) + 1, width)]
    stops = np.r_[starts[1:] - 1, last]
    labels = [
        f"{start:.0f}" + ("" if start == stop else "+" if stop == last else f"–{stop:.0f}")
        for start, stop in zip(starts, stops, strict=True)
    ]
    return pd.DataFrame({"start": starts, "stop": stops}, pd.Index(labels, name="count"))
