import subprocess
import sys

import numpy as np
import pytest
from scipy import integrate, stats

import tallies as tl

MIXTURE = tl.Mixture([tl.Beta(40, 10), tl.Beta(1, 1)], [0.8, 0.2])


@pytest.mark.parametrize(("shape", "evidence"), [(1, 1 / 19), (5, 0.08154774)])
def test_twelve_in_eighteen(shape, evidence):
    result = tl.update(tl.Beta(shape, shape), successes=12, trials=18)
    assert result.posterior == tl.Beta(shape + 12, shape + 6)
    assert np.exp(result.log_evidence) == pytest.approx(evidence, abs=1e-8)
    assert result.predictive(trials=10) == tl.BetaBinomial(10, a=shape + 12, b=shape + 6)
    assert f"Beta({shape + 12}, {shape + 6})" in str(result)


def test_events_in_an_exposure():
    result = tl.update("Gamma(2, 0.5)", events=9, exposure=3.5)
    evidence, _ = integrate.quad(
        lambda r: stats.gamma.pdf(r, 2, scale=2) * stats.poisson.pmf(9, 3.5 * r), 0, 40
    )
    assert result.posterior == tl.Gamma(11, 4)
    assert result.log_evidence == pytest.approx(np.log(evidence))
    assert result.predictive(exposure=2) == tl.GammaPoisson(5.5, shape=11)


def test_counts_in_categories():
    result = tl.update(tl.Dirichlet([1, 1, 1]), counts=[1, 2, 3])
    assert result.posterior == tl.Dirichlet([2, 3, 4])
    assert np.exp(result.log_evidence) == pytest.approx(1 / 28)
    assert result.predictive(trials=9).mean() == pytest.approx([2, 3, 4])


@pytest.mark.parametrize("prior", [tl.Beta(2, 3), MIXTURE, tl.Normal(0.5, 0.2)], ids=repr)
def test_rows_at_once_equal_one_after_another(prior):
    first = tl.update(prior, successes=3, trials=10)
    second = tl.update(first.posterior, successes=9, trials=12)
    both = tl.update(prior, successes=[3, 9], trials=[10, 12])
    assert both.log_evidence == pytest.approx(first.log_evidence + second.log_evidence, abs=1e-9)
    assert both.posterior.interval() == pytest.approx(second.posterior.interval(), abs=1e-9)


def test_a_mixture_shifts_its_weights_and_points_out_the_conflict():
    result = tl.update(MIXTURE, successes=5, trials=20)
    assert result.posterior.weights[0] == pytest.approx(0.00103046, abs=1e-8)
    assert result.posterior.components == (tl.Beta(45, 25), tl.Beta(6, 16))
    assert "conflict" in str(result)
    assert result.predictive(trials=1).pmf(1) == pytest.approx(result.posterior.mean())


def test_a_weight_of_zero_stays_zero_and_a_tiny_one_can_recover():
    parts = [tl.Beta(9000, 1000), tl.Beta(1000, 9000)]
    assert tl.update(tl.Mixture(parts, [0, 1]), successes=9, trials=9).posterior.weights[0] == 0
    middle = tl.update(tl.Mixture(parts, [1, 1]), successes=0, trials=1000).posterior
    assert tl.update(middle, successes=1000, trials=1000).posterior.weights == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("prior", "data", "conflict"),
    [
        (tl.Beta(40, 10), {"successes": 5, "trials": 20}, True),
        (tl.Beta(0.5, 500), {"successes": 50, "trials": 100}, True),
        (tl.LogNormal(0, 0.2), {"events": 50, "exposure": 2}, True),
        (MIXTURE, {"successes": 15, "trials": 20}, False),
        (tl.Beta(1, 1), {"successes": 3, "trials": 10**7}, False),
        (tl.Beta(0.5, 0.5), {"successes": 0, "trials": 0}, False),
        (tl.Gamma(0.001, 0.001), {"events": 500, "exposure": 1}, False),
    ],
)
def test_only_a_real_conflict_is_noted(prior, data, conflict):
    assert bool(tl.update(prior, **data).notes) == conflict


