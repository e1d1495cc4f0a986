import numpy as np
import pandas as pd
import pytest
from scipy.special import expit


@pytest.fixture(scope="session")
def table():
    """Outcomes of every kind, on crossed (g, h) and nested (g, room) groups."""
    rng = np.random.default_rng(0)
    rows = 240
    x, g = rng.normal(3, 2, rows), np.arange(rows) % 8
    eta = 0.3 * (x - 3) + rng.normal(0, 0.6, 8)[g]
    trials = rng.integers(1, 20, rows)
    return pd.DataFrame(
        {
            "x": x,
            "kind": rng.choice(["a", "b", "c"], rows),
            "g": g,
            "h": rng.integers(5, size=rows),
            "room": np.arange(rows) % 80,
            "person": rng.permutation(rows) % 80,
            "n": trials,
            "successes": rng.binomial(trials, rng.beta(6 * expit(eta), 6 * expit(-eta))),
            "counts": rng.poisson(rng.gamma(2, np.exp(1 + eta) / 2)),
            "ratings": np.searchsorted([-1, 0, 1.5], rng.logistic(eta)) + 1,
            "shares": rng.beta(20 * expit(eta), 20 * expit(-eta)),
        }
    )


@pytest.fixture(scope="session")
def left():
    """The left side of a formula on `table`, for each kind of outcome."""
    return {
        "successes": "successes | trials(n)",
        "counts": "counts",
        "ratings": "ratings",
        "shares": "shares",
        "categories": "ratings",
        "counts in categories": "cbind(n - successes, successes, h)",
    }


@pytest.fixture(scope="session")
def assert_quantiles():
    """Checks draws against a log density on an even grid, within 4.5 Monte Carlo errors."""

    def check(draws, grid, log_density, ess=2000):
        mass = np.exp(log_density - log_density.max())
        below = (np.cumsum(mass) - mass / 2) / mass.sum()
        for p in (0.025, 0.25, 0.5, 0.75, 0.975):
            found = np.mean(draws < np.interp(p, below, grid))
            assert found == pytest.approx(p, abs=4.5 * np.sqrt(p * (1 - p) / ess))

    return check
