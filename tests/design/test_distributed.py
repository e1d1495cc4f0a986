import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tallies.design import build_design, distributed
from tallies.errors import InputError
from tallies.families.supports import CountSupport, RatingSupport
from tallies.tables.summaries import Histogram

OPTIONS = {"outcome": CountSupport(), "further": (), "levels": None}


@pytest.fixture
def data(monkeypatch):
    """Sorted, so that no partition has all the levels or the whole range."""
    monkeypatch.setattr(distributed, "LOCAL_ROWS", 100)
    rng, n = np.random.default_rng(0), 600
    frame = pd.DataFrame(
        {
            "y": rng.poisson(2, n),
            "x": np.sort(rng.gamma(2, size=n)),
            "a": np.repeat(list("rqp"), n // 3),
            "k": np.repeat([10.0, 9, 2, 1], n // 4),
            "w": rng.integers(0, 3, n),
        }
    )
    frame.loc[:110, "x"] = np.nan
    return frame


def spread(formula, data, **options):
    return distributed.spread_design(
        formula, dd.from_pandas(data, npartitions=6), **OPTIONS | options
    )


@pytest.mark.parametrize(
    "terms",
    ["x * a + C(k)", "poly(scale(x), 2) + bs(x, df=5):k", "cr(x, df=3, constraints='center')"],
)
def test_a_recipe_is_learned_over_all_partitions(data, terms, monkeypatch):
    monkeypatch.setattr(distributed, "LOCAL_CELLS", 100)
    monkeypatch.setattr(distributed, "SAMPLE_ROWS", 50)
    formula = f"y | weights(w) ~ {terms}"
    design, parts = spread(formula, data)
    local = build_design(formula, data, **OPTIONS)
    assert design.recipe.columns["mean"].names == local.recipe.columns["mean"].names
    assert_allclose(
        design.recipe.columns["mean"].to_user, local.recipe.columns["mean"].to_user, atol=1e-10
    )
    assert_allclose(
        *(each.recipe.apply(data).rows.matrix() for each in (design, local)), atol=1e-10
    )
    assert sum(parts.gather(lambda sample: sample.weights.sum())) == local.rows.weights.sum()
    assert design.notes[:-1] == local.notes
    assert design.table.is_sample
    assert 50 <= len(design.rows) < 56


@pytest.mark.parametrize("outcome", [CountSupport(), RatingSupport()])
@pytest.mark.parametrize("kind", ["str", "category"])
def test_merged_rows_that_are_few_come_together(data, outcome, kind):
    formula, data = "y | weights(w) ~ a + (1 | k)", data.astype({"a": kind})
    design, parts = spread(formula, data, outcome=outcome)
    local = build_design(formula, data, outcome=outcome)
    assert parts is None
    assert design.notes == local.notes
    assert design.recipe.groups[0].labels == ("1", "2", "9", "10")
    assert_array_equal(design.rows.weights, local.rows.weights)
    assert_array_equal(design.rows.matrix(), local.rows.matrix())


def test_a_small_frame_keeps_its_rows(data):
    design, _ = spread("y ~ a", data[150:240])
    assert design.table.index.tolist() == list(range(150, 240))


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x + (1 | a)", "only on a cluster"),
        ("y ~ x + log(k - 1)", "row 450"),
        ("y | weights(k - 3) ~ x", "row 300"),
        ("y ~ z", "Unknown column"),
        ("y | weights(0 * w) ~ x", "no rows"),
    ],
)
def test_errors(data, formula, message, monkeypatch):
    monkeypatch.setattr(distributed, "LOCAL_CELLS", 100)
    with pytest.raises(InputError, match=message):
        spread(formula, data)


def test_quantiles_of_very_many_values_are_close():
    values, shares = np.random.default_rng(0).random(450_000), np.linspace(0, 1, 9)
    parts = [Histogram.of(part, np.ones(len(part))) for part in np.split(values, 3)]
    assert_allclose(
        Histogram.combine(parts).quantiles(shares), np.quantile(values, shares), atol=1e-4
    )
