"""Choosing each top-level parameter's prior: as given, or else the default.

Defaults are Student's t, whose tails give way wherever the data are clear.
"""

from collections.abc import Iterator

import numpy as np

from tallies.arrays import Booleans, Floats
from tallies.distributions import StudentT
from tallies.families import Family, Totals
from tallies.families.predictors import DF
from tallies.regression.layout import Layout
from tallies.regression.names import Name
from tallies.regression.priors.given import GivenPriors, positive_template
from tallies.regression.priors.joint import Statement, TopPrior

CUTPOINT_SCALE = 2.5
PRIOR_RATINGS = 5  # the most that the cutpoints' prior weighs, however many levels there are
AT_MEANS = " at the predictors' means"
STANDARD, ZERO = StudentT(DF, 0, 1), np.zeros(1)

Choice = tuple[Statement, str]


def choose_prior(
    family: Family, layout: Layout, given: GivenPriors, totals: Totals, constant: Floats | None
) -> tuple[TopPrior, dict[str, str]]:
    """The prior, and a text for each parameter.

    `constant` holds the coefficients of the mean that together act as an intercept, if any do.
    """
    centres = np.zeros(layout.own.shape[1])
    if constant is not None:
        centres[layout.spans["mean"]] = family.pooled(totals) * constant
    found = [given.find(name.text, name.kind) for name in layout.names]
    is_default = np.array([each is None for each in found], bool)
    statements, texts, weight = [], dict[int, str](), None
    for members, (statement, text) in _of_levels(layout, is_default):
        statements.append(statement)
        texts |= dict.fromkeys(members, text)
    cutpoints = np.flatnonzero(layout.of("cutpoints"))
    if not layout.is_ordered:
        centres[layout.spans["cutpoints"]] = family.pooled(totals)
    elif len(cutpoints) and is_default[cutpoints].all():
        weight = min(1, PRIOR_RATINGS / len(totals.levels))
        texts |= dict.fromkeys(cutpoints, f"Dirichlet({weight:.3g}) on the levels' overall shares")
    for index, name in enumerate(layout.names):
        if index in texts:
            continue
        own = layout.own[[index]]
        if is_default[index]:
            statement, texts[index] = _default(name, own, (own @ centres)[0], layout, totals)
        else:
            statement = Statement(found[index], layout.to_user[[index]], ZERO, name.is_positive)
            template = positive_template(found[index]) if name.is_positive else "{}"
            texts[index] = template.format(repr(found[index]))
        statements.append(statement)
    by_name = {name.text: texts[index] for index, name in enumerate(layout.names)}
    return TopPrior(tuple(statements), weight), by_name


def _of_levels(layout: Layout, is_default: Booleans) -> Iterator[tuple[list[int], Choice]]:
    """One prior for all the contrasts of a factor, under which no level is special."""
    for predictor, columns, distances in layout.levels:
        members = layout.own[:, columns].argmax(axis=0)
        if is_default[members].all():
            rows = np.zeros((len(distances), layout.own.shape[1]))
            rows[:, columns] = distances
            statement, text = _student(rows, 0, layout.predictors[predictor].slope_scale)
            yield list(members), (statement, text + " on each level's distance from their mean")


def _default(name: Name, row: Floats, centre: float, layout: Layout, totals: Totals) -> Choice:
    if name.predictor == "cutpoints":  # in no order, or beside others that are given
        centre = totals.offset / totals.observations if layout.is_ordered else centre
        statement, text = _student(row, centre, CUTPOINT_SCALE)
        return statement, text + AT_MEANS
    predictor = layout.predictors[name.predictor]
    if not (name.is_intercept and predictor.intercept):
        statement, text = _student(row, centre, predictor.slope_scale)
        return statement, text + " on the standardised scale"
    _, distribution, text, power, shift, logged, _ = predictor.intercept(totals)
    if isinstance(distribution, StudentT) and distribution.df == DF and not text:
        statement, text = _student(row, float(distribution.loc), float(distribution.scale))
    else:
        statement = Statement(distribution, power * row, np.array([shift]), logged)
    return statement, (text or repr(distribution)) + ("" if name.is_positive else AT_MEANS)


def _student(rows: Floats, centre: float, scale: float) -> Choice:
    """All are stated as one standard distribution, so that they are evaluated together."""
    shifts = np.full(len(rows), -centre / scale)
    return Statement(STANDARD, rows / scale, shifts), repr(StudentT(DF, centre, scale))
