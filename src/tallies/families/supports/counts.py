"""Counts of events, from 0 up. They may be known only as bands, or recorded only within bounds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from tallies.arrays import Floats, without_rounding_error
from tallies.errors import FormulaError, InputError
from tallies.families.supports.bands import (
    EXAMPLES,
    band_bins,
    ends_of,
    labelled_bins,
    read_band,
    refuse_overlap,
)
from tallies.families.supports.base import BINS, NO_LEVELS, Support, refuse_words, whole_numbers
from tallies.formula.expressions import BareColumn, Constant, Expression
from tallies.formula.parsing import Formulas
from tallies.tables.sample import Gather, Sample
from tallies.tables.table import Table
from tallies.text import in_full

FOR_SHARES = '. For shares that were measured and not counted, use family="beta" or "ordered_beta"'
INFINITE = ("inf", "+inf", "infinity", "∞")


@dataclass(frozen=True)
class CountSupport(Support):
    """A band is coded as its lowest count, with its highest in the extra array `upto`.

    Any `levels` are the bands that a column of labels holds.

    Attributes:
        has_upto: Whether the formula names each band's highest count.
        is_truncated: Whether it has bounds, which are the conditions `lowest` and `highest`.
        has_no_zeros: Whether they rule out a zero in every row.
    """

    name = "counts"
    quantity = "expected number of {}"
    bounded = False
    has_exposure = has_ranges = True
    resolution = 1

    has_upto: bool = False
    is_truncated: bool = False
    has_no_zeros: bool = False

    @property
    def is_banded(self) -> bool:
        return self.observed and (self.has_upto or bool(self.levels))

    @property
    def is_yes_or_no(self) -> bool:
        """Whether the bands say only if a count reached some number."""
        bands = sorted(map(ends_of, self.levels or ()))
        if not bands or bands[-1][1] < np.inf:
            return False
        return bands[-1][0] == 1 or bands[0] == (0, bands[-1][0] - 1)

    def declare(self, model: Formulas, levels: Any, observed: bool = True) -> Self:
        low, high = (
            each.value if isinstance(each, Constant) else default
            for each, default in ((model.lowest, 0), (model.highest, np.inf))
        )
        if low >= high or low % 1 or (high < np.inf and high % 1):
            raise FormulaError("trunc() takes whole numbers, with lb below ub. Both are inclusive.")
        return replace(
            super().declare(model, levels, observed),
            has_upto=bool(model.upto),
            is_truncated=bool(model.lowest or model.highest),
            has_no_zeros=low > 0,
        )

    def checked_levels(self, levels: Any) -> tuple[str, ...]:
        if not isinstance(levels, list | tuple) or not all(read_band(str(x)) for x in levels):
            raise InputError(NO_LEVELS)
        return tuple(levels)

    def learn(self, outcome: Expression, gather: Gather) -> tuple[Self, list[str]]:
        def held(sample: Sample) -> list[str]:
            column = outcome.column(sample.table, {})
            return [] if column.kind == "number" else column.seen()

        if not self.observed or self.has_upto or not isinstance(outcome, BareColumn):
            return self, []
        labels = {label for part in gather(held) for label in part}
        if not (bands := sorted(sorted(filter(read_band, labels)), key=ends_of)):
            return replace(self, levels=None), []
        refuse_overlap(outcome.title, labels)
        low, high = ends_of(bands[-1])
        meaning = f"{low:.0f} or more" if high == np.inf else f"{low:.0f} to {high:.0f}"
        note = f"{outcome.title!r} was read as bands of counts: {bands[-1]!r} is {meaning}."
        if high == np.inf:
            note += " How much more is the family's guess, which enters means and effects."
        return replace(self, levels=tuple(bands)), [note]

    def check_blanks(self, model: Formulas, table: Table) -> None:
        """Leaving out the rows of an open top band would leave out the largest counts."""
        if model.upto and self.observed:
            lacks_low, lacks_high = (
                Table.read(table, each.names).incomplete() for each in (model.outcome, model.upto)
            )
            title = model.upto.title
            table.refuse(
                lacks_high & ~lacks_low,
                lambda row: f"{title!r} is missing",
                "a band needs both ends. Write inf where it has no upper limit (--fill "
                f"{title}=inf, or fillna), and repeat the count where it is exact",
            )

    def values(self, model: Formulas, table: Table, trials: Floats) -> Floats:
        return self._recorded(model, table)[0]

    def extras(self, model: Formulas, table: Table) -> Mapping[str, Floats]:
        return {"upto": self._recorded(model, table)[1]} if self.is_banded else {}

    def conditions(self, model: Formulas, table: Table) -> Mapping[str, Floats]:
        """A bound between whole numbers, as a column's mean may be, holds those within it."""
        if not self.is_truncated:
            return {}
        lowest, highest = (
            without_rounding_error(each.numbers(table, {})) if each else np.full(len(table), other)
            for each, other in ((model.lowest, 0.0), (model.highest, np.inf))
        )
        lowest, highest = np.ceil(lowest.clip(0)), np.floor(highest)
        table.refuse(
            lowest > highest,
            lambda row: f"trunc() runs from {in_full(lowest[row])} to {in_full(highest[row])}",
            "it must hold a count",
        )
        return {"lowest": lowest, "highest": highest}

    def _recorded(self, model: Formulas, table: Table) -> tuple[Floats, Floats]:
        """The lowest and highest count that each row may have."""
        low, high = _ends(model, table)
        if not self.is_truncated:
            return low, high
        lowest, highest = self.conditions(model, table).values()
        outside = (high < lowest) | (low > highest)
        fix = "Correct the count or the bounds"
        if (high[outside] == 0).any():
            fix = 'To model the zeros too, leave out trunc() and give hurdle="~ 1"'
        rule = f"trunc() says that no such count could be recorded. {fix}"
        model.outcome.refuse(table, outside, low, rule)
        return np.maximum(low, lowest), np.minimum(high, highest)

    def statistics(self, trials: Floats) -> tuple[str, ...]:
        if self.is_banded:
            return ("bands",)
        return "variance ratio", "mean", *["zeros"] * (not self.has_no_zeros), "largest"

    def skew(self, mean: Floats) -> float:
        return 1

    def bins(self, outcome: Floats, weights: Floats, trials: Floats) -> pd.DataFrame:
        return count_bins(outcome, weights, np.inf)

    def visible_bins(
        self, outcome: Floats, weights: Floats, trials: Floats, extras: Mapping[str, Floats]
    ) -> pd.DataFrame:
        if self.is_banded:
            return band_bins(outcome, extras["upto"], BINS)
        return self.bins(outcome, weights, trials)

    def possible(self, trials: Floats, distribution: Callable[[], Any]) -> Floats:
        counts = distribution()
        mean, variance = counts.mean(), counts.var()
        # A normal body, and then a tail that shrinks by e at least every variance / mean.
        reach = (mean + 8 * np.sqrt(variance) + 20 * variance / mean).max(axis=0)
        return 2 ** np.ceil(np.log2(reach))  # few distinct widths make large batches


