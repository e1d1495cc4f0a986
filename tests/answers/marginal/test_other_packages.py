"""On a large table priors hardly matter, so maximum likelihood in other packages must agree.

Each reference is an estimate and its standard error for `large_table()`, beside the call that gave
it: emmeans 1.8.4 on R's `glm`, `MASS::glm.nb` and `MASS::polr`, and marginaleffects 0.6.0 on
statsmodels.
"""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import tallies as tl


def large_table():
    rng = np.random.default_rng(15)
    size = 6000
    dose, male = rng.choice(3, size, p=[0.5, 0.3, 0.2]), rng.random(size) < 0.3
    age = rng.normal(50 + 5 * dose, 10).round()
    eta = 0.4 * dose - 0.3 * male + 0.3 * dose * male + 0.03 * (age - 55)
    columns = {
        "dose": np.array(["a", "b", "c"])[dose],
        "sex": np.where(male, "m", "f"),
        "age": age,
        "cured": (rng.random(size) < expit(eta)).astype(int),
        "visits": rng.poisson(np.exp(eta) * rng.gamma(2, 0.5, size)),
        "rating": 1 + np.digitize(eta + rng.logistic(size=size), [-1, 0, 1.5]),
    }
    return pd.DataFrame(columns)


@pytest.fixture(scope="module")
def fits():
    families = {"cured": "binomial", "visits": "gamma_poisson", "rating": "ordinal"}
    table = large_table()
    return {
        name: tl.fit(f"{name} ~ dose * sex + age", table, family=family, rng=0)
        for name, family in families.items()
    }


def balanced(fit, by, **options):
    return fit.means(by, over="balanced", **options)


CASES = {
    "emmeans(cured, ~ dose)": (
        lambda f: balanced(f["cured"], "dose", quantity="link").draws,
        [-0.25398, 0.38411, 0.97931],
        [0.042, 0.0508, 0.0769],
    ),
    "emmeans(regrid(ref_grid(cured)), ~ dose)": (
        lambda f: balanced(f["cured"], "dose").draws,
        [0.4372, 0.59486, 0.72545],
        [0.0102, 0.0122, 0.0147],
    ),
    "contrast(emmeans(cured, ~ dose | sex, type='response'), 'revpairwise')": (
        lambda f: (
            balanced(f["cured"], ["dose", "sex"]).contrast("pairs", "odds_ratio", "sex").draws
        ),
        [1.6545, 2.4561, 1.4846, 2.1656, 4.7969, 2.2151],
        [0.121, 0.226, 0.143, 0.236, 0.714, 0.344],
    ),
    "contrast(emmeans(cured, ~ dose * sex), interaction='trt.vs.ctrl')": (
        lambda f: (
            balanced(f["cured"], ["dose", "sex"], quantity="link")
            .contrast(within="sex")
            .contrast()
            .draws
        ),
        [0.26922, 0.66939],
        [0.131, 0.172],
    ),
    "contrast(emmeans(regrid(ref_grid(visits)), ~ dose), 'eff')": (
        lambda f: balanced(f["visits"], "dose").contrast("mean").draws,
        [-0.77241, -0.22772, 1.0001],
        [0.0355, 0.0377, 0.0584],
    ),
    "contrast(emmeans(visits, ~ dose | sex, at=list(age=60), type='response'), 'consec')": (
        lambda f: (
            balanced(f["visits"], ["dose", "sex"], at={"age": 60})
            .contrast("previous", "ratio", "sex")
            .draws
        ),
        [1.4586, 1.5591, 1.8938, 2.2178],
        [0.0616, 0.0706, 0.124, 0.146],
    ),
    "emmeans(rating, ~ dose, mode='mean.class')": (
        lambda f: balanced(f["rating"], "dose", quantity="score").draws,
        [2.3085, 2.64, 2.9624],
        [0.0217, 0.0262, 0.0324],
    ),
    "emmeans(rating, ~ rating | sex, mode='prob')": (
        lambda f: balanced(f["rating"], "sex").draws,
        [0.20501, 0.19807, 0.35157, 0.24534, 0.21607, 0.19077, 0.33358, 0.25958],
        [0.00575, 0.00537, 0.00651, 0.00685, 0.0075, 0.0059, 0.00684, 0.0102],
    ),
    "avg_predictions(cured, variables={'dose': ['a', 'b', 'c']}, by='dose')": (
        lambda f: f["cured"].means("dose").draws,
        [0.45193, 0.595, 0.7091],
        [0.00945, 0.0112, 0.0139],
    ),
    "avg_comparisons(cured, variables={'dose': 'pairwise'})": (
        lambda f: f["cured"].effect("dose", compare="pairs").draws,
        [0.14307, 0.25718, 0.11411],
        [0.0148, 0.0172, 0.0177],
    ),
    "avg_comparisons(cured, variables={'dose': ['a', 'c']}, by='sex', comparison='ratioavg')": (
        lambda f: f["cured"].effect("dose", ["a", "c"], "sex", "ratio").draws,
        [1.4473, 1.8884],
        [0.0504, 0.0981],
    ),
    "avg_comparisons(cured, variables={'dose': ['a', 'c']}, comparison='lnoravg')": (
        lambda f: np.log(f["cured"].effect("dose", ["a", "c"], scale="odds_ratio").draws),
        [1.0839],
        [0.0793],
    ),
    "avg_slopes(cured, variables='age')": (
        lambda f: f["cured"].effect("age").draws,
        [0.0052651],
        [0.000616],
    ),
    "avg_predictions(cured, by='sex')": (
        lambda f: f["cured"].predict().average("sex").draws,
        [0.55496, 0.52929],
        [0.00751, 0.0109],
    ),
}


@pytest.mark.parametrize("call", CASES)
def test_estimates_and_their_errors_agree(fits, call):
    answer, estimates, errors = CASES[call]
    draws = answer(fits)
    assert np.abs((np.median(draws, axis=0) - estimates) / errors).max() < 0.15
    np.testing.assert_allclose(draws.std(axis=0), errors, rtol=0.07)
