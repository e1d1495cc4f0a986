"""Series and maps with one yes or no, or one rating, for each value."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.signal import lfilter
from scipy.special import expit, logsumexp

import tallies as tl
from tallies.design import build_design
from tallies.families import get_family
from tallies.inference.density import BOTH, VALUE
from tallies.regression.fitting import _model_of
from tallies.regression.latent.inflation import Inflated
from tallies.regression.model import Model, climb_groups


def series(count, seed=0):
    rng = np.random.default_rng(seed)
    latent = rng.logistic(0.5 + lfilter([1], [1, -0.8], rng.normal(size=count)))
    columns = {"y": 1 * (latent > 0), "rating": 1 + np.searchsorted([-1, 0.5, 2], latent)}
    return pd.DataFrame(columns | {"t": range(count), "g": rng.integers(3, size=count)})


def log_likelihood(y, intercept, sd, cor):
    """With the series summed out on a grid, step by step, for arrays of the parameters."""
    grid = np.linspace(-4.5, 4.5, 61)
    moves = np.exp(-((grid - cor * grid[:, None]) ** 2) / (2 * (1 - cor**2)))
    moves /= moves.sum(axis=1, keepdims=True)
    yes = expit(intercept[..., None] + sd[..., None] * grid)
    belief = stats.norm.pdf(grid) / stats.norm.pdf(grid).sum()
    for outcome in y:
        belief = (belief * (yes if outcome else 1 - yes)) @ moves
    return np.log(belief.sum(axis=-1))


def test_a_series_of_yes_and_no_matches_quadrature():
    data = series(60)
    fit = tl.fit("y ~ ar1(t)", data, family="binomial", priors={"Intercept": "Normal(0, 2)"}, rng=0)
    axes = np.arange(-0.99, 1, 0.02), np.arange(0.1, 12, 0.2), np.arange(-4.9, 7, 0.2)
    sd, intercept = np.meshgrid(*axes[1:], indexing="ij")
    logs = [log_likelihood(data.y, intercept, sd, cor) + np.log(1 - cor**2) for cor in axes[0]]
    logs -= (intercept / 2) ** 2 / 2 - stats.t(10).logpdf(sd / 1.8)
    masses = np.exp(logs - logsumexp(logs))
    for at, name in enumerate(["cor(ar1(t))", "sd(ar1(t))", "Intercept"]):
        below = np.moveaxis(masses, at, 0).sum(axis=(1, 2)).cumsum()
        edges = axes[at] + (axes[at][1] - axes[at][0]) / 2
        for place in below.searchsorted([0.02, 0.25, 0.5, 0.75, 0.98]):
            share = below[place]
            error = np.sqrt(share * (1 - share) / 2000)
            assert np.mean(fit.draws[name] < edges[place]) == pytest.approx(share, abs=4 * error)


@pytest.mark.parametrize(
    ("formula", "family"),
    [
        ("y ~ ar1(t) + mo(g) + s(t, k=4)", "binomial"),
        ("rating ~ ar1(t) + spatial(t) + (1 | g)", "ordinal"),
        ("rating ~ spatial(t)", "categorical"),
    ],
)
def test_a_unit_that_follows_the_sd_changes_the_coordinates_and_not_the_posterior(formula, family):
    family, chain = get_family(family), list(pairwise(range(12))) if "spatial" in formula else None
    design = build_design(formula, series(12, 3), outcome=family.support, neighbours=chain)
    model = Model(design, family, None)
    hyper = np.concatenate([each.start(0) for each in model.covariances])
    peak = climb_groups(model, model.start(), hyper).peak
    target, rng, size = peak.target, np.random.default_rng(1), len(peak.whitening.centre)
    assert isinstance(target._map, Inflated)
    points = peak.whitening.points(rng.normal(size=(4, size)))
    direction = rng.normal(size=points.shape)
    up, down = (target.density(points + step * direction, VALUE)[0] for step in (1e-6, -1e-6))
    slopes = np.vecdot(target.density(points, BOTH)[1], direction)
    assert (up - down) / 2e-6 == pytest.approx(slopes, rel=1e-4, abs=1e-3)

    def parameters(points):
        values = np.delete(target.values(points), np.s_[:3] if "mo" in formula else [], axis=1)
        return np.hstack([target._moved(points)[:, : target.hyper], values])

    def jacobian(point):
        steps = 1e-5 * np.eye(size)
        return (parameters(point + steps) - parameters(point - steps)) / 2e-5

    def log_density(point):
        """That of the parameters themselves."""
        return target.density(point[None], VALUE)[0][0] - np.linalg.slogdet(jacobian(point))[1]

    wanted, found = parameters(points), [log_density(point) for point in points]
    target._map, target._funnels = target.conditionals, ()
    for own, value in zip(wanted, found, strict=True):
        point = np.append(own[: target.hyper], np.zeros(size - target.hyper))
        point += np.linalg.solve(jacobian(point).T, own - parameters(point[None])[0])  # linear
        assert log_density(point) == pytest.approx(value, abs=1e-4)


@pytest.mark.parametrize(
    ("single", "arguments", "prior"),
    [
        (11, {"family": "binomial"}, "HalfStudentT(10, 1.8)"),
        (10, {"family": "binomial"}, "HalfStudentT(3, 2.5)"),
        (20, {"family": "binomial", "link": "probit"}, "HalfStudentT(10, 1)"),
        (20, {"family": "poisson"}, "HalfStudentT(3, 2.5)"),
    ],
)
def test_the_sd_has_a_light_tail_where_most_values_have_one_outcome(single, arguments, prior):
    data = series(20).assign(t=lambda table: 3 * table.t)  # gaps have no say
    data = pd.concat([data, data[single:]])
    drawn = tl.simulate_prior("y ~ ar1(t)", data, ess=100, rng=0, **arguments)
    assert drawn.priors["sd(ar1(t))"] == prior


def test_a_refit_to_fewer_rows_keeps_the_prior():
    data = pd.concat([series(20), series(20, 1)])
    fit = tl.simulate_prior("y ~ ar1(t)", data, family="binomial", ess=100, rng=0)
    half = build_design("y ~ ar1(t)", data[:20], outcome=fit.family.support)
    assert _model_of(fit, half).texts["sd(ar1(t))"] == "HalfStudentT(3, 2.5)"


@pytest.fixture(scope="module")
def runs():
    """Long runs of yes and no in three groups, under a prior that keeps the series small."""
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"y": (rng.random(300) < 0.04).cumsum() % 2, "t": range(300)})
    data["g"] = rng.integers(3, size=300)
    priors = {"sd(ar1(t))": "LogNormal(0.5, 0.01)"}
    return tl.fit("y ~ ar1(t) + (1 | g)", data, family="binomial", priors=priors, ess=100, rng=0)


def test_the_series_is_part_of_the_unexplained_variance(runs):
    between, lasting = (runs.draws[f"sd({x})"].ravel() ** 2 for x in ("Intercept|g", "ar1(t)"))
    assert runs.icc().draws[:, 0] == pytest.approx(between / (between + lasting + np.pi**2 / 3))


def test_the_check_does_not_ask_for_the_term_that_the_model_has(runs):
    alike = [each for each in runs.check().findings if each.startswith("Rows that are neigh")]
    assert alike[0].endswith("or give the sd of ar1(t) a wider prior.")


def test_each_level_has_a_panel_whose_lines_are_chances():
    data = series(30).assign(kind=lambda table: table.rating.clip(2).map(dict(enumerate("xxabc"))))
    priors = {"sd": "LogNormal(0.5, 0.01)"}
    fit = tl.fit("kind ~ ar1(t)", data, family="categorical", priors=priors, ess=100, rng=0)
    lines = [[line.get_ydata() for line in ax.lines] for ax in fit.plot("forecast", steps=5).axes]
    observed, fitted, ahead = map(np.array, zip(*lines, strict=True))
    assert observed == pytest.approx(pd.get_dummies(data.kind).to_numpy(float).T)
    assert np.hstack([fitted, ahead]).sum(axis=0) == pytest.approx(1)
