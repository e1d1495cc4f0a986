"""What must hold for every distribution, with SciPy as the witness at ordinary parameters."""

import pickle

import numpy as np
import pytest
from scipy import stats

import tallies as tl
from tallies.distributions import Discrete, Prior

TWINS = [
    (tl.Beta(2.5, 7), stats.beta(2.5, 7)),
    (tl.Gamma(3, 2), stats.gamma(3, scale=0.5)),
    (tl.Exponential(4), stats.expon(scale=0.25)),
    (tl.Normal(1, 2), stats.norm(1, 2)),
    (tl.HalfNormal(2), stats.halfnorm(scale=2)),
    (tl.LogNormal(0.5, 0.7), stats.lognorm(0.7, scale=np.exp(0.5))),
    (tl.StudentT(5, 1, 2), stats.t(5, 1, 2)),
    (tl.Logistic(1, 2), stats.logistic(1, 2)),
    (tl.Binomial(30, 0.2), stats.binom(30, 0.2)),
    (tl.Poisson(6.5), stats.poisson(6.5)),
    (tl.BetaBinomial(30, a=2, b=5), stats.betabinom(30, 2, 5)),
    (tl.GammaPoisson(6, shape=2.5), stats.nbinom(2.5, 2.5 / 8.5)),
]
EVERY = [
    *(ours for ours, _ in TWINS),
    tl.HalfStudentT(7, 2),
    tl.ComPoisson(3.3, 1.4),
    tl.Hurdle(tl.GammaPoisson(3, shape=2), 0.45),
    tl.Truncated(tl.Poisson(3.5), 2, 9),
    tl.OrderedLogit([-1, 0.5, 2], eta=0.3),
    tl.Cumulative([-1, 0.5, 2], 0.3, 1.5, "probit"),
    tl.Sequential([0.5, -1, 0], 0.3, "cloglog"),
    tl.AdjacentCategory([0.5, -1, 0], 0.3),
    tl.Categorical([0.2, 0.45, 0.35]),
    tl.Mixture([tl.Beta(40, 10), tl.Beta(3, 12)], [0.6, 0.4]),
    tl.Mixture([tl.Poisson(2.5), tl.Binomial(40, 0.5)], [0.5, 0.5]),
    tl.update(tl.LogNormal(0, 1), events=7, exposure=2).posterior,
]
BATCHES = [
    lambda s: tl.Beta(s, 3),
    lambda s: tl.Gamma(2, s),
    lambda s: tl.Exponential(s),
    lambda s: tl.Normal(0, s),
    lambda s: tl.HalfNormal(s),
    lambda s: tl.LogNormal(s, 1),
    lambda s: tl.StudentT(3, s, 1),
    lambda s: tl.HalfStudentT(s + 2, 1),
    lambda s: tl.Logistic(0, s),
    lambda s: tl.Binomial(2 * s, 0.4),
    lambda s: tl.Poisson(s),
    lambda s: tl.ComPoisson(2, s),
    lambda s: tl.Hurdle(tl.Poisson(s), 0.3),
    lambda s: tl.Truncated(tl.GammaPoisson(3, shape=2), 2 * s),
    lambda s: tl.OrderedBeta([-1, 2], s, concentration=3),
    lambda s: tl.BetaBinomial(12, p=0.3, concentration=s),
    lambda s: tl.GammaPoisson(3, scale=s),
    lambda s: tl.OrderedLogit([0, 1, 3], eta=s),
    lambda s: tl.Cumulative([0, 1, 3], scale=s),
    lambda s: tl.Sequential([0, 1, -1], s),
    lambda s: tl.AdjacentCategory([0, 1, -1], s),
    lambda s: tl.Mixture([tl.Gamma(s, 1), tl.Gamma(9, 1)], [1, 3]),
]
CHANCES = np.array([1e-6, 0.03, 0.5, 0.8, 0.9999])


def density(distribution):
    return distribution.pmf if hasattr(distribution, "pmf") else distribution.pdf


@pytest.mark.parametrize(("ours", "theirs"), TWINS, ids=[repr(ours) for ours, _ in TWINS])
def test_agrees_with_scipy(ours, theirs):
    x = np.r_[theirs.ppf(CHANCES), -3, 0, 1, 2.5]
    for method in ["cdf", "sf", "logcdf", "logsf", "logpmf" if hasattr(ours, "pmf") else "logpdf"]:
        assert getattr(ours, method)(x) == pytest.approx(getattr(theirs, method)(x), rel=1e-9)
    for method in ["ppf", "isf", "interval"]:
        np.testing.assert_allclose(getattr(ours, method)(CHANCES), getattr(theirs, method)(CHANCES))
    for method in ["mean", "var", "std", "median", "support"]:
        assert getattr(ours, method)() == pytest.approx(getattr(theirs, method)())


