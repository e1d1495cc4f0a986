"""Shares of a whole that was measured and not counted, such as the cover of a plot."""

from itertools import pairwise
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from tallies.arrays import Floats
from tallies.errors import InputError
from tallies.families.supports.base import BINS, Support, refuse_words
from tallies.formula.expressions import Expression
from tallies.formula.parsing import Formulas
from tallies.tables.sample import Gather, Sample
from tallies.tables.table import Table

ROUNDING = 1e-12  # what a sum or a difference of shares may miss 0 or 1 by


class ShareSupport(Support):
    """From 0 to 1, either end included."""

    name = "shares"
    quantity = "mean share of {}"
    for_zeros = (
        'For shares of exactly 0 or 1, use family="ordered_beta", with hurdle if the zeros have a '
        "cause of their own."
    )
    resolution = 1e-15
    has_ends: ClassVar[bool] = True

    def values(self, model: Formulas, table: Table, trials: Floats) -> Floats:
        outcome = model.outcome
        shares = outcome.numbers(table, {})
        in_percent = shares.size and 0 <= shares.min() <= shares.max() <= 100
        rule = (
            "a share lies from 0 to 1."
            + f" For a percentage, write I({outcome.text} / 100)." * bool(in_percent)
            + f' For successes in n trials, use family="binomial" and {outcome.text} | trials(n)'
        )
        outcome.refuse(table, (shares < -ROUNDING) | (shares > 1 + ROUNDING), shares, rule)
        shares = shares.clip(0, 1) + 0.0
        rule = (
            'the beta family takes shares strictly between 0 and 1. Use family="ordered_beta", '
            "which takes 0 and 1 too"
        )
        outcome.refuse(table, ((shares == 0) | (shares == 1)) & (not self.has_ends), shares, rule)
        return shares

    def learn(self, outcome: Expression, gather: Gather) -> tuple[Self, list[str]]:
        """Shares that never differ would have an infinite concentration."""

        def extremes(sample: Sample) -> list[float]:
            refuse_words(outcome, sample.table)
            shares = outcome.numbers(sample.table, {})
            between = shares[(shares != 0) & (shares != 1)]
            return [between.min(), between.max()] if len(between) else []

        found = {each for part in gather(extremes) for each in part} if self.observed else None
        if found is not None and len(found) < 2 and all(0 < each < 1 for each in found):
            if not found:
                raise InputError(f'{outcome.title!r} is always 0 or 1. Use family="binomial".')
            raise InputError(
                f"{found.pop():g} is the only share between 0 and 1 in {outcome.title!r}, so "
                'their spread cannot be learned. For a few fixed values, use family="ordinal".'
            )
        return self, []

    def statistics(self, trials: Floats) -> tuple[str, ...]:
        return "variance ratio", "mean"

    def bins(self, outcome: Floats, weights: Floats, trials: Floats) -> pd.DataFrame:
        """Bins of a round width over the shares between, and one for each end that may occur."""
        between = outcome[(outcome > 0) & (outcome < 1)]
        low, high = (between.min(), between.max()) if len(np.unique(between)) > 1 else (0, 1)
        least = (high - low) / (BINS // 2)
        widths = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(least))
        width = widths[widths >= least][0]
        inner = width * np.arange(np.floor(low / width) + 1, np.ceil(high / width))
        edges = np.unique(np.r_[0, inner.round(1 - int(np.floor(np.log10(width)))), 1])
        labels = [f"{start:.12g}–{stop:.12g}" for start, stop in pairwise(edges)]
        starts, stops = edges[:-1], edges[1:]
        if self.has_ends:
            starts, stops = np.r_[0, np.nextafter(0, 1), starts[1:], 1], np.r_[0, stops, 1]
            labels = ["0", *labels, "1"]
        return pd.DataFrame({"start": starts, "stop": stops}, pd.Index(labels, name="share"))


class InnerShareSupport(ShareSupport):
    """Strictly between 0 and 1."""

    has_ends = False
