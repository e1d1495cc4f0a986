import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from tallies.design import build_design
from tallies.families.supports import CountSupport


@pytest.fixture
def data():
    rng, n = np.random.default_rng(1), 80
    return pd.DataFrame(
        {
            "y": np.arange(n),  # keeps the rows apart and in order
            "x": rng.normal(size=n),
            "z": rng.gamma(2, size=n),
            "two": rng.choice([3, 7], n, p=[0.8, 0.2]),
            "a": rng.choice(list("pqr"), n),
            "g": rng.integers(0, 6, n),
        }
    )


def matrices(terms, data):
    rows = build_design(f"y ~ {terms}", data, outcome=CountSupport()).rows
    return np.vstack([rows.matrix(), *(group.matrix for group in rows.groups)])


@pytest.mark.parametrize(
    "terms",
    [
        "x * a * z",
        "a / x",
        "0 + a * x",
        "x + I(x**2) + I(x**3)",
        "x + z + I(x * z)",
        "a * poly(x, 2, raw=True)",
        "poly(x, 3)",
        "bs(x, df=5)",
        "cr(x, df=4, constraints='center')",
        "x + (x * a | g)",
    ],
)
def test_neither_units_nor_origin_matter(data, terms):
    moved = data.assign(x=1e6 * data.x + 1e9)
    assert_allclose(matrices(terms, moved), matrices(terms, data), atol=1e-9)


@pytest.mark.parametrize("terms", ["0 + x", "x:z", "x + a:x", "I(x**2)", "(x || g)", "(0 + x | g)"])
def test_units_never_matter(data, terms):
    assert_allclose(matrices(terms, data.assign(x=1e6 * data.x)), matrices(terms, data), atol=1e-9)


def test_variables_are_scaled_by_the_sd_or_the_range(data):
    _, x, two, product = matrices("x * two", data)
    assert_allclose(x, (data.x - data.x.mean()) / data.x.std())
    assert_allclose(two, (data.two - data.two.mean()) / 4)
    assert_allclose(product, x * two - np.mean(x * two))


def test_uncorrelated_slopes_keep_their_origin(data):
    assert_allclose(matrices("(1 + x || g)", data)[2], data.x / data.x.std())


def test_to_user_is_triangular_and_ignores_collinearity(data):
    design = build_design("y ~ x * z * a", data.assign(z=2 * data.x), outcome=CountSupport())
    to_user = design.recipe.columns["mean"].to_user
    assert not np.tril(to_user, -1).any()
    assert_allclose(to_user[[1, 2], [1, 2]], [1 / data.x.std(), 0.5 / data.x.std()])


@pytest.mark.parametrize("value", [0, 0.1, 1e9])
def test_a_constant_predictor_is_a_column_of_zeros(data, value):
    assert not matrices("x + scale(x)", data.assign(x=value))[1:].any()


def test_an_empty_cell_is_finite(data):
    assert np.isfinite(matrices("a * C(two)", data[(data.a != "r") | (data.two == 3)])).all()
