"""Writes the files here, and what they should give. It is run with tallies 0.1.0 installed."""

import json
from pathlib import Path

import numpy as np
from scipy.special import expit

import tallies as tl
from tallies.regression.fitting import prior_of

rng = np.random.default_rng(0)
x, far = rng.normal(size=48).round(1), np.append(999, rng.normal(size=47).round(1))
DATA = {
    "x": x,
    "far": far,
    "k": np.resize(list("abc"), 48),
    "g": np.arange(48) // 8,
    "h": np.arange(48) % 4,
    "n": rng.integers(10, 30, 48),
    "w": rng.integers(1, 4, 48),
    "y": rng.poisson(rng.gamma(2, np.exp(x / 3))).clip(0, 10),
    "sure": rng.binomial(40, expit(2 * far)),
    "rating": np.searchsorted([-1, 0, 1], rng.logistic(x)),
    "skewed": (skewed := rng.lognormal(0, 2.5, 48).round(2)),
    "steep": np.searchsorted([0, 1, 2, 4], rng.logistic(skewed)),
}
MODELS = {
    "binomial": ("y | trials(n) ~ x * k", "binomial", {}),
    "widened_slope": ("sure | trials(40) ~ far", "binomial", {}),
    "dispersion": ("y | trials(n) ~ k", "beta_binomial", {"dispersion": "x"}),
    "crossed": ("y | weights(w) ~ 0 + k + offset(log(n)) + (1 | g) + (1 | h)", "poisson", {}),
    "slopes": ("y ~ bs(x, df=4) + (1 + x | g)", "gamma_poisson", {"zero_inflation": "k"}),
    "nested": ("y ~ x + (1 | g/h)", "gamma_poisson_linear", {"priors": {"x": "Gamma(2, 4)"}}),
    "ordinal": ("rating ~ x + k + (1 + x || g)", "ordinal", {}),
    "widened_cutpoints": ("steep | weights(5 * w) ~ skewed", "ordinal", {}),
}

if __name__ == "__main__":
    expected = {}
    for name, (formula, family, options) in MODELS.items():
        fit = tl.fit(formula, DATA, family=family, ess=100, rng=0, **options)
        assert fit.widened or "widened" not in name
        fit.save(Path(__file__).with_name(f"{name}.tallies"))
        prior = prior_of(fit).draws
        expected[name] = {
            "priors": dict(fit.priors),
            "medians": fit.summary()["median"].tolist(),
            "predictions": fit.predict().draws.mean(axis=0).ravel()[:8].tolist(),
            "prior_quartiles": [np.quantile(prior[each], [0.25, 0.75]).tolist() for each in prior],
            "elpd": fit.loo().elpd,
        }
    Path(__file__).with_name("expected.json").write_text(json.dumps(expected) + "\n")
