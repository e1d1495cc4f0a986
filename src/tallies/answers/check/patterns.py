"""Patterns that a fit leaves in its residuals, along each predictor and among each factor's groups.

Every test is of sums of residuals, so it needs no simulated tables. Whatever a fit has
bent to match makes those sums smaller than chance would, so the tests err towards silence.
"""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from tallies.answers.breakdown import Breakdown, Labelled, Number
from tallies.answers.check.residuals import Residuals
from tallies.answers.check.statistics import Lead, Result, strongest
from tallies.answers.check.tail_areas import steadied
from tallies.arrays import Floats, Integers
from tallies.families import Predictor
from tallies.formula.expressions import quoted
from tallies.regression.record import Fitted

BY_PREDICTOR = "patterns by predictor"
DEGREE = 2  # a trend and a bend get tests of their own, which need half the data that bins do
ROUNDING = 1e-9  # a column with less than this share of its variance in a cell is constant there


class CellSums(NamedTuple):
    """For each cell: the sum of its residuals, and that sum's variance by the model and as seen."""

    residual: Floats
    variance: Floats
    squares: Floats


def patterns(fit: Fitted, residuals: Residuals, cells: Breakdown) -> Iterator[Result]:
    """A result for each variable of the model."""
    for name, number in cells.numbers.items():
        sums = _by_cell(number.bins, residuals.totals)
        scores = sums.residual / np.sqrt(np.maximum(sums.variance, np.finfo(float).tiny))
        worst = np.abs(scores).argmax()
        sentence = (
            f"The outcome follows {name} in a way that the model misses: it is "
            f"{'higher' if scores[worst] > 0 else 'lower'} than fitted where {name} is about "
            f"{number.spoken(int(worst))}. Let the model bend in {name}: "
            f"{_bend(fit, name)}."
        )
        yield from strongest(
            f"pattern in {name}", BY_PREDICTOR, _along(number, residuals, sentence)
        )
    for factor in cells.factors:
        term = f"(1 | {factor.name})" if factor.is_group else f"a term for {factor.name}"
        sentence = (
            f"The outcome differs by {factor.name} in a way that the model misses. Check that the "
            f"formula has {term}, and that no prior overrules the data."
        )
        leads = chain(_among(factor, residuals, sentence), _slopes(fit, factor, residuals))
        topic = "patterns by group" if factor.is_group else BY_PREDICTOR
        yield from strongest(f"pattern in {factor.name}", topic, leads)


def _bend(fit: Fitted, name: str) -> str:
    """The next step towards a freer curve that this model has not yet taken."""
    curve = f"s({quoted(name)})"
    if any(term.name == curve for term in fit.design.recipe.terms):
        return f"raise k, as in s({quoted(name)}, k=60), or look for a jump"
    return f"add {curve}"


def further_patterns(
    fit: Fitted, further: Predictor, residuals: Residuals, cells: Breakdown
) -> Iterator[Result]:
    """A result for each variable, from the residuals of a linear predictor beside the mean."""
    terms, subject = fit.design.recipe.model.predictors[further.name], further.governs
    present = {name for term in terms for each in term for name in each.expression.names}
    present |= {x for y in fit.design.recipe.terms if y.predictor == further.name for x in y.names}

    def sentence(name: str) -> str:
        remedy = "Give it a freer form in" if name in present else "Add it to"
        return (
            f"The {subject} changes with {name} in a way that the model misses, so some intervals "
            f"are too narrow and others too wide. {remedy} the {further.name} formula."
        )

    return _by_variable(subject, residuals, cells, sentence)


def zero_patterns(residuals: Residuals, cells: Breakdown) -> Iterator[Result]:
    """A result for each variable, where the zeros have no formula of their own."""

    def sentence(name: str) -> str:
        return (
            f"The chance of a zero changes with {name} in a way that the model misses, so its "
            f'effects may mislead. Give the zeros their own terms, with hurdle="~ {quoted(name)}".'
        )

    return _by_variable("chance of a zero", residuals, cells, sentence)


