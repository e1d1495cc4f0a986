import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import tallies as tl

DRAWS = {
    "binomial": lambda eta, rng: rng.binomial(1, expit(eta)),
    "gamma_poisson": lambda eta, rng: rng.poisson(rng.gamma(3, np.exp(eta))),
    "ordinal": lambda eta, rng: np.digitize(rng.logistic(eta), [-1, 0, 1]),
}


def checked(formula, data, family):
    return tl.fit(formula, data, family=family, ess=100, rng=0).check()


def misfits(check):
    return set(check.table.query("misfit").index)


@pytest.mark.parametrize("family", DRAWS)
def test_a_curve_fitted_as_a_line_names_its_predictor(family):
    rng = np.random.default_rng(0)
    x, z = rng.normal(size=(2, 500))
    data = {"x": x, "z": z, "y": DRAWS[family](x / 2 - 0.4 * x**2 + z / 2, rng)}
    check = checked("y ~ z + x", data, family)
    assert "pattern in x" in misfits(check)
    assert "pattern in z" not in misfits(check)
    assert any(each.startswith("The outcome follows x") for each in check.findings)
    assert checked("y ~ z + x + I(x ** 2)", data, family).passed


def test_a_curve_in_a_few_large_rows_is_not_only_called_overdispersion():
    dose = np.linspace(-2, 2, 12)
    y = np.random.default_rng(0).binomial(200, expit(dose - dose**2 / 3))
    check = checked("y | trials(n) ~ dose", {"y": y, "n": 200, "dose": dose}, "binomial")
    assert "pattern in dose" in misfits(check)


def test_overdispersion_is_no_pattern():
    rng = np.random.default_rng(0)
    data = {"x": rng.normal(size=400), "arm": rng.choice(list("abcd"), 400)}
    data["y"] = rng.negative_binomial(1, 0.05, 400)
    assert misfits(checked("y ~ x + arm", data, "poisson")) == {
        "variance ratio",
        "zeros",
        "largest",
    }


@pytest.mark.parametrize(
    ("wrong", "right", "remedy"),
    [("x + (1 | g)", "x + (1 + x | g)", "group term"), ("x + g", "x * g", "interaction")],
)
def test_a_slope_that_differs_by_group_is_named(wrong, right, remedy):
    rng = np.random.default_rng(0)
    x, g = rng.normal(size=600), rng.integers(6, size=600)
    data = {"x": x, "g": np.array(list("abcdef"))[g], "y": DRAWS["binomial"](x * (g - 2) / 2, rng)}
    (finding,) = checked(f"y ~ {wrong}", data, "binomial").findings
    assert finding.startswith("The effect of x differs by g")
    assert remedy in finding
    assert checked(f"y ~ {right}", data, "binomial").passed


def test_groups_whose_intercepts_may_not_vary_are_named():
    rng = np.random.default_rng(0)
    g = rng.integers(8, size=400)
    data = {"x": rng.normal(size=400), "g": g, "y": DRAWS["binomial"]((g - 4) / 2, rng)}
    assert "has (1 | g)" in checked("y ~ x + (0 + x | g)", data, "binomial").findings[0]


def test_weights_give_the_patterns_of_repeated_rows():
    short = pd.DataFrame({"x": np.repeat(range(5), 2), "y": [0, 1] * 5})
    short["w"] = [30, 10, 20, 20, 15, 25, 20, 20, 28, 12]
    tallied = checked("y | weights(w) ~ x", short, "binomial").table
    repeated = checked("y ~ x", short.loc[short.index.repeat(short.w)], "binomial").table
    assert tallied.misfit["pattern in x"]
    pd.testing.assert_frame_equal(tallied, repeated)


@pytest.mark.parametrize("name", ["arm", "x"])
def test_a_spread_that_changes_with_a_predictor_is_named(name):
    rng = np.random.default_rng(1)
    data = {"x": rng.uniform(size=300), "arm": rng.integers(2, size=300)}
    shape = 10 ** (1 - data[name])
    data["y"] = rng.poisson(rng.gamma(shape, 20 / shape))
    check = checked("y ~ x + arm", data, "gamma_poisson")
    assert misfits(check) - {"largest"} == {f"spread by {name}"}
    assert check.findings[-1].endswith("Add it to the dispersion formula.")
    right = tl.fit("y ~ x + arm", data, family="gamma_poisson", dispersion=name, ess=100, rng=0)
    assert right.check().passed