def test_a_prior_is_cut_to_where_the_unknown_can_be():
    result = tl.update(tl.Normal(0, 1), events=0, exposure=0)
    means = [result.prior.mean(), result.posterior.mean()]
    np.testing.assert_allclose(means, np.sqrt(2 / np.pi), rtol=1e-13)
    assert result.log_evidence == pytest.approx(0, abs=1e-10)
    assert "50% of its mass outside" in result.notes[0]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (
            {"successes": 20, "trials": 18},
            "successes is 20; it must be at most the number of trials, 18",
        ),
        ({"successes": [1, 20], "trials": 18}, r"successes\[1\] is 20"),
        ({"successes": -1, "trials": 18}, "successes is -1"),
        ({"successes": 2.5, "trials": 18}, "successes is 2.5"),
        ({"successes": 2}, "update takes"),
        ({"events": 3, "exposure": 0}, "exposure is 0"),
        ({"counts": [1, 2]}, "Dirichlet"),
        ({"likelihood": 3}, "give a function"),
        ({"successes": 1, "trials": 2, "support": (2, 3)}, "zero everywhere"),
    ],
)
def test_impossible_data_are_refused(data, message):
    with pytest.raises(tl.InputError, match=message):
        tl.update(tl.Beta(1, 1), **data)


def test_the_wrong_kind_of_prediction_is_refused():
    with pytest.raises(tl.InputError, match=r"predictive\(trials=\)"):
        tl.update(tl.Beta(1, 1), successes=1, trials=2).predictive(exposure=3)


def test_the_first_steps_load_no_heavy_library():
    script = (
        "import sys, tallies as tl\n"
        "result = tl.update(tl.Beta.elicit(0.1, 0.3), successes=1, trials=4)\n"
        "str(result), str(tl.compare_arms({'a': result, 'b': tl.Beta(1, 1)}))\n"
        "heavy = {'pandas', 'matplotlib', 'scipy.stats', 'scipy.optimize', 'scipy.integrate'}\n"
        "print(*heavy & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_rounding_error_in_a_count_is_forgiven():
    assert tl.update(tl.Beta(1, 1), successes=0.07 * 100, trials=7).posterior == tl.Beta(8, 1)
    rows = tl.update(tl.Gamma(1, 1), events=[0.29 * 100, 0.3 - 0.1 - 0.2], exposure=1)
    assert rows.posterior == tl.Gamma(30, 3)
    with pytest.raises(tl.InputError, match=r"successes is 7\.00001"):
        tl.update(tl.Beta(1, 1), successes=7.00001, trials=100)


def test_the_probability_of_a_range():
    result = tl.update("Beta(1, 1)", successes=3, trials=3)  # its cdf is p ** 4
    assert result.probability(above=0.5) == pytest.approx(15 / 16)
    assert result.probability(above=0.9, below=0.95) == pytest.approx(0.95**4 - 0.9**4)
    assert result.probability(below=1e-9) == pytest.approx(1e-36, rel=1e-9, abs=0)
    with pytest.raises(tl.InputError, match="swap"):
        result.probability(above=0.6, below=0.4)


def test_bayes_factors_against_a_point():
    expected = 1 / 11 / (45 / 1024)  # a flat prior makes all 11 counts equally probable
    rows = tl.update("Beta(1, 1)", successes=[5, 3], trials=[6, 4])
    assert rows.bayes_factor(0.5) == pytest.approx(expected)
    shares = tl.update(tl.Dirichlet([1, 1]), counts=[8, 2])
    assert shares.bayes_factor([0.5, 0.5]) == pytest.approx(expected)
    given = tl.update("Beta(1, 1)", likelihood=lambda p: p**8 * (1 - p) ** 2)
    assert given.bayes_factor(0.5) == pytest.approx(expected)
    assert rows.bayes_factor(0) == float("inf")
    with pytest.raises(tl.InputError, match="cannot be"):
        rows.bayes_factor(50)
