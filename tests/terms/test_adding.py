"""The manual's new link and new kind of term need nothing but their lines in the registries."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tallies as tl
from tallies.special.links import LINKS
from tallies.terms import TERMS

MANUAL = (Path(__file__).parents[2] / "docs/contributing.md").read_text("utf-8")


def from_the_manual(name):
    examples, namespace = re.findall(r"```python\n(.*?)```", MANUAL, re.S), {}
    exec(next(each for each in examples if f"class {name}(" in each), namespace)
    return namespace[name]


def put_to_use(fit, path):
    fit.save(path / "fit")
    loaded = tl.load(path / "fit")
    assert loaded.predict().draws == pytest.approx(fit.predict().draws)
    assert loaded.check().passed
    assert loaded.plot("effect", "x").axes[0].lines
    loaded.report(path / "page.html")
    return loaded


def test_a_kind_of_term(monkeypatch, tmp_path):
    monkeypatch.setitem(TERMS, "jumps", from_the_manual("Jumps"))
    x = np.linspace(0, 1, 300)
    truth = np.where(x > 0.5, 2.5, 1.5)
    data = pd.DataFrame({"x": x, "y": np.random.default_rng(0).poisson(np.exp(truth))})
    fit = put_to_use(tl.fit("y ~ jumps(x, count=7)", data, family="poisson", rng=0), tmp_path)
    assert list(fit.draws) == ["Intercept", "sd(jumps(x))"]
    assert np.abs(fit.predict(quantity="link").summary()["median"] - truth).max() < 0.2
    curve = fit.plot("terms").axes[0].lines[0].get_ydata()
    assert curve[-1] - curve[0] == pytest.approx(1, abs=0.25)


def test_a_link(monkeypatch, tmp_path):
    monkeypatch.setitem(LINKS, "laplace", from_the_manual("Laplace")())
    x = np.linspace(-2, 2, 80)
    y = np.random.default_rng(0).binomial(200, stats.laplace.cdf(0.3 + 1.2 * x))
    options = {"family": "binomial", "link": "laplace", "rng": 0}
    fit = put_to_use(tl.fit("y | trials(n) ~ x", {"x": x, "y": y, "n": 200}, **options), tmp_path)
    assert fit.summary()["median"].tolist() == pytest.approx([0.3, 1.2], abs=0.05)


@pytest.mark.parametrize("family", ["ordinal", "ordinal_sequential"])
def test_a_link_serves_ratings_too(family, monkeypatch):
    """With two levels, both are the binomial model."""
    monkeypatch.setitem(LINKS, "laplace", from_the_manual("Laplace")())
    x = np.linspace(-2, 2, 9)
    high = np.rint(2000 * stats.laplace.cdf(0.3 + 1.2 * x))
    data = {"x": np.tile(x, 2), "y": np.repeat([1, 2], 9), "w": np.r_[2000 - high, high]}
    fit = tl.fit("y | weights(w) ~ x", data, family=family, link="laplace", rng=0)
    assert fit.summary()["median"].tolist() == pytest.approx([1.2, -0.3], abs=0.02)
    outcomes = fit.predict({"x": [0]}, "outcome", rng=0).draws
    assert np.mean(outcomes == 2) == pytest.approx(stats.laplace.cdf(0.3), abs=0.03)
    assert np.isfinite(fit.loo().elpd)
