import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import tallies as tl


@pytest.mark.parametrize(
    ("arguments", "options", "shapes"),
    [
        ((0.1, 0.3, 0.9), {}, (7.720, 32.65)),
        ((1e-5, 5e-5, 0.9), {}, (4.590, 171700)),
        ((1e-4, 5e-4), {"mode": 2.5e-4}, (7.371, 25479)),
    ],
)
def test_known_betas(arguments, options, shapes):
    prior = tl.Beta.elicit(*arguments, **options)
    assert (prior.a, prior.b) == pytest.approx(shapes, rel=2e-4)


def test_the_concentration_is_solved_for_and_the_mode_is_kept():
    prior = tl.Beta.elicit(0.05, 0.45, mode=0.25)
    assert prior.concentration == pytest.approx(19.772, abs=5e-4)
    assert prior.mode() == pytest.approx(0.25)
    assert repr(prior) == "Beta(5.443, 14.33)"


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.floats(-8, -0.001), st.floats(0.001, 0.999), st.floats(0.3, 0.9999))
def test_equal_tails_at_any_scale(exponent, share, mass):
    upper = 10**exponent
    lower, tail = share * upper, (1 - mass) / 2
    beta, gamma = (
        tl.Beta.elicit(lower, upper, mass),
        tl.Gamma.elicit(1e4 * lower, 1e4 * upper, mass),
    )
    assert (beta.cdf(lower), beta.sf(upper)) == pytest.approx((tail, tail), rel=1e-6)
    assert gamma.interval(mass) == pytest.approx((1e4 * lower, 1e4 * upper), rel=1e-7)


@pytest.mark.parametrize("family", [tl.Beta, tl.Gamma])
@pytest.mark.parametrize("centre", ["mode", "mean"])
@pytest.mark.parametrize("values", [(0, 0.05, 0.2), (0.6, 0.61, 0.9), (1e-9, 3e-9, 4e-9)])
def test_a_centre_and_a_mass(family, centre, values):
    lower, middle, upper = values
    prior = family.elicit(lower, upper, 0.99, **{centre: middle})
    assert getattr(prior, centre)() == pytest.approx(middle, rel=1e-9, abs=0)
    assert prior.cdf(upper) - prior.cdf(lower) == pytest.approx(0.99, abs=1e-9)


def test_a_mode_at_the_end_of_the_support():
    prior = tl.Beta.elicit(0, 0.1, mode=0)
    assert (prior.a, 0.9**prior.b) == pytest.approx((1, 0.05))


def test_quantiles_of_a_true_member_recover_it():
    quantiles = {p: stats.gamma.ppf(p, 3.3, scale=50) for p in (0.1, 0.5, 0.75, 0.99)}
    prior = tl.Gamma.elicit(quantiles=quantiles)
    assert (prior.shape, prior.rate) == pytest.approx((3.3, 0.02))


def test_other_quantiles_are_fitted_and_shown_beside_what_was_asked():
    quantiles = {0.1: 0.1, 0.5: 0.2, 0.9: 0.4}
    prior = tl.Beta.elicit(quantiles=quantiles)

    def loss(a, b):
        scores = stats.norm.ppf([stats.beta.cdf([*quantiles.values()], a, b), [*quantiles]])
        return ((scores[0] - scores[1]) ** 2).sum()

    nearby = [loss(prior.a * i, prior.b * j) for i in (0.99, 1, 1.01) for j in (0.99, 1, 1.01)]
    assert loss(prior.a, prior.b) == min(nearby)
    assert prior.targets[1] == ("50% quantile", 0.2, prior.median())
    assert "asked  achieved" in str(prior)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((0.4, 0.2), {}, "lower must be smaller"),
        ((10, 30), {}, "lower is 10; it must be a number from 0 to 1"),
        ((0.1, 0.3, 95), {}, "mass is 95"),
        ((0, 0.3), {}, "no room"),
        ((0.1, 0.3), {"mode": 0.5}, "must lie between"),
        ((0.1, 0.3), {"mode": 0.2, "mean": 0.2}, "takes"),
        ((0.01, 0.99), {"mode": 0.5}, "each has at least 98.0%"),
        ((0.1, 0.3), {"mode": 0.1}, "each has at most"),
        ((), {"quantiles": {0.5: 0.2}}, "two or more"),
        ((), {"quantiles": {0.1: 0.3, 0.9: 0.2}}, "must rise"),
    ],
)
def test_an_impossible_request_is_refused_with_the_reason(arguments, options, message):
    with pytest.raises(tl.InputError, match=message):
        tl.Beta.elicit(*arguments, **options)
