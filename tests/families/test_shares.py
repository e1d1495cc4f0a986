import mpmath as mp
import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats
from scipy.special import expit

import tallies as tl
from tallies.families import Linear, Noise, Observed, get_family


@pytest.mark.parametrize(
    ("eta", "log_concentration", "share"),
    [(0.3, 2, 0.6), (-14, 19, 9e-7), (14, 19, 1 - 9e-7), (0, 25, 0.500001), (-30, -20, 1e-200)],
)
def test_the_beta_kernel_is_exact_for_rare_and_for_tight_shares(eta, log_concentration, share):
    def exact(eta, log_concentration):
        a, b = (mp.sigmoid(each) * mp.exp(log_concentration) for each in (eta, -eta))
        return (a - 1) * mp.log(share) + (b - 1) * mp.log1p(-share) - mp.log(mp.beta(a, b))

    point = eta, log_concentration
    with mp.workdps(50):
        expected = [float(mp.diff(exact, point, order)) for order in ((0, 0), (1, 0), (0, 1))]
    kernel = get_family("beta").kernel(Observed(np.array([share]), np.ones(1), np.ones(1), 0))
    terms = kernel(Linear(np.full((1, 1), eta * 1.0), dispersion=np.full((1, 1), point[1] * 1.0)))
    found = np.ravel([terms.value(), *terms.slopes().values()])
    rounding = 1e-15 * np.exp(log_concentration) * share * (1 - share)  # of the share itself
    assert found == pytest.approx(expected, rel=1e-10, abs=rounding)


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_the_ordered_beta_has_the_moments_of_its_density(link):
    family, one = get_family("ordered_beta", link), np.ones(1)
    linear = Linear(np.array([[0.2]]), dispersion=np.array([[2.5]]), cutpoints=np.array([[-1, 1]]))
    x = np.linspace(0, 1, 4001)
    zero, *between, whole = np.exp(family.log_mass(linear, x, one))[0]
    moments = [integrate.simpson(np.r_[0, between, 0] * x**k, x=x) + whole for k in range(3)]
    assert zero == pytest.approx(family.link.inverse(np.array(-1.2)))
    found = [1 - zero, family.mean(linear).item(), family.variance(linear, one).item()]
    assert found == pytest.approx([*moments[:2], moments[2] - moments[1] ** 2], rel=1e-5)
    z, weights = np.polynomial.hermite_e.hermegauss(60)
    averaged = family.mean(linear._replace(mean=linear.mean + z)) @ weights / weights.sum()
    noise = Noise([({"mean": 1}, np.ones((1, 1)))])
    assert family.marginal_mean(linear, noise)[0] == pytest.approx(averaged, rel=1e-4)


@pytest.fixture(scope="module")
def cover():
    rng = np.random.default_rng(0)
    x = rng.normal(size=300)
    return pd.DataFrame({"x": x, "y": tl.OrderedBeta([-1, 3], x, concentration=5).rvs(rng=rng)})


def test_a_share_and_its_complement_give_mirrored_fits(cover, tmp_path):
    fit, mirrored = (
        tl.fit(f"{y} ~ x", cover, family="ordered_beta", rng=0) for y in ("y", "I(1 - y)")
    )
    low, high = "cutpoint[0|between]", "cutpoint[between|1]"
    ours, theirs = fit.summary()["mean"], mirrored.summary()["mean"]
    expected = -theirs[["Intercept", "x", high, low]].to_numpy()
    assert ours[["Intercept", "x", low, high]].to_numpy() == pytest.approx(expected, abs=0.03)
    fit.save(tmp_path / "cover.tallies")
    fit = tl.load(tmp_path / "cover.tallies")
    zeros = fit.predict(cover, quantity="zero").draws.mean()
    assert zeros == pytest.approx((cover["y"] == 0).mean(), abs=0.02)
    check = fit.check()
    assert check.passed
    assert check.frequencies["observed"][["0", "1"]].tolist() == [sum(cover.y == k) for k in (0, 1)]


def test_shares_without_ends_put_the_cutpoints_beyond_the_data(cover):
    fit = tl.fit("y ~ x", cover.query("0 < y < 1"), family="ordered_beta", ess=400, rng=0)
    assert fit.predict(cover, quantity="zero").draws.mean() < 0.01


def test_parts_per_million_are_fitted_as_well_as_percentages():
    shares = tl.Beta(mean=2e-6, concentration=1e7).rvs(200, rng=0)
    fit = tl.fit("y ~ 1", {"y": shares}, family="beta", ess=400, rng=0)
    assert np.exp(np.median(fit.draws["Intercept"])) == pytest.approx(shares.mean(), rel=0.01)
    assert np.median(fit.draws["concentration"]) == pytest.approx(1e7, rel=0.25)
    assert fit.check().passed


