"""What every family must do. A family in the registry is tested here without being named."""

import numpy as np
import pytest
from scipy import stats

from tallies.errors import InputError
from tallies.families import FAMILIES, Linear, Noise, Observed, Totals, get_family

ALL = [get_family(name) for name in FAMILIES]
ALL += [get_family(each.name, zero_inflation="1") for each in ALL if each.has_zero]
ALL += [get_family(name, hurdle="1") for name in FAMILIES if FAMILIES[name].support.has_ranges]
ALL += [
    get_family(name, link)
    for name in ("binomial", "beta_binomial", "ordinal", "ordinal_sequential", "ordered_beta")
    for link in ("probit", "cloglog")
]
ALL += [get_family("ordered_beta", link, hurdle="1") for link in ("logit", "cloglog")]
ALL += [get_family("ordinal", link, dispersion="x") for link in ("logit", "probit")]
# Unordered levels each have a predictor, and test_categories.py checks them.
ALL = [each for each in ALL if each.support.ordered or not each.support.has_levels]
LEVELS, ROWS = 4, 30
pytestmark = pytest.mark.parametrize(
    "family", ALL, ids=lambda f: f"{type(f).__name__}-{f.name}-{f.link.name}"
)


def only_if_listable(family):
    if family.support.resolution < 1:
        pytest.skip("shares have a density, which test_shares.py integrates")


def predictors(family, rng, draws=3, width=1, rows=ROWS):
    linear = Linear(
        rng.normal(0.5, 1, (draws, rows)) * (0.6 if family.link.name == "cloglog" else 1)
    )
    for predictor in family.predictors()[1:]:
        centre = 1 if predictor.name == "dispersion" else -1
        linear[predictor.name] = rng.normal(centre, 0.3 if predictor.divides else 1, (draws, width))
    if names := family.cutpoint_names(range(LEVELS)):
        linear["cutpoints"] = np.sort(rng.normal(0, 2, (draws, len(names))))
    return linear


def observe(family, linear, rng):
    trials = rng.integers(1, 15, ROWS).astype(float)
    outcome = family.simulate(linear, trials, rng)[0].astype(float)
    return Observed(outcome, trials, rng.integers(1, 4, ROWS).astype(float), LEVELS)


def assert_kernel_is_the_log_mass(family, linear, observed):
    value = family.kernel(observed)(linear).value()
    constant = family.log_mass(linear, observed.outcome, observed.trials) - value
    assert np.ptp(constant, axis=0) == pytest.approx(0, abs=1e-8)
    assert constant[:, observed.outcome == 0] == pytest.approx(0, abs=1e-8)


@pytest.mark.parametrize("width", [1, ROWS])
def test_the_kernel_is_the_log_mass_up_to_a_constant(family, width):
    rng = np.random.default_rng(0)
    linear = predictors(family, rng, width=width)
    assert_kernel_is_the_log_mass(family, linear, observe(family, linear, rng))


def test_it_still_is_at_the_extremes(family):
    only_if_listable(family)
    rng = np.random.default_rng(1)
    linear = predictors(family, rng, draws=6)
    observed = observe(family, linear, rng)
    linear.mean[:2] += [[-30], [8 if family.link.name in ("log", "logit") else 0.5]]
    if family.dispersion:
        linear.dispersion[2:] = [[-30], [9], [9.5], [35]]
    if family.support.name == "ratings" and family.link.name != "cloglog":
        linear.mean[2:5] += [[-1000], [1000], [900]]
        linear.cutpoints[4] += 900
    assert_kernel_is_the_log_mass(family, linear, observed)


@pytest.mark.parametrize("width", [1, ROWS])
def test_the_slopes_are_the_derivatives(family, width):
    rng = np.random.default_rng(2)
    linear = predictors(family, rng, width=width)
    observed = observe(family, linear, rng)
    kernel = family.kernel(observed)
    slopes = kernel(linear).slopes()
    for name, values in linear.items():
        direction = rng.normal(size=values.shape)
        up, down = (
            kernel(linear._replace(**{name: values + step * direction})).value() @ observed.weights
            for step in (1e-6, -1e-6)
        )
        along = getattr(slopes, name) * direction
        expected = along.sum(axis=1) if name == "cutpoints" else along @ observed.weights
        assert (up - down) / 2e-6 == pytest.approx(expected, rel=1e-5, abs=1e-5)


