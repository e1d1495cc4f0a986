"""95% intervals cover the truth of simulated data about 95% of the time."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import tallies as tl


def assert_covers(hits):
    assert stats.binomtest(int(np.sum(hits)), np.size(hits), 0.95).pvalue > 0.002, np.mean(hits)


def covers(summary, truth):
    return (summary.lower <= truth) & (truth <= summary.upper)


@pytest.mark.parametrize("size", [10, 10_000])
def test_predictions_and_effects(size):
    means, effects = [], []
    for seed in range(100):
        rng = np.random.default_rng(seed)
        x, (a, b) = np.arange(size) % 5 / 2 - 1, rng.normal(0, 0.7, 2)
        data = {"x": x, "n": 15, "y": rng.binomial(15, expit(a + b * x))}
        fit = tl.fit("y | trials(n) ~ x", data, family="binomial", ess=400, rng=seed)
        means.append(covers(fit.predict({"x": [0.7]}).summary(), expit(a + 0.7 * b)))
        truth = np.mean(expit(a + b * (x + 0.5)) - expit(a + b * (x - 0.5)))
        effects.append(covers(fit.effect("x").summary(), truth))
    assert_covers(means)
    assert_covers(effects)


def test_shrinking_ten_rows():
    """The spread is drawn from its prior. A table's rows hit or miss together, so tables count."""
    hits = []
    for seed in range(80):
        rng = np.random.default_rng(seed)
        concentration = 1 / (0.3 * 0.7 * rng.standard_t(4) ** 2)
        truth = rng.beta(0.3 * concentration, 0.7 * concentration, 10)
        n = rng.integers(1, 40, 10)
        data = pd.DataFrame({"n": n, "y": rng.binomial(n, truth)})
        hits.append(
            covers(tl.shrink(data, successes="y", trials="n", ess=200, rng=seed).table, truth)
        )
    assert stats.ttest_1samp(np.mean(hits, axis=1), 0.95).pvalue > 0.002