@pytest.mark.parametrize(
    ("family", "values", "message"),
    [
        ("beta", [0.2, 0.4, 1], "'y' is 1 in row 2.*family=\"ordered_beta\""),
        ("beta", [0, 1, 1], "binomial|ordered_beta"),
        ("ordered_beta", [0, 20, 45], r"'y' is 20 in row 1.*I\(y / 100\)"),
        ("ordered_beta", [0, 1, 1], 'always 0 or 1. Use family="binomial"'),
        ("ordered_beta", [0, 0.5, 0.5, 1], 'family="ordinal"'),
        ("binomial", [0, 0.4, 1], "'y' is 0.4 in row 1.*family=\"beta\""),
        ("binomial", [0, 3, 1], "'y' is 3 in row 1.*family=\"gamma_poisson\""),
        ("poisson", ["bus", "car"], "'y' is 'bus' in row 0.*family=\"categorical\""),
        ("beta", ["bus", "car"], "'y' is 'bus' in row 0.*family=\"categorical\""),
        ("poisson", ["1", "two"], "'y' is 'two' in row 1, but it must be a number"),
        ("poisson", [0, 0.4, 1], "'y' is 0.4 in row 1.*family=\"beta\""),
    ],
)
def test_a_wrong_outcome_names_the_family_that_takes_it(family, values, message):
    with pytest.raises(tl.InputError, match=message):
        tl.fit("y ~ 1", pd.DataFrame({"y": values}), family=family)


@pytest.mark.parametrize("repeats", [3, 30])
def test_shares_that_are_matched_exactly_have_a_proper_posterior(repeats):
    """For m shares and r terms, the likelihood is about concentration^((m - r) / 2)."""
    data = {"y": [0.25, 0.5] * repeats, "g": ["a", "b"] * repeats}
    fit = tl.fit("y ~ g", data, family="beta", rng=0)
    roots = (fit.draws["concentration"] / 15) ** 0.25  # 15 is 3/8 × 5/8 over (1/8)²
    assert roots.mean() == pytest.approx((3 + 4 * (repeats - 1)) / 2, rel=0.02)


def test_a_level_whose_shares_never_differ_has_a_finite_concentration():
    data = {"y": [0.05] * 8 + [0, 0.2, 0.5, 0.7, 0.4, 1], "g": list("a" * 9 + "b" * 5)}
    fit = tl.fit("y ~ g", data, family="ordered_beta", dispersion="g", rng=0)
    assert -20 < fit.draws["log_concentration:g[T.b]"].mean() < -5


def test_the_prior_does_not_widen_shares_that_hardly_differ():
    shares = np.random.default_rng(0).normal(0.512, 0.0005, 20)
    drawn = tl.fit("y ~ 1", {"y": shares}, family="beta", rng=0).draws["concentration"]
    assert np.median(drawn) == pytest.approx(0.25 / shares.var(ddof=1), rel=0.05)


def test_a_hurdle_takes_the_place_of_the_first_cutpoint():
    family, one = get_family("ordered_beta", hurdle="1"), np.ones(1)
    at = {"dispersion": np.log([[6.0]]), "hurdle": np.array([[0.4]]), "cutpoints": np.ones((1, 1))}
    linear = Linear(np.array([[0.2]]), **at)
    zero, p, whole = expit([0.4, 0.2, 0.2 - 1])
    density = (1 - zero) * (1 - whole) * stats.beta.pdf(0.3, 6 * p, 6 * (1 - p))
    found = np.exp(family.log_mass(linear, np.array([0, 0.3, 1]), one))[0]
    assert found == pytest.approx([zero, density, (1 - zero) * whole])
    assert family.mean(linear).item() == pytest.approx((1 - zero) * (whole + (1 - whole) * p))


def test_small_shares_with_zeros_and_no_ones_are_sampled_from_the_cutpoint_that_they_show():
    shares = tl.OrderedBeta([-5.5, 30], -4, concentration=50).rvs(1500, rng=1)
    fit = tl.fit("y ~ 1", {"y": shares}, family="ordered_beta", rng=1)
    assert "importance" in str(fit)
    assert fit.draws["Intercept"].size < 8000


@pytest.mark.parametrize("mirrored", [False, True])
def test_an_end_that_never_occurs_does_not_move_the_mean(mirrored):
    small = tl.OrderedBeta([-8.5, 40], -7, concentration=2000).rvs(200, rng=1)
    fit = tl.fit("y ~ 1", {"y": abs(mirrored - small)}, family="ordered_beta", rng=1)
    found = np.sort(abs(mirrored - fit.means().summary()[["lower", "upper"]].to_numpy()[0]))
    expected = small.mean() + np.array([-1.96, 1.96]) * stats.sem(small)
    assert found == pytest.approx(expected, rel=0.1)


def test_without_an_outcome_both_ends_are_expected():
    prior = tl.simulate_prior("y ~ x", {"x": [0, 1, 2]}, family="ordered_beta", rng=1)
    assert prior.priors["cutpoint[between|1]"].startswith("StudentT(4, 0, 2.5)")


def test_the_beta_kernel_in_single_precision_is_near_that_in_double():
    shares, ones = np.array([0.3, 0.5, 0.9]), np.ones(3)
    linear = {"mean": np.tile([-0.8, 0, 2], (40, 1)), "dispersion": np.linspace(-9, 4, 40)[:, None]}
    single, double = (
        get_family("beta")
        .kernel(Observed(shares.astype(kind), ones, ones, 0))(
            Linear(**{name: each.astype(kind) for name, each in linear.items()})
        )
        .value()
        for kind in (np.float32, np.float64)
    )
    assert single.dtype == np.float32
    assert single == pytest.approx(double, abs=2e-5)
