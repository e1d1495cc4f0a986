import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import tallies as tl

MODELS = {
    "binomial": ("successes | trials(n) ~ x * arm + (1 | site)", {}),
    "beta_binomial": ("successes | trials(n) ~ x + arm", {"zero_inflation": "1"}),
    "poisson": ("count ~ x + arm + offset(log(days)) + (1 + x | site)", {}),
    "gamma_poisson": ("count ~ x + arm + offset(log(days))", {"zero_inflation": "x"}),
    "gamma_poisson_linear": ("count ~ x + arm + offset(log(days))", {"dispersion": "arm"}),
    "ordinal": ("rating ~ x + arm + (1 | site)", {}),
}


@pytest.fixture(scope="session")
def table():
    rng = np.random.default_rng(0)
    size = 80
    site, arm = np.arange(size) % 8, rng.integers(3, size=size)
    x, days, n = rng.normal(size=size), rng.uniform(1, 4, size), rng.integers(5, 30, size)
    eta = 0.5 * x + 0.3 * arm + rng.normal(0, 0.5, 8)[site]
    rating = np.digitize(eta + rng.logistic(size=size), [-1.5, -0.3, 0.7, 2])
    columns = {
        "x": x,
        "arm": np.array(["a", "b", "c"])[arm],
        "site": [f"s{each}" for each in site],
        "days": days,
        "n": n,
        "successes": rng.binomial(n, expit(eta)),
        "count": rng.poisson(days * np.exp(eta)),
        "rating": rating + 1,
    }
    return pd.DataFrame(columns, pd.Index(np.arange(size) + 100, name="id"))


@pytest.fixture(scope="session")
def fits(table):
    """A fit of each family, which between them have every model form."""
    return {
        family: tl.fit(formula, table, family=family, ess=200, rng=1, **options)
        for family, (formula, options) in MODELS.items()
    }


@pytest.fixture(params=MODELS)
def fit(request, fits):
    return fits[request.param]


@pytest.fixture(scope="session")
def large():
    """Fits whose posteriors are narrow, by family."""
    rng = np.random.default_rng(1)
    x, z = rng.uniform(-1, 1, (2, 12_000))
    eta = 0.4 * x - 0.3 * z
    data = {
        "x": x,
        "z": z,
        "gamma_poisson": rng.poisson(3 * np.exp(eta) * rng.gamma(2, 0.5, len(x))),
        "ordinal": np.digitize(eta + rng.logistic(size=len(x)), [-1, 0.5]),
    }
    return {
        name: tl.fit(f"{name} ~ x + z", data, family=name, ess=800, rng=1)
        for name in list(data)[2:]
    }
