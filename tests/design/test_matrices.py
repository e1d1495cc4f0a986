import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import tallies as tl
from tallies.design import build_design
from tallies.design.columns import basis
from tallies.design.matrices import Indexed, combined, crossed
from tallies.families import get_family
from tallies.inference.density import BOTH
from tallies.regression.model import Model


def table(n=300, levels=7):
    rng = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "y": rng.integers(0, 5, n),
            "w": rng.integers(1, 4, n),
            "x": rng.normal(3, 2, n),
            "two": rng.choice(["no", "yes"], n),
            "a": rng.choice(list("pqr"), n, p=[0.6, 0.3, 0.1]),
            "b": [f"b{level:02}" for level in rng.integers(0, levels, n)],
            "g": rng.integers(0, 6, n),
        }
    )


def both_ways(monkeypatch, formula, family):
    for cells in (np.inf, 0):
        monkeypatch.setattr(basis, "INDEXED_CELLS", cells)
        monkeypatch.setattr(basis, "SLOT_COLUMNS", 0)
        yield build_design(formula, table(), outcome=family.support, further=family.further)


@pytest.mark.parametrize(
    "terms",
    [
        "b",
        "0 + b",
        "a + b + x",
        "a * b * x",
        "a / b",
        "0 + a:b",
        "b:x + two * b",
        "C(b, Sum) * a",
        "C(b, Helmert) + C(a, Poly):I(x**2)",
        "C(b, Treatment('b02')) * bs(x, df=4)",
        "x + (b | g)",
    ],
)
def test_an_indexed_matrix_is_the_dense_one(monkeypatch, terms):
    dense, indexed = (d.rows for d in both_ways(monkeypatch, f"y ~ {terms}", get_family("poisson")))
    assert isinstance(indexed.compact["mean"], Indexed)
    for rows in (slice(None), slice(3, 4), slice(0), np.array([5, 2, 5])):
        assert_allclose(indexed[rows].matrix(), dense[rows].matrix(), atol=1e-11)
    for one, other in zip(indexed.groups, dense.groups, strict=True):
        assert_allclose(one.matrix, other.matrix, atol=1e-11)


@pytest.mark.parametrize(
    "family",
    [get_family("ordinal"), get_family("gamma_poisson", zero_inflation="a + x")],
    ids=["cutpoints", "further predictors"],
)
def test_the_posterior_is_the_same_either_way(monkeypatch, family):
    found = []
    for design in both_ways(monkeypatch, "y | weights(w) ~ b * x + a", family):
        posterior = Model(design, family, None).posterior
        points = np.random.default_rng(0).normal(0, 0.2, (3, posterior.coordinates.size))
        found.append([*posterior.density(points, BOTH), *posterior.curvature(points[0])])
    for dense, indexed in zip(*found, strict=True):
        assert_allclose(indexed, dense, rtol=1e-6, atol=1e-5)


def test_a_fit_of_many_levels_never_writes_their_columns_out(monkeypatch):
    monkeypatch.delattr(Indexed, "dense")
    data = table(3000, 60)
    fit = tl.fit("y ~ 0 + b", data, family="poisson", rng=1, ess=400)
    totals = data.groupby("b").y.agg(["sum", "size"])
    summary = fit.summary()
    assert_allclose(summary["median"], np.log(totals["sum"] / totals["size"]), atol=0.03)
    assert_allclose(summary["sd"], totals["sum"] ** -0.5, rtol=0.2)


@pytest.mark.parametrize(("draws", "rows"), [(1, 300), (1, 20_011), (8, 20_011), (200, 20_011)])
def test_sums_over_a_slice_of_the_rows(draws, rows):
    rng = np.random.default_rng(0)
    left, right = rng.normal(size=(draws, rows)), rng.normal(size=(5, rows + 9))[:, 9:]
    assert_allclose(crossed(left, right), np.einsum("dr,cr->dc", left, right), atol=1e-9)


@pytest.mark.parametrize("rows", [0, 1, 20, 290])
def test_many_draws_on_few_or_many_rows(monkeypatch, rows):
    designs = both_ways(monkeypatch, "y ~ b * x + a", get_family("poisson"))
    dense, indexed = (design.rows[:rows].compact["mean"] for design in designs)
    draws = np.random.default_rng(0).normal(size=(400, len(dense)))
    assert_allclose(combined(draws, indexed), draws @ dense, atol=1e-10)
