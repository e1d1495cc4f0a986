"""Choosing each top-level parameter's prior: as given, or else the default.

Defaults are Student's t, whose tails give way wherever the data are clear.
"""

import math
from collections.abc import Iterator

import numpy as np

from tallies.arrays import Booleans, Floats
from tallies.distributions import HalfStudentT, Logistic, StudentT
from tallies.families import Dispersion, Family, Totals
from tallies.regression.layout import Layout
from tallies.regression.names import Name
from tallies.regression.priors.given import GivenPriors, positive_template
from tallies.regression.priors.joint import Statement, TopPrior

DF = 4
SLOPE_SCALE = {"mean": 2.5, "dispersion": 1.0, "zero_inflation": 1.5}
INTERCEPT_SCALE = 2.5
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
    if len(cutpoints) and is_default[cutpoints].all():
        weight = min(1, PRIOR_RATINGS / len(totals.levels))
        texts |= dict.fromkeys(cutpoints, f"Dirichlet({weight:.3g}) on the levels' overall shares")
    for index, name in enumerate(layout.names):
        if index in texts:
            continue
        own = layout.own[[index]]
        if is_default[index]:
            statement, texts[index] = _default(name, own, (own @ centres)[0], family, totals)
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
            statement, text = _student(rows, 0, SLOPE_SCALE[predictor])
            yield list(members), (statement, text + " on each level's distance from their mean")


def _default(name: Name, row: Floats, centre: float, family: Family, totals: Totals) -> Choice:
    if name.predictor == "cutpoints":  # beside others that are given
        statement, text = _student(row, totals.offset / totals.observations, INTERCEPT_SCALE)
        return statement, text + AT_MEANS
    if not name.is_intercept:
        statement, text = _student(row, centre, SLOPE_SCALE[name.predictor])
        return statement, text + " on the standardised scale"
    if name.predictor == "mean":
        statement, text = _student(row, float(family.pooled(totals)), INTERCEPT_SCALE)
        return statement, text + AT_MEANS
    if name.predictor == "dispersion" and family.dispersion:
        statement, text = _of_spread(family.dispersion, row, totals)
        return statement, text + ("" if name.is_positive else AT_MEANS)
    return Statement(Logistic(0, 1), row, ZERO), "a uniform chance" + AT_MEANS


def _student(rows: Floats, centre: float, scale: float) -> Choice:
    """All are stated as one standard distribution, so that they are evaluated together."""
    shifts = np.full(len(rows), -centre / scale)
    return Statement(STANDARD, rows / scale, shifts), repr(StudentT(DF, centre, scale))


def _of_spread(spread: Dispersion, row: Floats, totals: Totals) -> Choice:
    """On the extra spread relative to the rate, which is zero without overdispersion."""
    unit, distribution = spread.unit(totals), HalfStudentT(DF, 1)
    ratio = spread.name if unit == 1 else f"{spread.name} / {unit:.3g}"
    shifts = np.array([-spread.power * math.log(unit)])
    text = f"{distribution!r} on {'1/' if spread.power < 0 else ''}sqrt({ratio})"
    return Statement(distribution, spread.power * row, shifts, logged=True), text
