"""Reading format 1. It holds its priors only as the texts that a fit prints."""

import math
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from tallies.design import Design
from tallies.distributions import Logistic, Normal, parse_prior
from tallies.families import Family, get_family
from tallies.regression.layout import Layout
from tallies.regression.names import parameter_kinds
from tallies.regression.priors.given import GivenPriors
from tallies.regression.priors.joint import Statement, TopPrior

UNIT = re.compile(r"sqrt\(\w+ / (.+?)\)")


def upgraded(manifest: Mapping[str, Any]) -> dict[str, Any]:
    """The manifest with its two further formulas where format 2 has them."""
    model = manifest["model"]
    options = {name: model[name] for name in ("dispersion", "zero_inflation")}
    further = [list(each) for each in get_family(manifest["family"], **options).further]
    return {
        **manifest,
        "nodes": 0,
        "family_options": options,
        "model": {**model, "further": further},
    }


def top_prior(family: Family, design: Design, manifest: Mapping[str, Any]) -> TopPrior:
    """The prior under which the fit was made.

    Its defaults were normal, those of a factor's contrasts correlated as differences of independent
    levels are. Ordered logistic cutpoints stood for a Dirichlet.
    """
    layout, rows = Layout(family, design.recipe), design.rows
    given = GivenPriors(manifest["given_priors"], parameter_kinds(family, design.recipe))
    offset = 0.0 if rows.offset is None else float(np.average(rows.offset, weights=rows.weights))
    statements, normal = [], {}
    for index, name in enumerate(layout.names):
        text, row, shift = manifest["priors"][name.text], layout.own[[index]], 0.0
        if (found := given.find(name.text, name.kind)) is not None:
            statements.append(
                Statement(found, layout.to_user[[index]], np.zeros(1), name.is_positive)
            )
            continue
        in_words = text.startswith(("Dirichlet", "a uniform chance"))
        found = Logistic(0, 1) if in_words else parse_prior(text[: text.index(")") + 1])
        if isinstance(found, Normal):
            normal[index] = found.mean(), found.std()
            continue
        logged = name.predictor == "dispersion"
        if logged and family.dispersion:
            unit, power = UNIT.search(text), family.dispersion.power
            row, shift = power * row, -power * math.log(float(unit[1])) if unit else 0.0
        elif name.predictor == "cutpoints":
            shift = -offset
        statements.append(Statement(found, row, np.array([shift]), logged))
    if normal:
        own, (means, sds) = layout.own[list(normal)], np.array(list(normal.values())).T
        whiten = np.linalg.inv(np.linalg.cholesky(own @ _correlation(layout) @ own.T)) / sds
        statements.append(Statement(Normal(0, 1), whiten @ own, -whiten @ means))
    return TopPrior(tuple(statements), levels_alike=False)


def _correlation(layout: Layout) -> Any:
    correlation = np.eye(layout.own.shape[1])
    for _, columns, distances in layout.levels:
        covariance = np.linalg.inv(distances.T @ distances)
        sds = np.sqrt(covariance.diagonal())
        correlation[np.ix_(columns, columns)] = covariance / sds / sds[:, None]
    return correlation
