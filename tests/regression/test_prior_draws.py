import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import tallies as tl


def follows(draws, truth):
    return stats.kstest(draws.ravel(), truth.cdf).pvalue > 1e-3


def test_given_priors_come_back_as_written(table):
    priors = {"Intercept": "Normal(1, 2)", "x": "StudentT(3, 0, 0.1)", "shape": "Normal(0, 3)"}
    priors |= {"sd": "Exponential(2)", "cor": "LKJ(3)"}
    formula, data = "y ~ x + (1 + x + h | g)", table[["x", "g", "h"]]
    prior = tl.simulate_prior(formula, data, family="gamma_poisson", priors=priors, rng=0)
    assert follows(prior.draws["Intercept"], stats.norm(1, 2))
    assert follows(prior.draws["x"], stats.t(3, 0, 0.1))
    assert follows(prior.draws["shape"], stats.halfnorm(0, 3))
    assert follows(prior.draws["sd(x|g)"], stats.expon(0, 0.5))
    for name in ("cor(Intercept,x|g)", "cor(x,h|g)"):
        assert follows(prior.draws[name], stats.beta(3.5, 3.5, -1, 2))
    assert prior.predict().draws.shape == (4000, len(table))


def test_default_cutpoints_are_uniform_over_the_level_probabilities():
    prior = tl.simulate_prior(
        "y ~ 1", {"y": [1] * 50}, family="ordinal", levels=[1, 2, 3, 4], rng=0
    )
    assert follows(expit(prior.draws["cutpoint[2|3]"]), stats.beta(2, 2))


def test_cutpoint_priors_that_defy_the_order_are_refused():
    priors = {"cutpoint[1|2]": "Normal(9, 0.1)", "cutpoint[2|3]": "Normal(0, 0.1)"}
    with pytest.raises(tl.InputError, match="increasing order"):
        tl.simulate_prior("y ~ 1", {"y": [1, 2, 3]}, family="ordinal", priors=priors, ess=100)


@pytest.mark.parametrize("priors", [{}, {"sd": "Gamma(4, 4)", "cor": "LKJ(3)"}])
def test_a_fit_to_no_information_is_the_prior(priors, table):
    """The sampler's densities and Jacobians, against direct draws."""
    data = table[:24].assign(y=0, tiny=1e-43, x=table["x"] / 4, h=table["h"] / 4)
    arguments = "y ~ x + offset(log(tiny)) + (1 + x + h | g)", data
    options = {"family": "poisson", "priors": {"Intercept": "Normal(0, 1)"} | priors, "rng": 0}
    fit, prior = tl.fit(*arguments, **options), tl.simulate_prior(*arguments, **options)
    for name, draws in fit.draws.items():
        shares = [np.mean(draws < each) for each in np.quantile(prior.draws[name], [0.1, 0.5, 0.9])]
        assert shares == pytest.approx([0.1, 0.5, 0.9], abs=0.05), name
