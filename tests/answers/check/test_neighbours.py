import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import tallies as tl


def days(seed, correlation=0.8, sites=1, length=180):
    """Daily counts with AR(1) noise, day after day."""
    rng = np.random.default_rng(seed)
    steps = rng.normal(0, 0.4 * np.sqrt(1 - correlation**2), (length, sites))
    noise = lfilter([1], [1, -correlation], steps, axis=0).ravel()
    day, site = np.divmod(np.arange(len(noise)), sites)
    return pd.DataFrame({"day": day, "site": site, "y": rng.poisson(30 * np.exp(noise))})


def checked(formula, data, family="gamma_poisson"):
    return tl.fit(formula, data, family=family, ess=100, rng=0).check()


@pytest.mark.parametrize("seed", range(5))
def test_daily_counts_that_drift_are_a_misfit(seed):
    check = checked("y ~ 1", days(seed))
    assert check.findings[-1].startswith("Neighbouring rows are alike")
    assert not checked("y ~ 1", days(seed, correlation=0)).table.misfit["neighbouring rows"]


def test_the_correlation_is_that_of_the_residuals():
    data = days(0, length=1000)
    assert f"correlation of {data.y.autocorr():.2f}" in checked("y ~ 1", data).findings[-1]


def test_times_are_found_in_shuffled_rows():
    misfit = checked("y ~ day", days(0).sample(frac=1, random_state=0)).table.misfit
    assert misfit["neighbours in day"]
    assert not misfit["neighbouring rows"]


def test_series_that_take_turns_are_told_apart():
    rows, times = checked("y ~ day + (1 | site)", days(0, sites=12, length=30)).findings[-2:]
    assert rows.startswith("Neighbouring rows with the same site are alike")
    assert times.startswith("Rows with the same site that are neighbours in day are alike")


@pytest.mark.parametrize("order", [["y"], ["site", "y"]])
@pytest.mark.parametrize("ascending", [True, False])
def test_a_table_sorted_by_its_outcome_raises_no_alarm(order, ascending):
    data = days(0, correlation=0, sites=3, length=40).sort_values(order, ascending=ascending)
    check = checked("y ~ day + C(site)", data)
    assert check.passed
    assert "sorted by the outcome" in check.verdict


def test_a_league_table_sorted_by_rate_raises_no_alarm():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"n": rng.integers(20, 200, 80)})
    data["y"] = rng.binomial(data.n, 0.3)
    assert checked("y | trials(n) ~ 1", data.iloc[np.argsort(data.y / data.n)], "binomial").passed


@pytest.mark.parametrize(("parts", "is_sorted"), [(8, True), (30, False)])
def test_a_table_counts_as_sorted_if_most_moves_go_one_way(parts, is_sorted):
    y = np.random.default_rng(0).poisson(1000, (parts, 120 // parts))
    check = checked("y ~ 1", {"y": np.sort(y).ravel()}, "poisson")
    assert ("sorted by the outcome" in check.verdict) == is_sorted