def count_bins(counts: Floats, weights: Floats, last: float) -> pd.DataFrame:
    """One for zero, then bins of a round width up to nearly the top. The last ends at `last`."""
    top = float(counts.max())
    if top > BINS:
        top = max(np.quantile(counts, 0.99, weights=weights, method="inverted_cdf"), BINS)
    least = max(top / BINS, 1)
    round_widths = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(least))
    width = round_widths[round_widths >= least][0]
    starts = np.r_[0, np.arange(1, max(top, 1) + 1, width)]
    return labelled_bins(starts, np.r_[starts[1:] - 1, last])


def _ends(model: Formulas, table: Table) -> tuple[Floats, Floats]:
    outcome, upto = model.outcome, model.upto
    if isinstance(outcome, BareColumn) and not upto:
        column = table.columns[outcome.name]
        if any(map(read_band, column.labels)):
            low, high = np.array([ends_of(label) for label in column.labels]).T[:, column.values]
            rule = (
                f"it must be {EXAMPLES}. If a spreadsheet turned a band into a date, format that "
                "column as text and enter it again"
            )
            outcome.refuse(table, ~(low >= 0) | (low != np.floor(low)), low, rule)
            return low, high
    refuse_words(outcome, table)
    low = whole_numbers(outcome, table, "counts", for_shares=FOR_SHARES)
    if not upto:
        return low, low
    high = without_rounding_error(_highest(upto, table))
    table.refuse(
        ~(high >= low) | (high != np.floor(high)),
        lambda row: f"{upto.describe(table, row, high[row])} and the count is {in_full(low[row])}",
        "upto() gives a band's highest count: a whole number that is at least its lowest, or inf",
    )
    return low, high


def _highest(upto: Expression, table: Table) -> Floats:
    """A file's column is text if some of its cells say inf."""
    column = table.columns[upto.name] if isinstance(upto, BareColumn) else None
    if column is None or column.kind == "number":
        return upto.evaluate(table, {}).astype(float, copy=False)
    spelt = [np.inf if each.casefold() in INFINITE else ends_of(each)[1] for each in column.labels]
    return np.array(spelt)[column.values]
