"""What the sampler sees, against log densities that are written out with dense matrices."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import logsumexp

from tallies.design import build_design
from tallies.families import get_family
from tallies.inference.density import BOTH, VALUE
from tallies.regression.model import Model, climb_groups

TIMES, AREAS, GROUPS = 12, 9, 70
PAIRS = [(0, 1), (1, 2), (2, 3), (0, 3), (1, 4), (5, 6), (6, 7)]  # two pieces, and the island 8
PRIORS = {"sd": "Exponential(2)", "cor": "LKJ(3)", "share": "Beta(2, 3)", "mo": "Normal(1, 2)"}


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    row = np.arange(210)
    columns = {"t": row % TIMES, "half": row // 105, "area": rng.permutation(row) % AREAS}
    table = pd.DataFrame(columns | {"g": rng.permutation(row) % GROUPS, "o": row // 3 % 4})
    table["x"] = rng.uniform(0, 3, len(row))
    table["y"] = rng.poisson(np.exp(np.sin(table.t) / 2 + table.area / 9 + np.sin(2 * table.x)))
    return table[table.t != 5]


def field_covariance():
    covariance = np.eye(AREAS)
    touching = np.zeros((AREAS, AREAS))
    touching[*np.transpose(PAIRS)] = 1
    laplacian = np.diag((touching + touching.T).sum(axis=1)) - touching - touching.T
    for piece in slice(5), slice(5, 8):
        inverse = np.linalg.pinv(laplacian[piece, piece], hermitian=True, rtol=1e-9)
        covariance[piece, piece] = inverse / stats.gmean(inverse.diagonal())
    return covariance


def term_density(name, value, u, data, rows):
    """The term's log prior with that of its hyperparameters, and what it adds to each row."""
    if name == "mo(o)":
        shares = [value[f"share(mo(o))[{k}|{k + 1}]"] for k in range(3)]
        return stats.norm(1, 2).logpdf(value[name]), value[name] * np.cumsum([0, *shares])[data.o]
    sd = value[f"sd({name})"]
    total = stats.expon(scale=1 / 2).logpdf(sd)
    if name == "Intercept|g":
        return total + stats.norm(0, sd).logpdf(u).sum(), u[data.g]
    if name == "s(x)":
        by_series = u.reshape(-1, len(rows.matrix))
        own = by_series[data.half if len(by_series) > 1 else 0 * data.half]
        return total + stats.norm(0, sd).logpdf(u).sum(), (own * rows.matrix.T).sum(axis=1)
    if name == "spatial(area)":
        share = value[f"share({name})"]
        covariance = sd**2 * ((1 - share) * np.eye(AREAS) + share * field_covariance())
        total += stats.beta(2, 3).logpdf(share)
        return total + stats.multivariate_normal(cov=covariance).logpdf(u), u[data.area]
    u = u.reshape(-1, TIMES)
    added = u[data.half if len(u) > 1 else 0 * data.half, data.t]
    if name == "rw(t)":
        assert u.sum(axis=1) == pytest.approx(0, abs=1e-9)
        return total + stats.norm(0, sd).logpdf(np.diff(u)).sum(), added
    cor = value[f"cor({name})"]
    covariance = sd**2 * cor ** np.abs(np.subtract.outer(range(TIMES), range(TIMES)))
    total += 2 * np.log(1 - cor**2) + np.sum(stats.multivariate_normal(cov=covariance).logpdf(u))
    return total, added


