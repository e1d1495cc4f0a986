from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tallies as tl
from tallies.answers.quantity import Asked, quantity_for
from tallies.answers.residuals import against, calibration


@pytest.mark.parametrize("family", ["gamma_poisson", "ordinal"])
def test_residuals_of_a_right_model_are_standard_normal(large, family):
    assert stats.kstest(large[family].residuals(rng=0), "norm").pvalue > 0.01


def test_small_groups_do_not_make_a_right_model_look_wrong():
    rng = np.random.default_rng(0)
    group = np.arange(600) // 2
    data = {"g": group, "y": rng.normal(0, 2, 300)[group] + rng.logistic(size=600) > 0}
    fit = tl.fit("y ~ (1 | g)", data, family="binomial", ess=100, rng=0)
    quantity = quantity_for(fit)
    table, found = calibration(fit, quantity), fit.residuals(rng=0)
    assert table.observed.between(table.lower, table.upper).mean() > 0.8
    assert found.std() == pytest.approx(1, abs=0.08)
    assert abs(np.corrcoef(against(fit, None, quantity)[0], found)[0, 1]) < 0.12


def test_each_lies_between_its_outcomes_predictive_tails(fit, table):
    if fit.parameters.effects:  # held against one draw
        fit = replace(fit, parameters=fit.parameters[np.zeros(500, int)])
    simulated = np.vstack([fit.predict(table, "outcome", rng=seed).draws for seed in range(10)])
    outcome = table[fit.design.recipe.outcome_name].to_numpy()
    found = stats.norm.cdf(fit.residuals(rng=0))
    assert ((simulated < outcome).mean(axis=0) - 0.04 < found).all()
    assert (found < (simulated <= outcome).mean(axis=0) + 0.04).all()


def test_the_index_is_kept_and_a_far_outlier_is_finite():
    data = pd.DataFrame({"y": [3] * 300 + [np.nan, 90]}, index=np.arange(302) + 7)
    found = tl.fit("y ~ 1", data, family="poisson", ess=100, rng=0).residuals(rng=0)
    assert found.index.equals(data.index)
    assert found.isna().tolist() == data.y.isna().tolist()
    assert found[:300].nunique() == 300
    assert 15 < found.iloc[-1] < 25


def test_calibration_shows_a_wrong_curve_but_not_a_right_one(large):
    def outside(fit, **asked):
        table = calibration(fit, quantity_for(fit, Asked(**asked)))
        return 1 - table.observed.between(table.lower, table.upper).mean()

    assert outside(large["ordinal"]) < 0.2
    assert outside(large["gamma_poisson"], quantity="zero") < 0.2
    x = np.linspace(0, 1, 600)
    data = {"x": x, "y": np.random.default_rng(0).poisson(1 + 40 * np.sqrt(x))}
    assert outside(tl.fit("y ~ x", data, family="poisson", ess=100, rng=0)) > 0.4
