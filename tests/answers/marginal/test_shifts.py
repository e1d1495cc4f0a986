import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import tallies as tl
from tallies.answers.marginal import shifts


@pytest.fixture(scope="module")
def table():
    rng, n = np.random.default_rng(0), 720
    level, x = np.arange(n) % 72, rng.normal(size=n)
    score = rng.normal(0, 0.3, 72)[level] + 0.5 * x
    return pd.DataFrame(
        {
            "f": [f"level {each:02}" for each in level],
            "x": x,
            "count": rng.poisson(np.exp(1 + score)),
            "rating": np.digitize(score + rng.logistic(size=n), [-1, 1]) + 1,
        }
    )


@pytest.mark.parametrize(
    ("formula", "options", "interpolated"),
    [
        ("count ~ 0 + x + f", {"family": "poisson"}, 72),
        ("rating ~ f + x", {"family": "ordinal"}, 72),
        ("rating ~ x + (1 | f)", {"family": "ordinal"}, 72),
        ("count ~ x + (1 + x | f)", {"family": "poisson"}, 0),
        ("count ~ f * x", {"family": "poisson"}, 0),
        ("count ~ f + x", {"family": "gamma_poisson", "zero_inflation": "x"}, 72),
    ],
)
def test_means_of_many_levels_are_those_summed_one_by_one(
    monkeypatch, table, formula, options, interpolated
):
    fit, served, original = (
        tl.fit(formula, table, ess=100, rng=0, **options),
        [],
        shifts._interpolated,
    )
    monkeypatch.setattr(
        shifts, "_interpolated", lambda *a: served.append(original(*a)) or served[-1]
    )
    quick = fit.means("f").draws
    assert max(len(served[0]), 1) == max(interpolated, 1)
    monkeypatch.setattr(shifts, "MANY", np.inf)
    assert_allclose(quick, fit.means("f").draws, rtol=1e-7)


def test_a_function_that_is_too_rough_is_not_interpolated():
    wanted = np.array([[-0.3, 0.8]])
    assert shifts._through_nodes(lambda x: np.array([1 + abs(x - 0.1)]), wanted, 72) is None
    found = shifts._through_nodes(lambda x: np.array([np.sin(2 * x)]), wanted, 72)
    assert_allclose(found, np.sin(2 * wanted), atol=1e-9)


@pytest.mark.parametrize(
    ("formula", "variable", "values"),
    [
        ("count ~ s(x)", "x", np.linspace(-2, 2, 30)),
        ("count ~ rw(day)", "day", np.arange(30)),
        ("count | trunc(ub=top) ~ x", "top", np.arange(1, 31)),
    ],
)
def test_a_variable_that_does_more_than_shift_has_the_same_means_among_many_values_as_few(
    table, formula, variable, values
):
    day = np.arange(len(table)) % 30
    counts = np.random.default_rng(1).poisson(np.exp(1 + np.sin(2 * table["x"]) + day / 30))
    data = table.assign(count=counts, day=day, top=60 + day)
    fit = tl.fit(formula, data, family="poisson", ess=100, rng=0)
    many, few = (fit.means(at={variable: list(each)}).draws for each in (values, values[::6]))
    assert_allclose(many[:, ::6], few, rtol=1e-7)
