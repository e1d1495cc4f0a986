import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tallies as tl

LEVELS = ["none", "some", "much"]
DATA = pd.DataFrame({"dose": LEVELS, "y": [10, 11, 25], "n": 40})


def test_it_matches_quadrature():
    priors = {"Intercept": "Normal(0, 2)", "coefficients": "Normal(0, 2)"}
    formula = f"y | trials(n) ~ mo(dose, levels={LEVELS})"
    fit = tl.fit(formula, DATA, family="binomial", priors=priors, ess=8000, rng=0)
    grid = np.meshgrid(np.linspace(-4, 2, 90), np.linspace(-2, 5, 90), np.arange(0.005, 1, 0.01))
    start, whole, share = grid
    log = -(start**2 + whole**2) / 8
    for y, part in zip(DATA.y, (0, share, 1), strict=True):
        log += stats.binom.logpmf(y, 40, stats.logistic.cdf(start + whole * part))
    names = "Intercept", "mo(dose)", "share(mo(dose))[none|some]"
    for name, values in zip(names, grid, strict=True):
        mean = np.average(values, weights=np.exp(log))
        assert fit.draws[name].mean() == pytest.approx(mean, abs=0.04 * fit.draws[name].std())
    assert fit.plot().axes[-1].get_title("left") == "Shares"
    ratios = fit.summary(exponentiate=True)["median"]
    assert ratios["mo(dose)"] == pytest.approx(np.exp(np.median(fit.draws["mo(dose)"])), rel=1e-3)
    assert fit.means("dose").summary().index.tolist() == LEVELS
    assert [x.get_text() for x in fit.plot("terms").axes[0].get_xticklabels()] == LEVELS


def test_the_order_comes_from_numbers_or_categories_and_is_never_guessed():
    def steps(dose):
        fit = tl.simulate_prior("y ~ mo(dose)", {"dose": dose}, family="poisson", ess=100)
        return [name.partition("[")[2] for name in fit.draws if name.startswith("share")]

    assert steps([10, 2, 1]) == ["1|2]", "2|10]"]
    assert steps(pd.Categorical(["much", "none"], LEVELS, True)) == ["none|some]", "some|much]"]
    assert steps([0, 1]) == []
    with pytest.raises(tl.InputError, match="needs the order"):
        steps(LEVELS)
