"""Whether rows that follow each other, in the table or in time, miss the fit in the same way."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from tallies.answers.breakdown import BINS, Breakdown
from tallies.answers.check.residuals import Residuals
from tallies.answers.check.statistics import Lead, Result, strongest
from tallies.answers.check.tail_areas import steadied
from tallies.answers.observations import used, used_weights
from tallies.arrays import Floats, Integers
from tallies.design import Design
from tallies.formula.expressions import quoted

# How much the row just before counts, and those before it. Beside the first alone, this needs half
# the data to find a slow drift under noise, and little more to find a quick one.
LAGS = (1, 0.6, 0.36, 0.22)
# A series falls about as often as it rises. One with this share of its moves in one direction was
# sorted, perhaps within parts or with some rows out of place.
SORTED = 0.8
TOPIC = "likeness of neighbours"
UNLESS_SORTED = " If the rows are only listed by their outcome, shuffle them."
ALIKE = (
    "{} are alike: their residuals have a correlation of {:.2f}. The model {}, so its intervals "
    "are too narrow, above all for totals. Add what they share, such as a season or a curve, or {}."
)


class Subject(NamedTuple):
    """The rows that a finding speaks of, what the model does with them, and what would mend it."""

    rows: str
    fault: str
    remedy: str


def _subject(design: Design, time: str | None, series: str, is_whole: bool = True) -> Subject:
    same, by = (f" with the same {series}", f", by={quoted(series)}") if series else ("", "")
    rows = f"Rows{same} that are neighbours in {time}" if time else f"Neighbouring rows{same}"
    for own in design.recipe.terms:
        is_along = own.role == "time" and time in (None, *own.subject.names)
        is_apart = not series or (own.by and series in own.by.names)
        if own.is_noise and own.predictor == "mean" and is_along and is_apart:
            wider = f"give the sd of {own.name} a wider prior"
            return Subject(rows, "lets its noise last, but not that closely", wider)
    if time is None:
        term = f"ar1(t{by}), where t is their time or their order"
    else:
        counted = f"ar1(t{by}), where t counts {time} in whole steps"
        term = f"ar1({quoted(time)}{by})" if is_whole else counted
    return Subject(rows, "takes them as independent", f"let the noise last with {term}")


def neighbours(
    design: Design, residuals: Residuals, cells: Breakdown, in_order: bool
) -> Iterator[Result]:
    """A result for the table's order if `in_order`, and one for each number's, as if it were time.

    The rows are taken as one series, and then as a series for each level or group of a factor.
    """
    series: dict[str, Integers] = {"": np.zeros(len(design.rows), np.intp)}
    series |= {each.name: each.codes for each in cells.factors}
    if in_order:
        merged = design.position[used(design)]
        leads = [
            _in_the_table(residuals, merged, codes, _subject(design, None, within))
            for within, codes in series.items()
        ]
        yield from strongest("neighbouring rows", TOPIC, chain(*leads))
    for name, number in cells.numbers.items():
        leads = [
            _in_time(
                residuals, number.ranks, codes, _subject(design, name, within, number.is_whole)
            )
            for within, codes in series.items()
            if not within or number.repeats
        ]
        yield from strongest(f"neighbours in {name}", TOPIC, chain(*leads))


def why_order_is_untested(design: Design, cells: Breakdown) -> str | None:
    """Neighbours are alike for no fault of the model in a table that was sorted or tallied."""
    if design.table.weights is not None or design.table.is_sample:
        return "the fit did not keep it"
    if (used_weights(design) != 1).any():
        return "they have weights"
    rows, merged = design.rows, design.position[used(design)]
    keys = [each.codes for each in cells.factors]
    keys += [each.ranks for each in cells.numbers.values() if each.ranks.max() < BINS]
    same = np.ones(len(merged) - 1, bool)
    for key in keys:
        same &= np.diff(key[merged]) == 0
    exposure = rows.trials * (1 if rows.offset is None else np.exp(rows.offset))
    outcomes = np.atleast_2d(rows.outcome.T)
    if design.recipe.levels and rows.outcome.ndim == 1:  # labels may be sorted in another order
        outcomes = np.vstack([outcomes, _by_first_appearance(rows.outcome, merged)])
    for values in (*outcomes, *outcomes / exposure):
        steps = np.diff(values[merged])
        if _one_way(steps) or (2 * same.sum() >= len(same) and _one_way(steps[same])):
            return "they are sorted by the outcome"
    return None


def _by_first_appearance(codes: Floats, order: Integers) -> Integers:
    distinct, first = np.unique(codes[order], return_index=True)
    return np.append(first, 0)[np.searchsorted(distinct, codes)]


def _one_way(steps: Floats) -> bool:
    steps = steps.round(12)
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(max(rises, falls) >= SORTED * (rises + falls))


def _in_the_table(
    residuals: Residuals, merged: Integers, series: Integers, subject: Subject
) -> Iterator[Lead]:
    """Each row beside the next one of its series."""
    merged = merged[np.argsort(series[merged], kind="stable")]
    values = residuals.values.take(merged, axis=1)
    for lead in _likeness(values, residuals.variance[merged], series[merged], subject):
        yield lead._replace(sentence=lead.sentence + UNLESS_SORTED)


def _in_time(
    residuals: Residuals, times: Integers, series: Integers, subject: Subject
) -> Iterator[Lead]:
    """All the rows of one time and series together, beside those of the series' next time."""
    key = series.astype(np.int64) * (times.max() + 1) + times
    order = np.argsort(key)
    starts = np.flatnonzero(np.diff(key[order], prepend=-1))
    values, variance = (
        np.add.reduceat((each * residuals.weights).take(order, axis=-1), starts, axis=-1)
        for each in (residuals.values, residuals.variance)
    )
    yield from _likeness(values, variance, series[order[starts]], subject)


def _likeness(
    values: Floats, variance: Floats, series: Integers, subject: Subject
) -> Iterator[Lead]:
    """A one-sided test of the products of each residual and those before it in its series.

    Products are taken draw by draw, since what a fit absorbs makes its mean residuals correlated.
    The average variance beside each one's own keeps rows that expect next to nothing from
    drowning the others in noise.
    """
    follows = series[1:] == series[:-1]
    if not (variance[1:] * variance[:-1]) @ follows:
        return
    divisor = variance + variance.mean()
    values, variance = values / np.sqrt(divisor), variance / divisor
    before, variance_before = np.zeros_like(values), np.zeros_like(variance)
    for lag, weight in enumerate(LAGS, 1):
        weights = weight * (series[lag:] == series[:-lag])
        before[:, lag:] += weights * values[:, :-lag]
        variance_before[lag:] += weights**2 * variance[:-lag]
    products, squares = values * before, np.square(values).mean(axis=0)
    expected = max(squares.sum() / variance.sum(), 1) ** 2 * (variance @ variance_before)
    seen = np.square(products).sum() / len(values)
    score = products.sum() / len(values) / np.sqrt(steadied(expected, seen))
    adjacent = (values[:, 1:] * values[:, :-1]).mean(axis=0) @ follows
    correlation = adjacent / (np.sqrt((squares[1:] @ follows) * (squares[:-1] @ follows)) or 1)
    yield Lead(float(ndtr(-score)), ALIKE.format(subject.rows, correlation, *subject[1:]))
