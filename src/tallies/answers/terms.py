"""What each curve, series, map or monotonic predictor adds to its linear predictor."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tallies.answers.intervals import band, thinned
from tallies.answers.observations import representatives
from tallies.answers.presentation import figure, measurement, spoken_time
from tallies.answers.words import Words
from tallies.arrays import Floats, Integers
from tallies.regression.record import Fitted
from tallies.terms.base import Term
from tallies.terms.matrices import TermDraws

POINTS, DRAWS = 400, 1000
MOST_SERIES = 7
MOST_RUNS = 4
CLEAR = 3.0  # sds; more than 2, since a run's ends are chosen where the curve is most extreme


class Line(NamedTuple):
    """One series of a term: its label, where it was evaluated, and (point, draw) there."""

    label: str
    points: NDArray[Any]
    draws: Floats


@dataclass(frozen=True, eq=False)
class Shape:
    """A term's lines, of which there are `count` in all, on the `scale` of its predictor."""

    term: Term
    lines: Sequence[Line]
    count: int
    scale: str
    multiplies: str | None

    def sentences(self, words: Words) -> Iterator[str]:
        """How it runs, with all else held the same."""
        subject = words.name(self.term.subject.title)
        if self.term.figure in ("noise", "ranks"):
            sd = np.vstack([line.draws for line in self.lines]).std(axis=0)
            yield (
                f"Apart from all else, the typical departure by {subject}, up or down, is "
                f"{self.change(sd)}."
            )
            return
        for line in self.lines:
            within = (
                f" where {words.name(by.title)} is {line.label}" if (by := self.term.by) else ""
            )
            runs = [self._run(line, *ends) for ends in pairwise(_turns(line.draws))]
            if self.term.figure == "steps":
                runs = [self._run(line, 0, len(line.points) - 1)] if runs else []
            course = ", then ".join(runs) or f"{self._verb('show')} no clear rise or fall"
            lead = "Apart from all else, along" if self.term.role == "time" else "Along"
            yield f"{lead} {subject}{within}, {self.multiplies or 'the ' + self.scale} {course}."
        if self.count > len(self.lines):
            yield f"Those are the first {len(self.lines)} of {self.count:,} in {self.term.text}."

    def change(self, draws: Floats) -> str:
        shown = np.exp(draws) if self.multiplies else draws
        median, lower, upper = (figure(each, 3) for each in band(shown))
        size = f"a factor of {median}" if self.multiplies else median
        return f"{size} (95% interval {lower} to {upper})"

    def _verb(self, verb: str) -> str:
        is_plural = (self.multiplies or self.scale).startswith(("the odds", "log odds"))
        return verb if is_plural else f"{verb}s"

    def _run(self, line: Line, start: int, stop: int) -> str:
        rise = line.draws[stop] - line.draws[start]
        sign = np.sign(np.median(rise))
        verb = self._verb("rise" if sign > 0 else "fall")
        first, last = (_spoken(line.points, at) for at in (start, stop))
        return f"{verb} by {self.change(sign * rise)} between {first} and {last}"


def shapes(fit: Fitted) -> Iterator[Shape]:
    """One for each call in the formulas, and each linear predictor that it enters."""
    parameters, terms = thinned(fit.parameters, DRAWS), fit.design.recipe.terms
    for at, term in enumerate(terms):
        key, *others = term.loadings
        if others:  # the reference level's copy, which is counted in each other level's
            continue
        copies = zip(terms, parameters.terms, strict=True)
        values = sum(x.loadings.get(key, 0) * y.values for x, y in copies if x.text == term.text)
        draws = parameters.terms[at]._replace(values=np.asarray(values, float))
        if (cells := term.cells()) is None:
            lines = list(_through_rows(fit, at, parameters.coefficients[key], draws))
            centre = np.mean([line.draws.mean(axis=0) for line in lines], axis=0)
            lines = [line._replace(draws=line.draws - centre) for line in lines]
        else:
            lines = [
                Line(label, points, draws.values[:, span].T)
                for label, (points, span) in zip(term.series[:MOST_SERIES], cells, strict=False)
            ]
        prefix = term.name.partition("(")[0].rpartition(":")[0]
        multiplies = None if prefix else fit.family.link.multiplies
        yield Shape(term, lines, len(term.series), _scale(fit, term, prefix), multiplies)


