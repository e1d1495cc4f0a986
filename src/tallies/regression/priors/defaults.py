"""Choosing each top-level parameter's prior: as given, or else the default.

Defaults are Student's t, whose tails give way wherever the data are clear.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from tallies.arrays import Booleans, Floats
from tallies.distributions import Normal, StudentT
from tallies.distributions.categories import level_weight
from tallies.families import Family, Predictor, Totals
from tallies.families.predictors import DF
from tallies.regression.layout import Layout
from tallies.regression.names import Name
from tallies.regression.priors.given import GivenPriors
from tallies.regression.priors.joint import Statement, TopPrior
from tallies.terms.parameters import positive_text

CUTPOINT_SCALE = 2.5
AT_MEANS = " at the predictors' means"
STANDARD, ZERO = StudentT(DF, 0, 1), np.zeros(1)

type Choice = tuple[Statement, str]


def choose_prior(
    family: Family, layout: Layout, given: GivenPriors, totals: Totals, constant: Floats | None
) -> tuple[TopPrior, dict[str, str]]:
    """The prior, and a text for each parameter.

    `constant` holds the coefficients of the mean that together act as an intercept, if any do.
    """
    centres = np.zeros(layout.own.shape[1])
    for each in layout.parts["mean"]:
        if each.intercept and constant is not None:
            centres[layout.spans[each.name]] = each.intercept(totals).start * constant
    found = [given.find(name.text, name.kind) for name in layout.names]
    is_default = np.array([each is None for each in found], bool)
    statements, texts, weight = [], dict[int, str](), None
    for members, (statement, text) in chain(
        _of_the_outcomes_levels(layout, is_default, centres, totals), _of_levels(layout, is_default)
    ):
        if members[0] not in texts:
            statements.append(statement)
            texts |= dict.fromkeys(members, text)
    cutpoints = np.flatnonzero(layout.of("cutpoints"))
    centres[cutpoints] = family.cutpoint_centres(totals)
    if layout.is_ordered and len(cutpoints) and len(totals.levels) and is_default[cutpoints].all():
        weight = level_weight(len(totals.levels))
        texts |= dict.fromkeys(cutpoints, f"Dirichlet({weight:.3g}) on the levels' overall shares")
    for index, name in enumerate(layout.names):
        if index in texts:
            continue
        own = layout.own[[index]]
        if is_default[index]:
            statement, texts[index] = _default(name, own, (own @ centres)[0], layout, totals)
        else:
            statement = Statement(found[index], layout.to_user[[index]], ZERO, name.is_positive)
            texts[index] = positive_text(found[index]) if name.is_positive else repr(found[index])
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
            statement, text = _of_slopes(rows, 0, layout.predictors[predictor])
            yield list(members), (statement, text + " on each level's distance from their mean")


def _of_the_outcomes_levels(
    layout: Layout, is_default: Booleans, centres: Floats, totals: Totals
) -> Iterator[tuple[list[int], Choice]]:
    """As `_of_levels`, where the mean has a predictor for each level of the outcome but the first.

    A term's coefficients in all of them are then one interaction with the outcome.
    """
    first, *others = predictors = layout.parts["mean"]
    if not others:
        return
    across = np.eye(len(predictors) + 1)[:, 1:] - 1 / (len(predictors) + 1)
    starts = np.array([layout.spans[each.name].start for each in predictors])
    terms = [(columns, each) for key, columns, each in layout.levels if key == first.name]
    alone = set(range(starts[1])).difference(*(columns for columns, _ in terms))
    for columns, distances in [*terms, *(([column], np.ones((1, 1))) for column in sorted(alone))]:
        places = np.add.outer(starts, columns).ravel()
        members = layout.own[:, places].argmax(axis=0)
        if not is_default[members].all():
            continue
        rows = np.zeros((len(across) * len(distances), len(centres)))
        rows[:, places] = np.kron(across, distances)
        centre, where = centres[places], "on the standardised scale"
        if layout.names[members[0]].is_intercept:
            where = "around the pooled shares"
            centre = np.array(
                [each.intercept(totals).start for each in predictors if each.intercept]
            )
        statement, text = _student(rows, 0, first.slope_scale)
        statement = replace(statement, shifts=-statement.rows[:, places] @ centre)
        yield list(members), (statement, f"{text} {where}, for all levels alike")


def _default(name: Name, row: Floats, centre: float, layout: Layout, totals: Totals) -> Choice:
    if name.predictor == "cutpoints":  # in no order, or beside others that are given
        statement, text = _student(row, centre, CUTPOINT_SCALE)
        return statement, text + AT_MEANS
    predictor = layout.predictors[name.predictor]
    if not (name.is_intercept and predictor.intercept):
        statement, text = _of_slopes(row, centre, predictor)
        return statement, text + " on the standardised scale"
    _, distribution, text, power, shift, logged, _ = predictor.intercept(totals)
    if isinstance(distribution, StudentT) and distribution.df == DF and not text:
        statement, text = _student(row, float(distribution.loc), float(distribution.scale))
    else:
        statement = Statement(distribution, power * row, np.array([shift]), logged)
    return statement, (text or repr(distribution)) + ("" if name.is_positive else AT_MEANS)


def _of_slopes(rows: Floats, centre: float, predictor: Predictor) -> Choice:
    if not predictor.is_unbounded:
        return _student(rows, centre, predictor.slope_scale)
    normal = Normal(centre, predictor.slope_scale)
    return Statement(normal, rows, np.zeros(len(rows))), repr(normal)


def _student(rows: Floats, centre: float, scale: float) -> Choice:
    """All are stated as one standard distribution, so that they are evaluated together."""
    shifts = np.full(len(rows), -centre / scale)
    return Statement(STANDARD, rows / scale, shifts), repr(StudentT(DF, centre, scale))
