"""Against sums over a grid of the intercept, the sd and each effect."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logsumexp

import tallies as tl
from tallies.answers.loo import densities
from tallies.answers.loo.folds import single_rows
from tallies.answers.loo.integrals import integrals_of
from tallies.parallel.threads import one_blas_thread
from tallies.regression.parameters import Parameters

PRIORS = {"Intercept": "Normal(0, 1.5)", "sd": "Exponential(1)"}


def tanks(sizes, seed):
    rng = np.random.default_rng(seed)
    g = np.arange(len(sizes)).repeat(sizes)
    n = rng.choice([10, 25, 35], len(g))
    y = rng.binomial(n, expit(rng.normal(1.3, 1.6, len(sizes))[g]))
    return pd.DataFrame({"g": g, "n": n, "y": y})


def fitted(data, formula="y | trials(n) ~ (1 | g)"):
    return tl.fit(formula, data, family="binomial", priors=PRIORS, ess=1000, rng=0)


@one_blas_thread()
def exact(data, folds):
    eta = np.linspace(-14, 16, 300)
    mean, sd = (each.ravel() for each in np.mgrid[-2:4:25j, 0.3:5:25j])
    normal = stats.norm.pdf(eta, mean[:, None], sd[:, None]) * (eta[1] - eta[0])
    each = stats.binom.logpmf(data[["y"]], data[["n"]], expit(eta))
    members = np.equal.outer(np.unique(data.g), data.g.to_numpy())

    def evidence(kept):
        groups = np.log(normal @ np.exp(((members * kept) @ each).clip(-300)).T).sum(axis=1)
        return logsumexp(groups + stats.norm.logpdf(mean, 0, 1.5) - sd)

    return evidence(True) - np.array([evidence(folds != fold) for fold in np.unique(folds)])


@pytest.mark.parametrize("sizes", [[1] * 48, [1, 2, 3, 8, 9] * 4])
def test_rows_of_small_groups(sizes):
    data = tanks(sizes, 1)
    loo, truth = fitted(data).loo(), exact(data, np.arange(len(data)))
    assert loo.elpd == pytest.approx(truth.sum(), abs=0.5)
    small = np.repeat(sizes, sizes) <= 8
    assert loo.integrated[small].all()
    np.testing.assert_allclose(loo.pointwise[small], truth[small], atol=0.06)
    assert not loo.unreliable.any()


def test_a_row_that_outweighs_its_large_group():
    data = tanks([12] * 10, 2)
    data.loc[0, ["y", "n"]] = [350, 500]
    loo = fitted(data).loo()
    assert loo.integrated[0]
    assert not loo.integrated.all()
    assert loo.pointwise[0] == pytest.approx(exact(data, data.index > 0)[0], abs=0.03)
    assert not loo.refitted.any()


def test_whole_groups_and_folds_across_them():
    data = tanks([1, 3, 12] * 6, 3)
    fit = fitted(data)
    loo = fit.loo("g")
    assert loo.index.tolist() == [str(each) for each in range(18)]
    assert "of 18 groups" in repr(loo)
    np.testing.assert_allclose(loo.pointwise, exact(data, data.g.to_numpy()), atol=0.1)
    folds = np.arange(len(data)) // 5
    np.testing.assert_allclose(fit.loo(folds).pointwise, exact(data, folds), atol=0.25)


def test_groups_that_no_quadrature_covers(monkeypatch):
    data = tanks([1, 3, 12] * 6, 3)
    monkeypatch.setattr(densities, "integrals_of", lambda fit: [])
    loo = fitted(data).loo("g")
    assert loo.refitted.sum() < 3
    np.testing.assert_allclose(loo.pointwise, exact(data, data.g.to_numpy()), atol=0.15)


def test_a_model_without_the_column_is_compared_by_it():
    data = pd.DataFrame({"g": np.arange(60) // 5, "y": np.random.default_rng(0).poisson(2, 60)})
    plain = tl.fit("y ~ 1", data, family="poisson", priors={"Intercept": "Normal(0, 2)"}, rng=0)
    grid = np.linspace(-2, 3, 999)
    each = stats.poisson.logpmf(data[["y"]], np.exp(grid)).reshape(12, 5, -1).sum(axis=1)
    joint = each.sum(axis=0) + stats.norm.logpdf(grid, 0, 2)
    truth = logsumexp(joint) - logsumexp(joint - each, axis=1)
    np.testing.assert_allclose(plain.loo(data.g[::-1]).pointwise, truth, atol=0.06)
    groups = tl.fit("y ~ (1 | g)", data, family="poisson", ess=200, rng=0)
    table = tl.compare_fits({"plain": plain, "groups": groups}, by="g")
    assert table.elpd["plain"] == pytest.approx(truth.sum(), abs=0.15)
    for by, message in [
        ("g", r"by=data\['g'\]"),
        ([1, 2], "each of 60 rows"),
        (np.ones(60), "one group"),
        (data.g.where(data.g != 1), "missing in row 5"),
    ]:
        with pytest.raises(tl.InputError, match=message):
            plain.loo(by)


def test_two_effects_beside_another_factor(table):
    formula = "count ~ x + (1 + x | site) + (1 | arm)"
    fit = tl.fit(formula, table, family="poisson", zero_inflation="1", ess=100, rng=0)
    rows, draws, integral = fit.design.rows, fit.parameters[:3], integrals_of(fit)[0]
    found = integral.log_density(integral.given(draws), single_rows(fit.design)[np.array([0])])
    site, arm = (rows.groups[at] for at in (integral.terms[0], 1 - integral.terms[0]))
    own, z = site.index == site.index[0], np.mgrid[-7:7:99j, -7:7:99j].reshape(2, -1)
    for draw in range(3):
        eta = draws.coefficients["mean"][draw] @ rows.matrix()
        eta += draws.effects[1 - integral.terms[0]][draw, 0, arm.index]
        eta = (eta + (draws.factors[integral.terms[0]][draw] @ z).T @ site.matrix)[:, own]
        zero, y = expit(draws.coefficients["zero_inflation"][draw]), rows.outcome[own]
        each = (1 - zero) * stats.poisson.pmf(y, np.exp(eta)) + zero * (y == 0)
        rest = each[:, 1:].prod(axis=1) * stats.norm.pdf(z).prod(axis=0)
        assert found[draw, 0] == pytest.approx(np.log(rest @ each[:, 0] / rest.sum()), abs=0.003)


def test_nodes_follow_a_draw_far_from_the_others():
    data = {"y": [7, 0, 4, 1, 2, 0, 3, 5], "g": [0, 0, 0, 1, 1, 2, 2, 2]}
    fit = tl.fit("y ~ (1 | g)", data, family="poisson", priors=PRIORS, ess=100, rng=0)
    (integral,), means = integrals_of(fit), np.array([[-4.0], [-4], [-4], [-4], [5], [-9]])
    given = Parameters({"mean": means}, factors=(np.ones((6, 1, 1)),))
    found = integral.log_density(given, single_rows(fit.design)[fit.design.position[:1]])
    eta = np.linspace(-12, 8, 999)
    each = stats.poisson.pmf([[7], [0], [4]], np.exp(eta))
    rest = stats.norm.pdf(eta, means) * each[1] * each[2]
    np.testing.assert_allclose(found[:, 0], np.log(rest @ each[0] / rest.sum(axis=1)), atol=0.003)


def test_few_points_agree_with_all_draws(monkeypatch):
    fit = fitted(tanks([1, 2] * 300, 4).assign(y=lambda t: t.y * 3 // t.n, n=3))
    monkeypatch.setattr(densities, "MANY_CELLS", 2**40)
    sampled = fit.loo()
    monkeypatch.setattr(densities, "MANY_CELLS", 1)
    quick = fit.loo()
    assert np.isnan(quick.pareto_k).mean() > 0.8 > np.isnan(sampled.pareto_k).mean()
    assert quick.elpd == pytest.approx(sampled.elpd, abs=0.3)


def test_identical_groups_keep_their_own_entries():
    data = pd.concat([tanks([2] * 8, 0)] * 3, ignore_index=True)
    data["g"] = np.arange(len(data)) // 2
    found = fitted(data).loo("g").pointwise
    np.testing.assert_allclose(found, exact(data, data.g.to_numpy()), atol=0.1)
