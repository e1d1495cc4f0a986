import numpy as np
import pytest
from scipy import stats

import tallies as tl
from tallies.answers.intervals import densities, parameter_band, ranked_groups
from tallies.answers.words import Words
from tallies.regression.names import parameter_kinds

BAND = ["median", "lower", "upper"]


@pytest.fixture(scope="module")
def slopes():
    rng = np.random.default_rng(0)
    group, x = rng.integers(0, 8, 200), rng.normal(50, 10, 200)
    y = rng.poisson(np.exp(1 + rng.normal(0, 0.5, 8)[group]))
    data = {"y": y, "x": x, "g": group}
    return tl.fit("y ~ x + (1 + x | g)", data, family="poisson", ess=100, rng=0)


def test_parameter_bands_are_those_of_the_summary(slopes):
    found = parameter_band(slopes, list(slopes.draws), 0.8)
    np.testing.assert_allclose(found.T, slopes.summary(0.8)[BAND])


def test_every_parameter_has_a_kind(slopes):
    kinds = parameter_kinds(slopes.family, slopes.design.recipe)
    assert [kinds[name] for name in slopes.draws] == [
        "Intercept",
        "coefficients",
        "sd",
        "sd",
        "cor",
    ]


def test_ranked_groups_are_the_group_effects_in_order(slopes):
    table, ranked = slopes.group_effects(), list(ranked_groups(slopes))
    assert [(each.factor, each.term) for each in ranked] == [("g", "Intercept"), ("g", "x")]
    expected = table.xs(("g", "x"), level=["factor", "term"]).sort_values("median")
    assert ranked[1].labels == tuple(expected.index)
    np.testing.assert_allclose(ranked[1].band.T, expected[BAND], rtol=1e-5)


def test_intercepts_beside_a_slope_are_ranked_at_the_mean_of_the_predictor(slopes):
    intercepts, of_x = ranked_groups(slopes)
    rows = {"x": slopes.design.recipe.variables["x"].mean, "g": list(intercepts.labels)}
    gaps = np.log(slopes.predict(rows).draws / slopes.predict(rows, groups="typical").draws)
    np.testing.assert_allclose(intercepts.band[0], np.median(gaps, axis=0), atol=1e-4)
    assert intercepts.titled(Words()) == "Intercept by g, at the predictors' means"
    assert of_x.titled(Words(labels={"g": "ward"})) == "x by ward"


@pytest.mark.parametrize(
    ("prior", "posterior"),
    [
        (stats.norm(0, 2.5), stats.norm(1, 1e-4)),
        (stats.halfnorm(0, 2.5), stats.halfnorm(0, 0.3)),
        (stats.uniform(-1, 2), stats.beta(1, 3, loc=-1, scale=2)),
        (stats.lognorm(3), stats.lognorm(0.2, scale=6)),
    ],
)
def test_densities_are_near_the_true_ones_up_to_the_ends_of_the_support(prior, posterior):
    rng = np.random.default_rng(0)
    found = densities(prior.rvs((4, 500), rng), posterior.rvs((4, 500), rng))
    assert found.logged == (prior.dist.name == "lognorm")
    assert posterior.cdf(found.grid[-1]) - posterior.cdf(found.grid[0]) > 0.995
    assert prior.support()[0] <= found.grid[0] < found.grid[-1] <= prior.support()[1]
    for smoothed, truth in [(found.prior, prior), (found.posterior, posterior)]:
        exact = truth.pdf(found.grid) * (found.grid if found.logged else 1)
        np.testing.assert_allclose(smoothed, exact, atol=0.15 * exact.max())
