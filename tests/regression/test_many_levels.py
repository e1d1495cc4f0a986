import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tallies as tl


@pytest.mark.parametrize(
    ("levels", "count", "method"), [(420, 40, "importance"), (100, 3000, "skewed")]
)
def test_each_level_s_rate_has_its_gamma_posterior(levels, count, method):
    """Under a flat prior on its log, a rate given a total y is Gamma(y, rows)."""
    names = np.repeat([f"level {each:03}" for each in range(levels)], 8)
    table = pd.DataFrame({"y": np.random.default_rng(0).poisson(count / 8, len(names)), "f": names})
    y = table.groupby("f").y.sum().to_numpy()
    priors = {"coefficients": "Normal(0, 1000)"}
    fit = tl.fit("y ~ 0 + f", table, family="poisson", priors=priors, rng=0)
    assert method in fit.method
    rates = np.exp([each.ravel() for each in fit.draws.values()])
    shares = stats.gamma.cdf(8 * rates, y[:, None])
    assert np.abs(shares.mean(axis=1) - 0.5).max() < 0.025
    for tail in (0.001, 0.05, 0.5):
        noise = 5 / np.sqrt(tail * shares.size / 2)
        assert np.mean(shares < tail) == pytest.approx(tail, rel=noise)
        assert np.mean(shares > 1 - tail) == pytest.approx(tail, rel=noise)