def trends(fit: Fitted, words: Words) -> Iterator[str]:
    """A sentence for each straight trend in years that interacts with nothing."""
    terms = fit.design.recipe.model.predictors["mean"]
    for (factor,) in (term for term in terms if len(term) == 1):
        alone = sum(factor in term for term in terms) == 1
        if alone and factor.name.startswith("years(") and factor.name in fit.draws:
            median, lower, upper = band(fit.draws[factor.name].ravel())
            subject = words.name(factor.expression.names[0])
            if what := fit.family.link.multiplies:
                sizes = [f"{np.expm1(each):+.1%}" for each in (median, lower, upper)]
            else:
                what, sizes = f"the {fit.family.scale}", [figure(x) for x in (median, lower, upper)]
            yield (
                f"The trend in {subject} changes {what} by {sizes[0]} a year (95% interval "
                f"{sizes[1]} to {sizes[2]})."
            )


def _scale(fit: Fitted, term: Term, prefix: str) -> str:
    if term.predictor == "mean":
        return f"{fit.family.scale} of {prefix}" if prefix else fit.family.scale
    words = prefix.replace("_", " ")
    return words if words.startswith("log ") else f"log odds of the {words}"


def _through_rows(fit: Fitted, at: int, coefficients: Floats, draws: TermDraws) -> Iterator[Line]:
    """On some of the fitted rows, with the term's own ordinary columns."""
    design, term = fit.design, fit.design.recipe.terms[at]
    table, (key,) = design.table.take(representatives(design)), term.loadings
    positions, series = term.positions(table), term.series_of(table, term.series)
    columns = design.recipe.columns[key]
    own = np.array([term.owns(name) for name in columns.names], bool)
    kept = coefficients @ np.linalg.solve(columns.to_user, own[:, None] * columns.to_user).T
    for number, label in enumerate(term.series[:MOST_SERIES]):
        members = np.flatnonzero(series == number)
        chosen = members[_spread_over(positions[members])]
        rows = design.rows[chosen]
        added = (kept @ rows.matrix(key) + rows.terms[at].times(draws)).T
        yield Line(label, positions[chosen], added)


def _spread_over(positions: NDArray[Any]) -> Integers:
    """Rows with distinct positions, in order: some evenly by rank, and some evenly by value."""
    distinct, first = np.unique(positions, return_index=True)
    along = (distinct - distinct[0]).astype(float)
    by_rank = np.linspace(0, len(first) - 1, POINTS // 2).astype(int)
    by_value = np.searchsorted(along, np.linspace(0, along[-1], POINTS // 2))
    return first[np.union1d(by_rank, by_value)]


def _turns(draws: Floats) -> list[int]:
    """The ends of a curve's clear rises and falls, after merging the least clear in turn."""
    points = np.unique(np.linspace(0, len(draws) - 1, POINTS).round().astype(int))
    falls = np.diff(draws[points].mean(axis=1)) < 0
    ends = points[np.r_[True, falls[1:] != falls[:-1], True]].tolist() if len(falls) else []
    while len(ends) > 1:
        rises = np.diff(draws[ends], axis=0)
        clarity = np.abs(rises.mean(axis=1)) / rises.std(axis=1).clip(1e-300)
        weakest = int(clarity.argmin())
        if clarity[weakest] > (CLEAR if len(ends) > 2 else 2) and len(rises) <= MOST_RUNS:
            return ends
        weakest = int(np.abs(rises.mean(axis=1)).argmin())
        outer = [at for at in (weakest, weakest + 1) if at in (0, len(rises))]
        ends = [x for at, x in enumerate(ends) if at not in (outer or (weakest, weakest + 1))]
    return []


def _spoken(points: NDArray[Any], at: int) -> str:
    """A turn is not known more finely than to a hundredth of the range."""
    point = points[at]
    if points.dtype.kind == "M":
        return spoken_time(points, at)
    if points.dtype.kind != "f":
        return str(point)
    return measurement(round(point, 2 - math.ceil(math.log10(np.ptp(points)))) + 0.0)
