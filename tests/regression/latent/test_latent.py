"""Terms too large for dense algebra, against a log density that is written out in users' units."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tallies.design import build_design
from tallies.families import get_family
from tallies.families.supports import CountSupport
from tallies.inference.density import BOTH, VALUE
from tallies.regression.model import Model, climb_groups

PRIORS = {
    "Intercept": "Normal(1, 2)",
    "x": "Normal(0, 0.5)",
    "shape": "Gamma(3, 1)",
    "sd": "Exponential(2)",
}
ETA = 3
# For each formula's terms: the number of groups in g and in h, and each factor's varying columns.
CASES = {
    "(1 | g) + (1 | h)": (70, 70, {"g": ["Intercept"], "h": ["Intercept"]}),
    "(1 | h) + (1 | g)": (66, 90, {"h": ["Intercept"], "g": ["Intercept"]}),
    "(1 | g/h)": (260, 2, {"g": ["Intercept"], "g:h": ["Intercept"]}),
    "(1 | h/g)": (3, 67, {"h": ["Intercept"], "h:g": ["Intercept"]}),
    "(1 + x + z | g)": (65, 1, {"g": ["Intercept", "x", "z"]}),
    "(1 + x | g) + (1 + z | h)": (70, 70, {"g": ["Intercept", "x"], "h": ["Intercept", "z"]}),
}


def simulate(in_g, in_h, rng):
    rows = 5 * max(in_g, in_h)
    g, h = np.arange(rows) % in_g, rng.permutation(rows) % in_h
    x, z = rng.normal(3, 2, rows), rng.normal(-1, 0.5, rows)
    eta = rng.normal(0, 0.5, in_g)[g] + rng.normal(0, 0.5, in_h)[h] + x / 3
    y = rng.poisson(rng.gamma(3, np.exp(eta) / 3))
    labels = {"g": g, "h": h, "g:h": [f"{a}:{b}" for a, b in zip(g, h, strict=True)]}
    labels["h:g"] = [f"{b}:{a}" for a, b in zip(g, h, strict=True)]
    return pd.DataFrame({"y": y, "x": x, "z": z, "Intercept": 1.0, **labels})


def log_joint(data, varying, value, effects):
    """`value` has the summary's parameters, and `effects` a table (group, column) by factor."""
    total = stats.norm(1, 2).logpdf(value["Intercept"]) + stats.norm(0, 0.5).logpdf(value["x"])
    total += stats.gamma(3).logpdf(value["shape"])
    eta = value["Intercept"] + value["x"] * data.x.to_numpy()
    for factor, columns in varying.items():
        sds = np.array([value[f"sd({column}|{factor})"] for column in columns])
        cor = np.eye(len(columns))
        for (i, a), (j, b) in combinations(enumerate(columns), 2):
            cor[i, j] = cor[j, i] = value[f"cor({a},{b}|{factor})"]
        total += stats.expon(scale=1 / 2).logpdf(sds).sum() + (ETA - 1) * np.linalg.slogdet(cor)[1]
        total += (
            stats.multivariate_normal(cov=cor * np.outer(sds, sds)).logpdf(effects[factor]).sum()
        )
        own = effects[factor].loc[data[factor].astype(str), columns].to_numpy()
        eta = eta + (own * data[columns].to_numpy()).sum(axis=1)
    chance = value["shape"] / (value["shape"] + np.exp(eta))
    return total + stats.nbinom(value["shape"], chance).logpmf(data.y).sum()


@pytest.mark.parametrize("formula", CASES)
def test_the_sampler_sees_the_model_that_was_written(formula):
    *sizes, varying = CASES[formula]
    rng = np.random.default_rng(0)
    data = simulate(*sizes, rng)
    design = build_design(
        f"y ~ x + {formula}",
        data,
        outcome=CountSupport(),
        further=get_family("gamma_poisson").further,
    )
    priors = PRIORS | ({"cor": f"LKJ({ETA})"} if "+ x" in formula else {})
    model, terms = Model(design, get_family("gamma_poisson"), priors), design.recipe.groups
    hyper = np.concatenate([each.start(0) for each in model.covariances])
    peak = climb_groups(model, model.start(), hyper).peak
    target, whitening = peak.target, peak.whitening
    assert target.order.large
    named, size = len(target.names), len(whitening.centre)
    ends = np.cumsum([len(term.labels) * len(term.columns.names) for term in terms])[:-1]

    def in_users_units(points):
        shared, local = target.report(points)
        return [shared[:, :named]] + [
            term.columns.to_user @ part.reshape(len(points), -1, len(term.labels))
            for term, part in zip(terms, np.hsplit(local, ends), strict=True)
        ]

    def expected(point):
        values, *effects = (each[0] for each in in_users_units(point[None]))
        tables = {
            term.factor: pd.DataFrame(each.T, term.labels, term.columns.names)
            for term, each in zip(terms, effects, strict=True)
        }
        up, down = (
            np.hstack([each.reshape(size, -1) for each in in_users_units(point + nudges)])
            for nudges in (1e-5 * np.eye(size), -1e-5 * np.eye(size))
        )
        log_jacobian = np.linalg.slogdet((up - down) / 2e-5)[1]
        value = dict(zip(target.names, values, strict=True))
        return log_joint(data, varying, value, tables) + log_jacobian

    points = whitening.points(rng.normal(size=(4, size)))
    found, gradient = target.density(points, BOTH)
    assert np.ptp(found - [expected(point) for point in points]) < 1e-5
    direction = rng.normal(size=points.shape)
    up, down = (target.density(points + step * direction, VALUE)[0] for step in (1e-6, -1e-6))
    assert (up - down) / 2e-6 == pytest.approx(np.vecdot(gradient, direction), rel=1e-4, abs=1e-3)
