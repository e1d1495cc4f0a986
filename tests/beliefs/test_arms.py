import numpy as np
import pytest
from scipy import stats

import tallies as tl
from tallies.beliefs.ranking import chances_and_losses


def test_ten_against_twenty_in_a_hundred():
    arms = {
        name: tl.update(tl.Beta(1, 1), successes=k, trials=100)
        for name, k in [("A", 10), ("B", 20)]
    }
    comparison = tl.compare_arms(arms)
    table = comparison.table
    assert list(table) == ["mean", "lower", "upper", "p_best", "expected_loss"]
    assert table.loc["B", "p_best"] == pytest.approx(0.975173, abs=1e-6)
    assert table["expected_loss"].tolist() == pytest.approx([0.098519, 0.000479], abs=1e-6)
    assert comparison.best == "B"
    assert "Beta(1, 1)" in str(comparison)


def test_very_narrow_arms():
    comparison = tl.compare_arms({"A": tl.Beta(12401, 987601), "B": tl.Beta(12301, 987701)})
    assert comparison.rows[0].p_best == pytest.approx(0.738991, abs=1e-6)
    assert comparison.difference("A", "B").sf(1e-20) == pytest.approx(
        comparison.rows[0].p_best, abs=1e-10
    )


@pytest.mark.parametrize("powers", [[0.05, 0.5, 1, 2, 30], [1e6, 3e6], np.linspace(1, 9, 30)])
def test_any_number_of_arms_against_a_closed_form(powers):
    """The largest of Beta(a, 1) variables is Beta(Σ a, 1), and each wins in proportion to a."""
    a = np.array(powers)
    table = tl.compare_arms({i: tl.Beta(each, 1) for i, each in enumerate(a)}).table
    assert table["p_best"].to_numpy() == pytest.approx(a / a.sum(), rel=1e-7)
    assert table["expected_loss"].to_numpy() == pytest.approx(
        1 / (a + 1) - 1 / (a.sum() + 1), rel=1e-7
    )


@pytest.mark.parametrize("shapes", [(0.5, 0.5), (0.001, 0.003), (0.001, 2), (4, 1e9)])
def test_rates_against_the_beta_that_their_share_has(shapes):
    first, second = shapes
    comparison = tl.compare_arms({"a": tl.Gamma(first, first), "b": tl.Gamma(second, second * 2)})
    truth = stats.beta.sf(first / (first + 2 * second), first, second)
    assert comparison.rows[0].p_best == pytest.approx(truth, abs=1e-7)
    assert comparison.difference("a", "b").sf(0) == pytest.approx(truth, abs=1e-7)


def test_chances_with_poles_at_one():
    comparison = tl.compare_arms({"a": tl.Beta(1, 0.01), "b": tl.Beta(1, 0.03)})
    assert comparison.rows[0].p_best == pytest.approx(0.75, abs=1e-6)


def test_the_difference_of_normals_is_normal():
    found = tl.compare_arms({"a": tl.Normal(5, 3), "b": stats.norm(1, 4)}).difference("a", "b")
    x, truth = np.array([-30, 0, 4, 21]), stats.norm(4, 5)
    for method in ["pdf", "cdf", "sf"]:
        assert getattr(found, method)(x) == pytest.approx(
            getattr(truth, method)(x), rel=1e-8, abs=0
        )
    assert found.interval() == pytest.approx(truth.interval(0.95))
    assert (found.mean(), found.std()) == pytest.approx((4, 5))


def test_the_difference_of_uniforms_is_a_triangle():
    found = tl.compare_arms({"a": tl.Beta(1, 1), "b": tl.Beta(1, 1)}).difference("a", "b")
    assert found.pdf([-0.5, 0, 0.9]) == pytest.approx([0.5, 1, 0.1])
    np.testing.assert_allclose(found.hdi(0.75), [(-0.5, 0.5)])


@pytest.mark.parametrize("second", [0.5, 1.2, 2.5, 400])
def test_the_ratio_of_gammas_is_a_beta_prime(second):
    found = tl.compare_arms({"a": tl.Gamma(3, 2), "b": tl.Gamma(second, 5)}).ratio("a", "b")
    truth = stats.betaprime(3, second, scale=2.5)
    assert found.interval() == pytest.approx(truth.interval(0.95))
    assert found.pdf(truth.median()) == pytest.approx(truth.pdf(truth.median()))
    assert (found.mean(), found.var()) == pytest.approx((truth.mean(), truth.var()))


def test_a_label_cannot_command_the_terminal():
    assert "\x1b" not in str(tl.compare_arms({"\x1b[2J": tl.Beta(2, 3), "b": tl.Beta(3, 2)}))


@pytest.mark.parametrize(
    ("arms", "message"),
    [
        ({"a": tl.Beta(1, 1)}, "two or more"),
        ({"a": tl.Beta(1, 1), "b": tl.Gamma(1, 1)}, "like with like"),
        ({"a": tl.Beta(1, 1), "b": 0.3}, "Arm 'b' is 0.3"),
    ],
)
def test_bad_arms_are_refused(arms, message):
    with pytest.raises(tl.InputError, match=message):
        tl.compare_arms(arms)


def test_an_unknown_arm_gets_the_nearest_name():
    comparison = tl.compare_arms({"old": tl.Beta(2, 3), "new": tl.Beta(3, 2)})
    with pytest.raises(tl.InputError, match="Did you mean 'new'"):
        comparison.ratio("nwe", "old")


def test_contrasts_go_by_the_names_of_their_arms():
    arms = tl.compare_arms({"old": tl.Beta(11, 91), "new": tl.Beta(21, 81)})
    assert repr(arms.difference("new", "old")) == "new - old"
    assert str(arms.ratio("new", "old")).startswith("new / old: mean")


def test_a_prior_that_was_cut_is_shown_as_it_was_given():
    arms = {k: tl.update("Normal(0.1, 0.05)", successes=k, trials=100) for k in (10, 20)}
    assert "every arm is Normal(0.1, 0.05), cut to (0, 1)." in str(tl.compare_arms(arms))


@pytest.mark.parametrize("contrast", ["difference", "ratio"])
def test_the_densest_region_of_mixtures_has_level_ends_and_its_mass(contrast):
    two_humps = "Mixture([Beta(40, 10), Beta(10, 40), Beta(1, 1)], [0.45, 0.45, 0.1])"
    arms = tl.compare_arms({"a": two_humps, "b": tl.Beta(40, 40).robust(0.1)})
    distribution = getattr(arms, contrast)("a", "b")
    pieces = np.array(distribution.hdi(0.8))
    assert pieces.shape == (2, 2)
    assert np.diff(distribution.cdf(pieces)).sum() == pytest.approx(0.8, abs=1e-9)
    assert np.ptp(distribution.logpdf(pieces)) < 1e-8


def test_the_smallest_is_the_largest_of_the_mirror_images():
    shapes = [(3, 9), (0.01, 2), (0.02, 0.03), (40, 0.01), (900, 2000)]
    mirrored = chances_and_losses([tl.Beta(b, a) for a, b in shapes])
    found = chances_and_losses([tl.Beta(a, b) for a, b in shapes], smallest=True)
    assert np.array(found) == pytest.approx(np.array(mirrored), rel=1e-6, abs=1e-10)
    chances, losses = chances_and_losses([tl.Gamma(1, 1), tl.Gamma(1, 3)], smallest=True)
    assert [*chances, *losses] == pytest.approx([1 / 4, 3 / 4, 1 - 1 / 4, 1 / 3 - 1 / 4])
