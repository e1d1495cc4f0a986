import itertools
import os
from functools import partial

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose

import tallies as tl
from tallies.design import distributed
from tallies.regression.density.cluster import ClusterBlocks


@pytest.fixture(scope="module")
def data():
    rng, n = np.random.default_rng(0), 30_000
    x, a = rng.normal(size=n), np.sort(rng.choice(list("pqr"), n))
    eta = 0.3 * x + 0.5 * (a == "q")
    return pd.DataFrame(
        {
            "x": x,
            "a": a,
            "count": rng.poisson(np.exp(eta) * rng.gamma(4, 1 / 4, n)),
            "rating": np.digitize(eta + rng.logistic(size=n), [-1, 0, 1]),
            "successes": rng.binomial(12, rng.beta(3, 5, n)),
            "trials": 12,
        },
        index=np.arange(n) + 7,
    )


@pytest.fixture
def frame(data, monkeypatch):
    monkeypatch.setattr(distributed, "LOCAL_ROWS", 1000)
    monkeypatch.setattr(distributed, "LOCAL_CELLS", 10_000)
    monkeypatch.setattr(distributed, "SAMPLE_ROWS", 5000)
    return dd.from_pandas(data, npartitions=4)


@pytest.fixture(scope="module")
def cluster():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", processes=True, **options) as running:
        yield running


@pytest.fixture
def client(cluster):
    with Client(cluster) as connected:
        yield connected


def assert_agree(one, other):
    """Medians within four Monte Carlo errors of their difference, and sds within a tenth."""
    one, other = one.summary(), other.summary()
    assert one.index.equals(other.index)
    error = 1.25 * other.sd * np.sqrt(1 / one.ess + 1 / other.ess)
    assert ((one["median"] - other["median"]).abs() < 4 * error).all()
    assert_allclose(one.sd, other.sd, rtol=0.1)


def test_without_a_cluster(data, frame, tmp_path):
    fit = tl.fit("count ~ x + a", frame, family="poisson", rng=0)
    local = tl.fit("count ~ x + a", data, family="poisson", rng=1)
    assert_agree(fit, local)
    assert fit.observations == len(data)
    fit.save(tmp_path / "fit")
    for each in (fit, tl.load(tmp_path / "fit")):
        assert each.effect("x").draws.mean() == pytest.approx(local.effect("x").draws.mean(), 0.03)
        assert not each.check().passed  # the counts are overdispersed
        assert each.predict(frame.partitions[0]).index.equals(data.index[:7500])
        with pytest.raises(tl.InputError, match="Give the rows"):
            each.predict()
        with pytest.raises(tl.InputError, match="needs every row"):
            each.loo()


@pytest.mark.parametrize("digits", [1, 9])
def test_the_sample_of_a_right_model_passes_its_check(data, monkeypatch, digits):
    """Partitions are sorted alike when they merge, and a merged row may be heavy."""
    monkeypatch.setattr(distributed, "LOCAL_CELLS", 1500)
    monkeypatch.setattr(distributed, "SAMPLE_ROWS", 600)
    frame = dd.from_pandas(data[data["a"] == "p"].round(digits), npartitions=8)
    fit = tl.fit("rating ~ x", frame, family="ordinal", ess=100, rng=0)
    assert fit.design.table.is_sample
    assert fit.check().findings == ()


@pytest.mark.usefixtures("client")
def test_rows_that_merge_are_fitted_as_locally(data, frame):
    fits = [tl.fit("rating ~ a", table, family="ordinal", rng=0) for table in (frame, data)]
    pd.testing.assert_frame_equal(*(fit.summary() for fit in fits))
    assert fits[0].loo().elpd == pytest.approx(fits[1].loo().elpd)


@pytest.mark.usefixtures("client")
def test_rows_that_stay_on_the_workers(data, frame):
    fit = tl.fit("rating ~ scale(x) + a", frame, family="ordinal", rng=0)
    assert fit.design.table.is_sample
    assert_agree(fit, tl.fit("rating ~ scale(x) + a", data, family="ordinal", rng=1))


@pytest.mark.usefixtures("client")
def test_shrink(data, frame):
    results = [
        tl.shrink(table, successes="successes", trials="trials", rng=0) for table in (frame, data)
    ]
    pd.testing.assert_frame_equal(*(result.table for result in results), atol=1e-4)


def test_fit_each(client, data):
    tables = [
        tl.fit_each("count ~ x", data[::100], by="a", family="poisson", executor=executor, rng=0)
        for executor in (client.get_executor(), None)
    ]
    pd.testing.assert_frame_equal(*tables, check_exact=True)


def test_a_worker_killed_part_way(client, data, frame, monkeypatch):
    total, calls, before = ClusterBlocks.total, itertools.count(), client.run(os.getpid)

    def total_after_a_death(self, *arguments):
        if next(calls) == 3:
            held = client.has_what()
            os.kill(before[max(held, key=lambda worker: len(held[worker]))], 9)
        return total(self, *arguments)

    monkeypatch.setattr(ClusterBlocks, "total", total_after_a_death)
    fit = tl.fit("count ~ x + a", frame, family="gamma_poisson", rng=0)
    assert set(before.values()) - set(client.run(os.getpid).values())
    assert_agree(fit, tl.fit("count ~ x + a", data, family="gamma_poisson", rng=1))