def _by_variable(
    subject: str, residuals: Residuals, cells: Breakdown, sentence: Callable[[str], str]
) -> Iterator[Result]:
    leads = {name: _along(each, residuals, sentence(name)) for name, each in cells.numbers.items()}
    for factor in cells.factors:
        if not factor.is_group:
            leads[factor.name] = _among(factor, residuals, sentence(factor.name))
    for name, each in leads.items():
        yield from strongest(f"{subject} by {name}", f"the {subject} by predictor", each)


def _along(number: Number, residuals: Residuals, sentence: str) -> Iterator[Lead]:
    """The residuals in bins of a number: their trend, their bend, and any other shape."""
    sums = _by_cell(number.bins, residuals.totals)
    position = (number.centres - number.centres.mean()) / np.ptp(number.centres)
    yield from _lead(sums, residuals, sentence, np.vander(position, 2))
    for shape in _polynomials(position, sums.variance):
        along = CellSums(*(np.array([shape, shape**2, shape**2]) * sums).sum(axis=1, keepdims=True))
        yield from _lead(along, residuals, sentence, np.empty((1, 0)))


def _polynomials(position: Floats, weights: Floats) -> Iterator[Floats]:
    """A line and a parabola, each uncorrelated with the lower powers under these weights."""
    powers, root = np.vander(position, DEGREE + 1, increasing=True), np.sqrt(weights)
    for degree in range(1, min(DEGREE, len(position) - 1) + 1):
        lower, power = powers[:, :degree], powers[:, degree]
        yield power - lower @ np.linalg.lstsq(lower * root[:, None], power * root)[0]


def _among(factor: Labelled, residuals: Residuals, sentence: str) -> Iterator[Lead]:
    """The residuals in each level or group."""
    return _lead(_by_cell(factor.codes, residuals.totals), residuals, sentence)


def _slopes(fit: Fitted, factor: Labelled, residuals: Residuals) -> Iterator[Lead]:
    """The residuals' slope in each column of the mean, within each level or group."""
    codes, (residual, variance, squares) = factor.codes, residuals.totals
    sizes = np.maximum(np.bincount(codes, variance), np.finfo(float).tiny)
    remedy = "a slope in its group term" if factor.is_group else "an interaction"
    names, matrix = fit.design.recipe.columns["mean"].names, fit.design.rows.matrix()
    for name, column in zip(names, matrix, strict=True):
        centred = column - (np.bincount(codes, variance * column) / sizes)[codes]
        square = centred**2
        sums = _by_cell(codes, (residual * centred, variance * square, squares * square))
        varies = sums.variance > ROUNDING * sizes
        sentence = (
            f"The effect of {name} differs by {factor.name} more than the model allows, so its "
            f"estimate may mislead. Let it vary with {factor.name}, by {remedy}."
        )
        yield from _lead(CellSums(*(each[varies] for each in sums)), residuals, sentence)


def _by_cell(codes: Integers, totals: Floats | tuple[Floats, ...]) -> CellSums:
    return CellSums(*(np.bincount(codes, each).astype(float) for each in totals))


def _lead(
    sums: CellSums, residuals: Residuals, sentence: str, aside: Floats | None = None
) -> Iterator[Lead]:
    """A chi-squared test that every cell's sum is zero.

    The shapes in `aside`, (cell, shape), are left to other tests; by default, a shift of all cells.
    Overdispersion is no pattern, so the variances are scaled up by as much of it as these cells
    leave unexplained, as in an F test.
    """
    informed = sums.variance > 0
    residual, variance, squares = (each[informed] for each in sums)
    cells = len(residual)
    shapes = np.ones((cells, 1)) if aside is None else aside[informed]
    if (freedom := cells - shapes.shape[1]) < 1:
        return
    scale, observations = residuals.dispersion, residuals.weights.sum()
    if observations > 2 * cells:
        scale = (scale * observations - (residual**2 / variance).sum()) / (observations - cells)
    sd = np.sqrt(steadied(max(scale, 1) * variance, squares))
    scores, shapes = residual / sd, shapes * (variance / sd)[:, None]
    left = scores - shapes @ np.linalg.lstsq(shapes, scores)[0]
    yield Lead(float(chdtrc(freedom, left @ left)), sentence)