@pytest.mark.parametrize("distribution", EVERY, ids=repr)
class TestEvery:
    def test_quantiles_invert_the_tails(self, distribution):
        x = distribution.ppf(CHANCES)
        assert distribution.ppf(distribution.cdf(x)) == pytest.approx(x)
        assert distribution.isf(distribution.sf(x)) == pytest.approx(x)
        assert distribution.ppf([0, 1]).tolist() == list(distribution.support())

    def test_points_beyond_the_support(self, distribution):
        x = [-np.inf, np.inf, np.nan]
        np.testing.assert_equal(distribution.cdf(x), [0, 1, np.nan])
        np.testing.assert_equal(distribution.sf(x), [1, 0, np.nan])
        np.testing.assert_equal(density(distribution)(x), [0, 0, np.nan])

    def test_empty_arguments(self, distribution):
        for method in [distribution.cdf, distribution.ppf, density(distribution)]:
            assert method([]).shape == (0,)

    def test_draws_have_the_moments_and_repeat(self, distribution):
        draws = distribution.rvs(20_000, rng=3)
        assert draws.mean() == pytest.approx(distribution.mean(), abs=0.03 * distribution.std())
        assert draws.std() == pytest.approx(distribution.std(), rel=0.05)
        assert distribution.rvs(rng=1) == distribution.rvs(rng=1)

    def test_nothing_is_more_probable_than_the_mode(self, distribution):
        others = density(distribution)(distribution.ppf(np.linspace(0.001, 0.999, 200)))
        assert density(distribution)(distribution.mode()) >= others.max() * (1 - 1e-12)

    def test_the_hdi_holds_its_mass_and_the_highest_densities(self, distribution):
        pieces, discrete = np.array(distribution.hdi(0.8)), isinstance(distribution, Discrete)
        mass = (distribution.cdf(pieces[:, 1]) - distribution.cdf(pieces[:, 0] - discrete)).sum()
        x = distribution.ppf(np.linspace(0.001, 0.999, 200))
        inside = ((x >= pieces[:, :1]) & (x <= pieces[:, 1:])).any(axis=0)
        heights = density(distribution)(x)
        assert heights[inside].min() >= heights[~inside].max()
        assert 0.8 - 1e-9 < mass < 0.8 + 1e-9 + discrete * heights[inside].min()

    def test_is_immutable_and_pickles(self, distribution):
        with pytest.raises(AttributeError):
            distribution.batch_shape = (2,)
        assert pickle.loads(pickle.dumps(distribution)).mean() == distribution.mean()


@pytest.mark.parametrize("make", BATCHES)
def test_parameters_broadcast(make):
    values, x = np.array([0.5, 1, 4]), np.array([[0.2], [1]])
    batch, singles = make(values), [make(value) for value in values]
    for method in ["cdf", "logsf", "ppf", "isf", "pmf" if hasattr(batch, "pmf") else "pdf"]:
        expected = np.hstack([getattr(each, method)(x) for each in singles])
        assert getattr(batch, method)(x) == pytest.approx(expected)
    for method in ["mean", "var", "median"]:
        assert getattr(batch, method)() == pytest.approx(
            [getattr(each, method)() for each in singles]
        )
    assert (batch.rvs(rng=0).shape, batch.rvs((5, 3), rng=0).shape) == ((3,), (5, 3))
    with pytest.raises(tl.InputError, match="size is 5"):
        batch.rvs(5)


@pytest.mark.parametrize("prior", [each for each in EVERY if isinstance(each, Prior)], ids=repr)
def test_the_kernel_is_the_log_density_and_its_slope(prior):
    x = prior.ppf([0.1, 0.4, 0.95])
    value, slope = prior.log_kernel(x)
    assert np.diff(value) == pytest.approx(np.diff(prior.logpdf(x)))
    assert slope == pytest.approx(
        (prior.logpdf(x + 1e-6) - prior.logpdf(x - 1e-6)) / 2e-6, rel=1e-6
    )


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: tl.Beta(0, 1), "a is 0; it must be a finite number above 0"),
        (lambda: tl.Beta(1, [2, np.nan]), r"b\[1\] is nan"),
        (lambda: tl.Beta("1", 2), "give a number"),
        (lambda: tl.Beta(1), r"but was given \(a\)"),
        (lambda: tl.Beta([1, 2], [1, 2, 3]), "do not broadcast"),
        (lambda: tl.Beta(mode=0.3, concentration=2), "above 2"),
        (lambda: tl.Beta(mean=0.5, sd=0.6), "below sqrt"),
        (lambda: tl.Gamma(1, np.inf), "rate is inf"),
        (lambda: tl.Normal(0, -1), "sd is -1"),
        (lambda: tl.Binomial(2.5, 0.5), "whole number"),
        (lambda: tl.Binomial(2, 1.5), "from 0 to 1"),
        (lambda: tl.Poisson(10**400), "give a number"),
        (lambda: tl.Mixture([tl.Beta(1, 1), tl.Poisson(1)], [1, 1]), "all continuous"),
        (lambda: tl.Mixture([tl.Beta(1, 1)], [0]), "not all of them 0"),
        (lambda: tl.Beta(2, 2).interval(95), "mass is 95"),
        (lambda: tl.Beta(2, 2).ppf(-0.1), "q is -0.1"),
        (lambda: tl.Beta([1, 2], 2).hdi(), "needs one distribution"),
    ],
)
def test_bad_arguments_are_errors(make, message):
    with pytest.raises(tl.InputError, match=message):
        make()


def test_equality_takes_in_components_links_and_categories():
    def distinct():
        return [
            *(tl.Hurdle(tl.Poisson(rate), 0.3) for rate in (1, 2)),
            *(tl.Mixture([tl.Beta(a, 2), tl.Beta(1, 1)], [1, 1]) for a in (1, 2)),
            *(tl.Cumulative([0, 1], link=link) for link in ("logit", "probit")),
            tl.OrderedLogit([0, 1]),
            *(tl.Dirichlet([1, 2], names) for names in (None, ["a", "b"], ["b", "a"])),
        ]

    ours, again = distinct(), distinct()
    assert [[a == b for b in again] for a in ours] == np.eye(len(ours), dtype=bool).tolist()
    assert list(map(hash, ours)) == list(map(hash, again))
    assert [eval(each.text, vars(tl)) for each in ours] == ours
