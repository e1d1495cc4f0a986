import numpy as np
import pytest

import tallies as tl


def test_one_component_is_worth_its_counts():
    assert tl.Beta(3, 17).effective_size() == 20
    assert tl.Gamma(4, 2.5).effective_size() == 2.5
    assert tl.Mixture(["Beta(3, 17)"] * 2, [1, 3]).effective_size() == pytest.approx(20)


def test_the_effective_size_is_the_expected_information_ratio():
    prior, step = tl.Mixture(["Beta(15, 50)", "Beta(4, 3)"], [0.7, 0.3]), 1e-5
    p = np.arange(2 * step, 1 - 1.5 * step, step)
    bend = -(prior.logpdf(p + step) - 2 * prior.logpdf(p) + prior.logpdf(p - step)) / step**2
    expected = (bend * p * (1 - p) * prior.pdf(p)).sum() * step
    assert prior.effective_size() == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("prior", "count", "size"),
    [(tl.Beta(11, 32), "successes", "trials"), (tl.Gamma(20, 25), "events", "exposure")],
)
def test_a_posterior_is_worth_the_prior_and_the_sample_on_average(prior, count, size):
    prior, counts = prior.robust(), range(6 if size == "trials" else 100)
    updates = [tl.update(prior, **{count: k, size: 5}) for k in counts]
    average = sum(np.exp(each.log_evidence) * each.posterior.effective_size() for each in updates)
    assert average == pytest.approx(prior.effective_size() + 5, rel=1e-4)


def test_a_robust_prior_gives_way():
    robust = tl.Mixture(["Beta(40, 10)", "Beta(8, 2)"], [0.5, 0.5]).robust(0.2)
    assert robust.weights == pytest.approx([0.4, 0.4, 0.2])
    assert tl.update(robust, successes=2, trials=40).posterior.mean() == pytest.approx(3 / 42, 0.01)
    assert tl.Gamma(30, 1e4).robust().mean() == pytest.approx(0.003)


def test_other_priors_are_refused():
    with pytest.raises(tl.InputError, match="needs Betas or Gammas"):
        tl.Mixture(["Beta(2, 2)", "Normal(0, 1)"], [1, 1]).robust()


@pytest.mark.parametrize("shape", [1, 1.01])  # the information ratio is -inf, and about -10
def test_without_a_positive_information_ratio_the_moments_give_the_size(shape):
    prior = tl.Mixture([tl.Beta(0.5, 0.5), tl.Beta(shape, shape)], [1, 1])
    variance = (1 / 8 + 1 / (8 * shape + 4)) / 2
    assert prior.effective_size() == pytest.approx(1 / 4 / variance - 1)
