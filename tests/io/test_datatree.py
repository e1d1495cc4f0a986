import numpy as np
import pandas as pd
import pytest
lazy import arviz as az

import tallies as tl


@pytest.fixture(scope="module")
def fits():
    visits = tl.dataset("visits").head(100).assign(w=[1, 2] * 50)
    start = "visits | weights(w) ~ offset(log(days))"
    formulas = {"sites": f"{start} + I(days / 7) + (1 | site)", "flat": start}
    return {
        name: tl.fit(formula, visits, family="gamma_poisson", ess=1000, rng=0)
        for name, formula in formulas.items()
    }


def test_the_tree_holds_draws_groups_and_every_observation(fits):
    fit = fits["sites"]
    tree = fit.to_datatree()
    np.testing.assert_array_equal(tree.posterior["shape"], fit.draws["shape"])
    medians = tree.posterior["Intercept|site"].median(["chain", "draw"])
    np.testing.assert_allclose(medians, fit.group_effects()["median"], atol=1e-6)
    assert tree.log_likelihood["visits"].shape == (*fit.draws["shape"].shape, 150)
    assert tree.posterior_predictive["visits"].dims == tree.log_likelihood["visits"].dims
    first = tl.dataset("visits").visits
    assert tree.observed_data["visits"].to_numpy()[:3].tolist() == first[[0, 1, 1]].tolist()


def test_a_prior_has_the_prior_groups():
    prior = tl.simulate_prior("y ~ x", {"x": [1, 2, 3]}, family="binomial", rng=0)
    assert set(prior.to_datatree().children) == {"prior", "prior_predictive"}


def test_too_many_observations_are_refused_with_the_way_out():
    data = pd.DataFrame({"y": [0, 1], "w": [10**7, 10**6]})
    fit = tl.fit("y | weights(w) ~ 1", data, family="binomial", rng=0)
    with pytest.raises(tl.InputError, match="pointwise=False"):
        fit.to_datatree()
    assert list(fit.to_datatree(pointwise=False).children) == ["posterior"]


def test_arviz_summary_agrees(fits):
    theirs = az.summary(fits["flat"].to_datatree(), round_to="none")
    np.testing.assert_allclose(theirs["mean"], fits["flat"].summary()["mean"])


def test_arviz_loo_and_compare_agree(fits):
    trees = {name: fit.to_datatree() for name, fit in fits.items()}
    assert az.loo(trees["flat"]).elpd == pytest.approx(fits["flat"].loo().elpd, abs=0.02)
    assert az.compare(trees).index.tolist() == tl.compare_fits(fits).index.tolist()


def test_arviz_draws_a_predictive_check(fits):
    plot = az.plot_ppc_rootogram(fits["flat"].to_datatree(), backend="matplotlib")
    assert plot.viz["figure"].item().axes
