"""The manual's new kind of outcome needs nothing but its family's line in the registry."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tallies as tl
from tallies.answers.check.tail_areas import total_as_if_refitted
from tallies.families import FAMILIES

MANUAL = (Path(__file__).parents[2] / "docs/contributing.md").read_text("utf-8")
SOURCE = re.search(r"## Adding a kind of outcome.*?```python\n(.*?)```", MANUAL, re.S)[1]


@pytest.fixture
def family(monkeypatch):
    namespace = {}
    exec(SOURCE, namespace)
    monkeypatch.setitem(FAMILIES, "exponential", namespace["ExponentialFamily"]())
    return FAMILIES["exponential"]


def waits(shape=1):
    rng, x = np.random.default_rng(0), np.arange(400) % 2
    return pd.DataFrame({"wait": rng.gamma(shape, 0.3 * np.exp(x) / shape), "x": x})


def test_it_is_fitted_answered_and_saved(family, tmp_path):
    data = waits()
    original = tl.fit("wait ~ x", data, family="exponential", ess=500, rng=0)
    original.save(tmp_path / "fit")
    fit, new = tl.load(tmp_path / "fit"), {"x": [0, 1]}
    assert fit.summary().equals(original.summary())

    means = data.groupby("x")["wait"].mean().to_numpy()
    assert "expected length of wait" in repr(fit.predict(new))
    assert fit.predict(new).summary()["median"].to_numpy() == pytest.approx(means, rel=0.02)
    outcomes = fit.predict(new, kind="outcome", rng=0).summary()
    assert outcomes["median"].to_numpy() == pytest.approx(means * np.log(2), rel=0.15)
    assert fit.effect("x").draws.mean() == pytest.approx(means[1] - means[0], rel=0.05)
    best = stats.expon.logpdf(data["wait"], scale=means[data["x"]]).sum()
    assert fit.loo().elpd == pytest.approx(best - 2, abs=1)

    check = fit.check(rng=0)
    assert check.passed
    assert check.table.loc["mean", "observed"] == pytest.approx(data["wait"].mean())
    assert check.frequencies["observed"].tolist() == np.histogram(data["wait"], 20)[0].tolist()
    for kind in ("check", "effect"):
        assert fit.plot(kind, "x" if kind == "effect" else None).axes[0].has_data()
    fit.report(tmp_path / "report.html")
    assert "expected length of wait" in (tmp_path / "report.html").read_text("utf-8")


def test_its_check_finds_a_misfit(family):
    fit = tl.fit("wait ~ x", waits(shape=5), family="exponential", ess=500, rng=0)
    assert "vary less than the model expects" in fit.check(rng=0).findings[0]


def test_the_mean_of_an_outcome_with_a_sign_is_checked():
    expected = np.full(4, -50.0)
    replicated = expected + np.array([-2, -1, 1, 2])
    assert total_as_if_refitted(replicated, expected, np.ones(4)) == pytest.approx(replicated)


def test_its_refusals_name_the_row(family):
    with pytest.raises(tl.InputError, match=r"'wait' is 0 in row 1.*above 0"):
        tl.fit("wait ~ 1", {"wait": [1.5, 0]}, family="exponential")
    with pytest.raises(tl.FormulaError, match="not for durations"):
        tl.fit("wait | trials(n) ~ 1", {"wait": [1.5], "n": 2}, family="exponential")


def test_further_arrays_reach_the_kernel(family):
    class Doubled(type(family.support)):
        def extras(self, model, table):
            return {"twice": 2 * table.numbers("wait")}

    family.support, kernel = Doubled(), family.kernel
    family.kernel = lambda rows: kernel(rows._replace(outcome=rows.extras["twice"]))
    data = waits()
    fit = tl.fit("wait ~ 1", data, family="exponential", ess=500, rng=0)
    mean = np.exp(fit.draws["Intercept"]).mean()
    assert mean == pytest.approx(2 * data["wait"].mean(), rel=0.02)
