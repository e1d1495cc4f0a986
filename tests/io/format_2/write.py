"""Writes the files here, and what they should give. It was run at commit 89d464f."""

import json
from pathlib import Path

import numpy as np

import tallies as tl

rng = np.random.default_rng(0)
x, shift = rng.normal(size=60).round(1), np.repeat(rng.normal(0, 0.5, 20), 3)
DATA = {
    "x": x,
    "k": np.resize(list("abc"), 60),
    "g": np.arange(60) // 3,
    "u": np.arange(60) % 40,
    "h": np.arange(60) % 4,
    "t": np.arange(60) // 5,
    "y": rng.poisson(np.exp(1 + x / 3 + shift)) * (rng.random(60) < 0.8),
    "n": rng.integers(30, 40, 60),
    "rating": np.searchsorted([-1, 0, 1], rng.logistic(x)),
}
NEW = {"x": [0.3, -1], "k": ["a", "c"], "g": [2, 99], "u": [2, 99], "h": [1, 3], "t": [4, 13]}
PAIRS = {"a": [0, 1, 2], "b": [1, 2, 3]}
MODELS = {
    "integrated": ("y | trials(n) ~ x + (1 | u)", "binomial", {"link": "probit"}),
    "sampled": ("y ~ x + (1 + k | h) + (1 | g)", "poisson", {}),
    "hurdle": ("y ~ x", "gamma_poisson", {"hurdle": "x + (1 | h)"}),
    "sequential": ("rating ~ cs(x) + mo(h)", "ordinal_sequential", {}),
    "categories": ("k ~ x + (1 | h)", "categorical", {}),
    "smooth": ("y ~ k + s(x)", "poisson", {}),
    "series": ("y ~ ar1(t) + spatial(h)", "poisson", {"neighbours": PAIRS}),
}

if __name__ == "__main__":
    expected = {"new": NEW}
    for name, (formula, family, options) in MODELS.items():
        fit = tl.fit(formula, DATA, family=family, ess=100, rng=0, **options)
        assert bool(fit.nodes) == (name == "integrated")
        fit.save(Path(__file__).with_name(f"{name}.tallies"))
        new = fit.predict(NEW, rng=0).draws
        expected[name] = {
            "priors": dict(fit.priors),
            "medians": fit.summary()["median"].to_dict(),
            "predictions": fit.predict().draws.mean(axis=0).ravel()[:8].tolist(),
            "new_quartiles": np.quantile(new, [0.25, 0.75], axis=0).tolist(),
            "elpd": fit.loo().elpd,
        }
    Path(__file__).with_name("expected.json").write_text(json.dumps(expected) + "\n")
