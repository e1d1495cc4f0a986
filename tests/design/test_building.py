import json
from itertools import chain

import formulaic
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import tallies as tl
from tallies.design import build_design, rebuild_design
from tallies.families.supports import CountSupport
from tallies.io.serialising import (
    recipe_from_plain,
    recipe_to_plain,
    table_from_plain,
    table_to_plain,
)

FORMULAS = [
    "1",
    "x",
    "0 + x",
    "x * z",
    "x:z",
    "x + x:z",
    "a",
    "0 + a",
    "a - 1 + x",
    "a * b",
    "a:b",
    "0 + a:b",
    "b + a:b",
    "a:b + b:c",
    "a:b:c",
    "a * b * c * x",
    "a / x",
    "a / b / c",
    "x %in% a",
    "x + a:x",
    "0 + a:x",
    "0 + a * x",
    "z:x + b:a + x + b",
    "(a + x + z) ** 2",
    "(a + b + x) ^ 3 - a:b",
    "(a + b):(x + z)",
    "flag * x",
    "C(flag) + C(k)",
    "C(k, contr.treatment(base=2)) * x",
    "C(a, Treatment('q'))",
    'C(a, Treatment(reference="r")):x',
    "C(a, levels=['r', 'p', 'q'])",
    "C(a, contr.SAS)",
    "C(a, Sum) * C(b, contr.helmert)",
    "0 + C(a, contr.sum) + C(k, contr.poly) + C(c, Diff):x",
    "log(z) + np.sqrt(z) + exp(x) + log10(z):a + np.abs(x) + np.log1p(z) + log2(k)",
    "x + I(x**2) + {x ** 3}",
    "a * (x + I(x**2))",
    "x + z + I(x*z)",
    "I(x**2):z + I(x / z - 1)",
    "I(x > 0) + C(z >= 2) + I((a == 'p') & (x < 1))",
    "`unit price` + log(`unit price`) + Q('z')",
    "scale(x) * center(z) + standardize(k)",
    "scale(log(z), center=False) + scale(x, 1, 2)",
    "poly(x, 3) * b",
    "poly(z, degree=3, raw=True)",
    "bs(x, df=5)",
    "bs(k, df=5, degree=2) + bs(z, knots=[1.5, 2])",
    "bs(x, df=5, include_intercept=True)",
    "0 + bs(x, df=5, include_intercept=True) + z",
    "cr(x, df=4)",
    "a * cr(scale(z), df=3, constraints='center')",
]


@pytest.fixture(scope="module")
def data():
    rng, n = np.random.default_rng(0), 150
    return pd.DataFrame(
        {
            "y": rng.poisson(2, n),
            "x": rng.normal(0.5, 1, n),
            "z": rng.uniform(1, 3, n),
            "unit price": rng.uniform(1, 9, n),
            "k": rng.integers(1, 6, n),
            "flag": rng.random(n) < 0.3,
            "a": rng.choice(list("pqr"), n),
            "b": rng.choice(["u", "v"], n),
            "c": pd.Categorical(rng.choice(list("lmh"), n), list("lmh")),
            "w": rng.integers(0, 4, n),
        }
    )


def counts(formula, data, **options):
    return build_design(formula, data, outcome=CountSupport(), **options)


def matrix(design):
    return design.rows.matrix()[:, design.position].T


@pytest.mark.parametrize("terms", FORMULAS)
def test_columns_are_formulaics_and_to_user_is_exact(data, terms):
    design = counts(f"y ~ {terms}", data)
    expected = formulaic.model_matrix(terms, data)
    columns = design.recipe.columns["mean"]
    assert columns.names == tuple(expected.columns)
    assert_allclose(expected.to_numpy(float) @ columns.to_user, matrix(design), atol=1e-9)
    assert np.linalg.matrix_rank(columns.to_user) == len(columns.names)
    if columns.has_intercept:
        moments = design.recipe.learned.moments.values()
        if not any(each.bulk for each in chain(*moments)) and np.abs(matrix(design)).max() < 20:
            assert_allclose(matrix(design)[:, 1:].mean(axis=0), 0, atol=1e-12)


@pytest.mark.parametrize("far", [3.0, 9999.0])
def test_a_far_value_has_no_say_in_the_centre_and_the_unit(far):
    x = np.append(np.linspace(-2, 2, 99), far)
    kept = x if far < 5 else x[:-1]
    column = matrix(counts("y ~ x", {"x": x, "y": np.arange(100)}))[:, 1]
    assert_allclose(np.sort(column), (x - kept.mean()) / kept.std(ddof=1), atol=1e-12)


@pytest.mark.parametrize("terms", FORMULAS)
def test_weights_equal_repeated_rows(data, terms):
    weighted = counts(f"y | weights(w) ~ {terms}", data)
    repeated = counts(f"y ~ {terms}", data.loc[data.index.repeat(data.w)])
    assert_array_equal(weighted.rows.weights, repeated.rows.weights)
    assert_array_equal(weighted.rows.matrix(), repeated.rows.matrix())
    expected = formulaic.model_matrix(terms, data.loc[data.index.repeat(data.w)]).to_numpy(float)
    assert_allclose(expected @ repeated.recipe.columns["mean"].to_user, matrix(repeated), atol=1e-9)


@pytest.mark.parametrize("terms", FORMULAS)
def test_a_saved_recipe_treats_one_row_as_in_training(data, terms):
    design = counts(f"y ~ {terms} + (1 + x | a / b)", data)
    recipe = recipe_from_plain(
        json.loads(json.dumps(recipe_to_plain(design.recipe))), CountSupport()
    )
    new = recipe.apply(data.iloc[[7]].drop(columns="y")).rows
    old = design.rows[design.position[[7]]]
    assert_allclose(new.matrix(), old.matrix(), atol=1e-12)
    assert [group.index for group in new.groups] == [group.index for group in old.groups]
    again = rebuild_design(recipe, table_from_plain(*table_to_plain(design.table)))
    assert_array_equal(again.rows.matrix(), design.rows.matrix())
    assert_array_equal(again.position, design.position)


@pytest.mark.parametrize("terms", ["x + y", "x * log1p(y)", "(1 + y | g)"])
def test_the_outcome_is_no_predictor(terms):
    data = {"y": [1, 5, 9, 2], "x": [0, 1, 3, 2], "g": list("aabb")}
    with pytest.raises(tl.InputError, match="'y' is the outcome"):
        tl.fit(f"y ~ {terms}", data, family="poisson")