def test_simulation_mass_and_mean_agree(family):
    only_if_listable(family)
    rng = np.random.default_rng(3)
    one, trials = predictors(family, rng, draws=1, rows=1), np.array([12.0])
    support = np.arange({"successes": 13, "counts": 5000, "ratings": LEVELS}[family.support.name])
    mass = np.exp(family.log_mass(one, support.astype(float), trials))[0]
    assert mass.sum() == pytest.approx(1)
    mean = {"successes": mass @ support / 12, "counts": mass @ support, "ratings": mass}
    assert family.mean(one)[0, 0] == pytest.approx(mean[family.support.name])

    many = one._replace(mean=one.mean.repeat(20_000, axis=1))
    counts = np.bincount(family.simulate(many, trials, rng)[0].astype(int), minlength=len(mass))
    common = mass > 1e-3
    expected = mass[common] / mass[common].sum() * counts[common].sum()
    assert stats.chisquare(counts[common], expected).pvalue > 1e-4


def masses(family, linear):
    """The outcomes of 12 trials, as `distribution` counts them, and the mass at each."""
    size = {"successes": 13, "counts": 3000, "ratings": LEVELS}[family.support.name]
    codes, trials = np.arange(size, dtype=float), np.full(size, 12.0)
    wide = linear._replace(mean=linear.mean.repeat(size, axis=1))
    return codes + (family.support.name == "ratings"), np.exp(family.log_mass(wide, codes, trials))


def test_the_distribution_and_the_variance_are_those_of_the_mass(family):
    only_if_listable(family)
    rng, trials = np.random.default_rng(4), np.array([12.0])
    linear = predictors(family, rng, rows=1)
    values, mass = masses(family, linear)
    mean = mass @ values
    variance = mass @ values**2 - mean**2
    whole = family.distribution(linear, trials)
    assert family.variance(linear, trials)[:, 0] == pytest.approx(variance)
    assert whole.mean()[:, 0] == pytest.approx(mean)
    assert whole.pmf(values) == pytest.approx(mass)
    below = mass.cumsum(axis=1)
    assert whole.cdf(values[:20]) == pytest.approx(below[:, :20])
    assert whole.sf(values[:20]) == pytest.approx(1 - below[:, :20], abs=1e-9)
    assert whole.ppf(0.6)[:, 0].tolist() == values[(below < 0.6).sum(axis=1)].tolist()
    drawn = whole.rvs((5000, 3, 1), rng).mean(axis=0)[:, 0]
    assert (abs(drawn - mean) < 4.5 * np.sqrt(variance / 5000)).all()


def test_the_marginal_mean_is_that_of_the_mass_averaged_over_normal_noise(family):
    only_if_listable(family)
    linear = predictors(family, np.random.default_rng(5), rows=1)
    sd = np.array([[0.0], [0.3], [0.6]])
    nodes, weights = np.polynomial.hermite_e.hermegauss(31)
    found = [masses(family, linear._replace(mean=linear.mean + sd * node)) for node in nodes]
    values, mass = found[0][0], np.average([mass for _, mass in found], axis=0, weights=weights)
    mean = {"successes": mass @ values / 12, "counts": mass @ values, "ratings": mass}
    assert family.marginal_mean(linear, Noise([({"mean": 1}, sd**2)]))[:, 0] == pytest.approx(
        mean[family.support.name], rel=1e-5
    )


def test_the_pooled_start_is_finite_when_all_outcomes_are_zero(family):
    totals = Totals(10, 0, 50, 10, 0, np.array([10.0, 0, 0, 0]))
    assert np.isfinite(family.pooled(totals)).all()


def test_a_misspelt_name_is_answered_with_the_right_one(family):
    with pytest.raises(InputError, match=f"Did you mean '{family.name}'"):
        get_family(family.name.title() + "s")