@pytest.mark.parametrize(
    "terms",
    [
        "ar1(t)",
        "rw(t)",
        "spatial(area)",
        "mo(o) + s(x, k=5, period=3)",
        "rw(t, by=half) + spatial(area) + (1 | g)",
        "(1 | g) + rw(t) + ar1(t, by=half) + mo(o) + s(x, k=6)",
    ],
)
def test_the_sampler_sees_the_model_that_was_written(data, terms):
    family = get_family("poisson")
    neighbours = PAIRS if "spatial" in terms else None
    design = build_design(f"y ~ {terms}", data, outcome=family.support, neighbours=neighbours)
    words = {"sd": "(", "cor": "ar1", "share": "spatial", "mo": "mo"}
    priors = {key.replace("mo", "mo(o)"): PRIORS[key] for key in PRIORS if words[key] in terms}
    slope = "slope(s(x))" in design.recipe.columns["mean"].names
    priors |= dict.fromkeys(["Intercept", "slope(s(x))"][: 1 + slope], "Normal(0, 1)")
    model = Model(design, family, priors)
    hyper = np.concatenate([each.start(0) for each in model.covariances])
    peak = climb_groups(model, model.start(), hyper).peak
    target, size = peak.target, len(peak.whitening.centre)
    names = ["Intercept|g"] * len(design.recipe.groups) + [x.name for x in design.recipe.terms]
    counts = [each.shape[1] for each in model.covariances]
    placed = design.recipe.apply(data).rows
    # mo's last share, and its values, follow from its other parameters.
    free = np.append(
        [not name.endswith("[2|3]") for name in target.names],
        np.repeat([name != "mo(o)" for name in names], counts),
    )

    def reported(points):
        shared, local = target.report(points)
        return np.hstack([shared[:, : len(target.names)], local])

    def expected(point):
        (numbers,) = reported(point[None])
        value = dict(zip(target.names, numbers, strict=False))
        top = np.array([value["Intercept"], value.get("slope(s(x))", 0)])
        total, eta = -top @ top / 2, top[0] + top[1] * data.x.to_numpy()
        effects = np.split(numbers[len(value) :], np.cumsum(counts)[:-1])
        for name, u, rows in zip(names, effects, (*placed.groups, *placed.terms), strict=True):
            prior, added = term_density(name, value, u, data, rows)
            total, eta = total + prior, eta + added
        step = 1e-5 * np.eye(size)
        jacobian = (reported(point + step) - reported(point - step))[:, free] / 2e-5
        # A walk's sum is no parameter: its coordinate is standard normal, and moves nothing.
        axes, stretches, _ = np.linalg.svd(jacobian)
        idle = stretches < 1e-7
        assert idle.sum() == ("rw" in terms) + ("rw(t, by" in terms)
        total += np.log(stretches[~idle]).sum() - np.square(point @ axes[:, idle]).sum() / 2
        return total + stats.poisson(np.exp(eta)).logpmf(data.y).sum()

    rng = np.random.default_rng(1)
    points = peak.whitening.points(rng.normal(size=(4, size)))
    found, gradient = target.density(points, BOTH)
    assert np.ptp(found - [expected(point) for point in points]) < 1e-4
    direction = rng.normal(size=points.shape)
    up, down = (target.density(points + step * direction, VALUE)[0] for step in (1e-6, -1e-6))
    assert (up - down) / 2e-6 == pytest.approx(np.vecdot(gradient, direction), rel=1e-4, abs=1e-3)

    # One chain that overflows leaves the others alone.
    points[1] = np.nan
    with np.errstate(all="ignore"):
        again, slopes = target.density(points, BOTH)
    assert np.delete(again, 1) == pytest.approx(np.delete(found, 1))
    assert np.delete(slopes, 1, 0) == pytest.approx(np.delete(gradient, 1, 0), abs=1e-6)


@pytest.mark.parametrize("term", ["ar1(t)", "rw(t)", "spatial(t)"])
def test_following_the_extra_spread_changes_the_coordinates_and_not_the_posterior(data, term):
    family = get_family("gamma_poisson")
    spread = data.assign(y=np.random.default_rng(0).negative_binomial(5, 0.1, len(data)))
    chain = list(pairwise(range(TIMES))) if "spatial" in term else None
    design = build_design(
        f"y ~ {term}", spread, outcome=family.support, further=family.further, neighbours=chain
    )
    model = Model(design, family, None)
    peak = climb_groups(model, model.start(), model.covariances[0].start(0)).peak
    target, rng = peak.target, np.random.default_rng(1)
    (part,) = target.order.parts.values()
    assert part.dilution.shares.max() > 0.5
    points = peak.whitening.points(2 * rng.normal(size=(3, len(peak.whitening.centre))))
    direction = rng.normal(size=points.shape)
    up, down = (target.density(points + step * direction, VALUE)[0] for step in (1e-6, -1e-6))
    slopes = np.vecdot(target.density(points, BOTH)[1], direction)
    assert (up - down) / 2e-6 == pytest.approx(slopes, rel=1e-4, abs=1e-3)

    def mass():
        """Over the series' coordinates, with all else held away from the estimate."""
        some, z = np.tile(points[0], (4000, 1)), rng.normal(size=(4000, TIMES))
        some[:, -TIMES:] = z
        return logsumexp(target.density(some, VALUE)[0] + np.vecdot(z, z) / 2)

    followed, part.dilution = mass(), None
    assert followed == pytest.approx(mass(), abs=0.05)