@pytest.fixture(scope="module")
def visits():
    """Every group's rows lie in several partitions, and some spell its label with a space."""
    rng, n = np.random.default_rng(1), 9000
    x, g = rng.normal(size=n), rng.integers(2000, size=n)
    y = rng.poisson(np.exp(0.3 * x + rng.normal(0, 0.7, 2000)[g]))
    user = pd.Series([f"u{each}" + " " * (row % 2) for row, each in enumerate(g)])
    return pd.DataFrame({"x": x, "y": y, "g": g, "user": user.mask(np.arange(n) % 900 == 0)})


@pytest.fixture
def spread(visits, client, monkeypatch):
    monkeypatch.setattr(distributed, "LOCAL_ROWS", 1000)
    monkeypatch.setattr(distributed, "LOCAL_CELLS", 10_000)
    monkeypatch.setattr(distributed, "SAMPLE_ROWS", 2000)
    return dd.from_pandas(visits, npartitions=3)


def test_groups_that_stay_on_the_workers(visits, spread, tmp_path):
    fit = tl.fit("y ~ x + (1 | user)", spread, family="poisson", rng=0)
    local = tl.fit("y ~ x + (1 | user)", visits, family="poisson", rng=1)
    assert_agree(fit, local)
    assert fit.observations == local.observations == 8990
    assert f"All {len(local.group_effects()):,} groups of 'user'" in " ".join(fit.notes)

    fit.save(tmp_path / "fit")
    kept = visits[visits["user"].str.strip().isin(fit.design.recipe.groups[0].labels)]
    expected = local.predict(kept).summary()
    for each in (fit, tl.load(tmp_path / "fit")):
        off = (each.predict(kept).summary() - expected)["median"] / expected["sd"]
        assert off.abs().max() < 0.2
        assert "kept)" in str(each)
        assert each.effect("x").draws.mean() == pytest.approx(local.effect("x").draws.mean(), 0.1)
        for unknown in (
            partial(each.predict, visits.dropna()),
            partial(each.means, "x", at={"user": "u7000"}),
        ):
            with pytest.raises(tl.InputError, match=r"has effects for only|'u7000'"):
                unknown()
        for whole in (each.group_effects, each.loo, partial(each.plot, "groups")):
            with pytest.raises(tl.InputError, match="needs every row"):
                whole()
    means = (x.predict(visits[1:9], groups="population").summary()["mean"] for x in (fit, local))
    assert_allclose(*means, rtol=0.005)


@pytest.mark.usefixtures("spread")
def test_nested_groups_that_stay_on_the_workers(visits, monkeypatch):
    monkeypatch.setattr(distributed, "SAMPLE_GROUPS", 100)
    monkeypatch.setattr(distributed, "SAMPLE_ROWS", 1000)
    rng, table = np.random.default_rng(2), visits[visits["g"] < 900]
    town = table["g"] // 3
    table = table.assign(y=rng.binomial(table["y"] * 2, rng.uniform(0.1, 1, 300)[town]), town=town)
    fit, local = (
        tl.fit("y ~ x + (1 | g) + (1 | town)", each, family="poisson", rng=0)
        for each in (dd.from_pandas(table, npartitions=3), table)
    )
    assert_agree(fit, local)
    assert "All 300 groups of 'town'" in " ".join(fit.notes)
    towns = next(each.labels for each in fit.design.recipe.groups if each.factor == "town")
    kept = table[table["town"].astype(str).isin(towns)][:300]
    expected = local.predict(kept).summary()
    assert ((fit.predict(kept).summary() - expected)["median"] / expected["sd"]).abs().max() < 0.2


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x + (1 | user) + (1 | g) + (1 | few)", "by one factor or by two nested ones, not"),
        ("y ~ x + (1 | g) + (1 | nearly)", "'g' and 'nearly' are crossed"),
        ("y ~ x + (1 + x | g/few)", "an intercept each"),
        ("y ~ x + (1 | few)", "too large to be spread"),
        ("y ~ x + (1 | twins)", "'U1' and 'u1'|'u1' and 'U1'"),
        ("y ~ (1 + x + few | g)", "up to 2 effects"),
    ],
)
def test_groups_that_cannot_be_spread(visits, spread, formula, message):
    twins = spread["user"].mask(spread["g"] == 2, "U1")
    nearly = (spread["g"] // 4).mask(spread["x"] == visits["x"].iloc[-1], 0)  # but for one row
    table = spread.assign(few=spread["g"] % 5, twins=twins, nearly=nearly)
    with pytest.raises(tl.InputError, match=message):
        tl.fit(formula, table, family="poisson")


def test_spread_groups_of_one_label_are_named(spread):
    with pytest.raises(tl.ConvergenceError, match="same throughout each sampled group of 'g'"):
        tl.fit("odd ~ x + (1 | g)", spread.assign(odd=spread["g"] % 2), family="binomial")


def test_shrink_knows_every_group(visits, monkeypatch):
    options = {"events": "y", "covariates": "(1 | g)", "ess": 100, "rng": 0}
    few = (each[each["g"] < 20] for each in (dd.from_pandas(visits, npartitions=2), visits))
    monkeypatch.setattr(distributed, "LOCAL_CELLS", 10)
    pd.testing.assert_frame_equal(*(tl.shrink(each, **options).table for each in few))
