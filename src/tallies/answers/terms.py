"""What each curve, series, map or monotonic predictor adds to its linear predictor."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tallies.answers.observations import representatives
from tallies.answers.one_at_a_time import band, thinned
from tallies.answers.presentation import figure, measurement
from tallies.answers.words import Words
from tallies.arrays import Floats, Integers
from tallies.regression.parameters import Parameters, linear_predictors
from tallies.regression.record import Fitted
from tallies.terms.base import Term

POINTS, DRAWS = 400, 1000
MOST_SERIES, MOST_TOLD = 7, 4
MOST_RUNS = 4
CLEAR = 3.0  # sds; more than 2, since a run's ends are chosen where the curve is most extreme
# What a difference in the linear predictor is the log of, by the link's name.
MULTIPLIED = {"log": "the expected value", "logit": "the odds"}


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

    def subject(self, words: Words) -> str:
        return words.name(self.term.subject.title)

    def sentences(self, words: Words) -> Iterator[str]:
        """How it runs, with all else held the same."""
        subject = self.subject(words)
        if self.term.figure in ("noise", "ranks"):
            sd = np.vstack([line.draws for line in self.lines]).std(axis=0)
            yield (
                f"Apart from all else, the typical departure by {subject}, up or down, is "
                f"{self.change(sd)}."
            )
            return
        for line in self.lines[:MOST_TOLD]:
            within = (
                f" where {words.name(by.title)} is {line.label}" if (by := self.term.by) else ""
            )
            runs = [self._run(line, *ends) for ends in pairwise(_turns(line.draws))]
            if self.term.figure == "steps":
                runs = [self._run(line, 0, len(line.points) - 1)] if runs else []
            course = ", then ".join(runs) or f"{self._verb('show')} no clear rise or fall"
            yield f"Along {subject}{within}, {self.multiplies or 'the ' + self.scale} {course}."

    def change(self, draws: Floats) -> str:
        median, lower, upper = (figure(each, 3) for each in band(self._on_scale(draws)))
        size = f"a factor of {median}" if self.multiplies else median
        return f"{size} (95% interval {lower} to {upper})"

    def _on_scale(self, draws: Floats) -> Floats:
        return np.exp(draws) if self.multiplies else draws

    def _verb(self, verb: str) -> str:
        return verb if (self.multiplies or self.scale).endswith("odds") else f"{verb}s"

    def _run(self, line: Line, start: int, stop: int) -> str:
        rise = line.draws[stop] - line.draws[start]
        sign = np.sign(np.median(rise))
        verb = self._verb("rise" if sign > 0 else "fall")
        first, last = map(_spoken, line.points[[start, stop]])
        return f"{verb} by {self.change(sign * rise)} between {first} and {last}"


def shapes(fit: Fitted) -> Iterator[Shape]:
    parameters = thinned(fit.parameters, DRAWS)
    for at, term in enumerate(fit.design.recipe.terms):
        if (cells := term.cells()) is None:
            lines = list(_through_rows(fit, parameters, at))
        else:
            values = parameters.terms[at].values
            lines = [
                Line(label, points, values[:, span].T.astype(float))
                for label, (points, span) in zip(term.series[:MOST_SERIES], cells, strict=False)
            ]
        of_mean = dict(term.loadings) == {"mean": 1}
        scale = fit.family.scale if of_mean else _scale_of(fit, term)
        multiplies = MULTIPLIED.get(fit.family.link.name) if of_mean else None
        yield Shape(term, lines, len(term.series), scale, multiplies)


def trends(fit: Fitted, words: Words) -> Iterator[str]:
    """A sentence for each straight trend in years that interacts with nothing."""
    terms = fit.design.recipe.model.predictors["mean"]
    for (factor,) in (term for term in terms if len(term) == 1):
        alone = sum(factor in term for term in terms) == 1
        if alone and factor.name.startswith("years(") and factor.name in fit.draws:
            median, lower, upper = band(fit.draws[factor.name].ravel())
            subject = words.name(factor.expression.names[0])
            if what := MULTIPLIED.get(fit.family.link.name):
                sizes = [f"{np.expm1(each):+.1%}" for each in (median, lower, upper)]
            else:
                what, sizes = f"the {fit.family.scale}", [figure(x) for x in (median, lower, upper)]
            yield (
                f"The trend in {subject} changes {what} by {sizes[0]} a year (95% interval "
                f"{sizes[1]} to {sizes[2]})."
            )


def _scale_of(fit: Fitted, term: Term) -> str:
    prefix = term.name.partition("(")[0].rpartition(":")[0].replace("_", " ")
    is_logged = prefix.startswith("log ")
    return prefix if is_logged else f"linear predictor of {prefix or term.predictor}"


def _through_rows(fit: Fitted, parameters: Parameters, at: int) -> Iterator[Line]:
    """On some of the fitted rows, with the term's own ordinary columns, and centred on zero."""
    design, term = fit.design, fit.design.recipe.terms[at]
    table = design.table.take(representatives(design))
    positions, series = term.positions(table), term.series_of(table, term.series)
    # A copy of a term that enters several predictors is shown by itself.
    key, weight = next(iter(term.loadings.items()))
    columns = design.recipe.columns[key]
    own = np.array([term.owns(name) and weight == 1 for name in columns.names], bool)
    keep = np.linalg.solve(columns.to_user, own[:, None] * columns.to_user)
    alone = Parameters(
        {"mean": parameters.coefficients[key] @ keep.T}, terms=(parameters.terms[at],)
    )
    for number, label in enumerate(term.series[:MOST_SERIES]):
        members = np.flatnonzero(series == number)
        chosen = members[_spread_over(positions[members])]
        rows = design.rows[chosen]
        placed = replace(rows.terms[at], loadings={"mean": 1})
        rows = replace(rows, offset=None, matrices={"mean": rows.matrices[key]}, terms=(placed,))
        draws = linear_predictors(alone, replace(rows, groups=())).mean.T
        yield Line(label, positions[chosen], draws - draws.mean(axis=0))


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


def _spoken(point: Any) -> str:
    if isinstance(point, np.datetime64):
        return str(np.datetime_as_string(point.astype("datetime64[m]"), "auto")).replace("T", " ")
    return str(point) if isinstance(point, str | np.integer) else measurement(point)
