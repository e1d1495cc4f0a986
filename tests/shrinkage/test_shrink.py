import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import tallies as tl


def simulate(rng, size, proportions):
    x = rng.normal(size=size)
    if proportions:
        n = np.exp(rng.uniform(0, 7, size)).astype(int)
        truth = rng.beta(12 * expit(x / 3 - 1), 12 * expit(1 - x / 3))
        y, names = rng.binomial(n, truth), {"successes": "y", "trials": "n"}
    else:
        n = np.exp(rng.uniform(-2, 5, size))
        truth = rng.gamma(3, np.exp(x / 3) / 3)
        y, names = rng.poisson(n * truth), {"events": "y", "exposure": "n"}
    return pd.DataFrame({"y": y, "n": n, "x": x, "truth": truth}), names


def posteriors(fit, row):
    """A row's conjugate posterior under every draw of the prior."""
    draws = {name: values.ravel() for name, values in fit.draws.items()}
    eta = draws["Intercept"] + draws.get("x", 0) * row.x
    if "shape" in draws:
        rate = draws["shape"] / np.exp(eta) + row.n
        return stats.gamma(draws["shape"] + row.y, scale=1 / rate)
    a, b = draws["concentration"] * expit(eta), draws["concentration"] * expit(-eta)
    return stats.beta(a + row.y, b + row.n - row.y)


@pytest.mark.parametrize("covariates", [None, "x"])
@pytest.mark.parametrize("proportions", [True, False])
@pytest.mark.parametrize("size", [10, 120, 10_000])
def test_each_row_is_the_mixture_of_conjugate_updates(size, proportions, covariates):
    data, names = simulate(np.random.default_rng(size), size, proportions)
    data.loc[0, ["y", "n"]] = 0
    result = tl.shrink(data, **names, covariates=covariates, mass=0.9, ess=500, rng=0)
    for at in range(10):
        mixture, found = posteriors(result.fit, data.iloc[at]), result.table.iloc[at]
        width = found.upper - found.lower
        assert found["mean"] == pytest.approx(mixture.mean().mean(), abs=0.003 * width)
        assert mixture.cdf(found.lower).mean() == pytest.approx(0.05, abs=0.001)
        assert mixture.cdf(found.upper).mean() == pytest.approx(0.95, abs=0.001)
    np.testing.assert_allclose(result.table.raw, data.y / data.n)
    if size == 10_000:
        covered = data.truth.between(result.table.lower, result.table.upper)
        assert covered.mean() == pytest.approx(0.9, abs=0.012)


@pytest.mark.parametrize("size", [400, 12_000])
def test_group_effects_are_carried_into_the_bounds_at_any_size(size):
    rng = np.random.default_rng(size)
    g, n = np.arange(size) // 20, rng.integers(1, 30, size)
    mean = expit(rng.normal(-2, 0.6, size)[g])
    data = pd.DataFrame(
        {"y": rng.binomial(n, rng.beta(150 * mean, 150 * (1 - mean))), "n": n, "g": g}
    )
    result = tl.shrink(data, successes="y", trials="n", covariates="(1 | g)", ess=200, rng=0)
    some, found = data[:: size // 100], result.table[:: size // 100]
    prior, weight = result.fit.predict(some).draws, result.fit.draws["concentration"].reshape(-1, 1)
    y, n = some.y.to_numpy(), some.n.to_numpy()
    mixture = stats.beta(weight * prior + y, weight * (1 - prior) + n - y)
    assert mixture.cdf(found.lower).mean(axis=0) == pytest.approx(0.025, abs=0.001)
    assert mixture.sf(found.upper).mean(axis=0) == pytest.approx(0.025, abs=0.001)


@pytest.mark.parametrize(
    "names", [{"successes": "y", "trials": "n"}, {"events": "y", "exposure": "n"}]
)
def test_a_row_without_data_keeps_its_own_size_as_a_covariate(names):
    data = pd.DataFrame({"y": [0, 1, 4, 2, 7, 9], "n": [0, 3, 6, 9, 12, 15]})
    logged = tl.shrink(data, **names, covariates="log(n)", ess=200, rng=0)
    assert logged.table["mean"].isna().tolist() == [True] + [False] * 5
    assert "log of 0" in logged.notes[0]
    assert logged.notes[0].endswith("1 of 6.")
    plain = tl.shrink(data, **names, covariates="n", ess=200, rng=0)
    inverse_link = expit if "trials" in names else np.exp
    at_zero = inverse_link(plain.fit.draws["Intercept"]).mean()
    assert plain.table["mean"][0] == pytest.approx(at_zero)


def test_rounding_error_in_the_counts_changes_nothing():
    exact = {"y": [0, 7, 29, 3], "n": [0, 100, 100, 3]}
    nearly = {"y": [0.3 - 0.1 * 3, 0.07 * 100, 0.29 * 100, 3], "n": [0.1 * 3 - 0.3, 100, 100, 3]}
    tables = [
        tl.shrink(x, successes="y", trials="n", ess=100, rng=0).table for x in (exact, nearly)
    ]
    pd.testing.assert_frame_equal(*tables)


def test_rows_keep_their_index_and_gaps_are_counted():
    data = pd.DataFrame({"y": [3, 0, None, 8, 1, 3], "n": [10, 0, 5, 9, 12, 10]}, list("fedcba"))
    result = tl.shrink(data, successes="y", trials="n", ess=200, rng=0)
    table = result.table
    assert table.columns.tolist() == ["raw", "mean", "lower", "upper"]
    assert table.index.equals(data.index)
    assert table.loc["d"].isna().all()
    assert table.loc["f"].equals(table.loc["a"])
    assert table["mean"]["e"] == pytest.approx(expit(result.fit.draws["Intercept"]).mean())
    assert "learned prior: 1 of 6" in repr(result)
    assert "no estimate" in result.notes[1]


@pytest.mark.parametrize(
    "name", ["clicks (all)", "class", "a`b", "True", "1", "log", "x.y", "shape", "a|b~c", " a", 7]
)
def test_any_column_name_works(name):
    data = pd.DataFrame({name: [1, 5, 2, 9], "n": [10, 10, 12, 14]})
    options = {"ess": 100, "rng": 0}
    for arguments in [{"successes": name, "trials": "n"}, {"events": "n", "exposure": name}]:
        plain = {key: "y" if value == name else value for key, value in arguments.items()}
        expected = tl.shrink(data.rename(columns={name: "y"}), **plain, **options)
        pd.testing.assert_frame_equal(tl.shrink(data, **arguments, **options).table, expected.table)


def test_groups_and_the_exposure_can_be_covariates():
    rng = np.random.default_rng(0)
    site, days = np.arange(80) % 8, rng.uniform(1, 4, 80)
    count = rng.poisson(days * np.exp(rng.normal(0, 0.5, 8)[site] + rng.normal(0, 0.5, 80)))
    table = pd.DataFrame({"site": site, "days": days, "count": count})
    result = tl.shrink(
        table, events="count", exposure="days", covariates="days + (1 | site)", ess=200, rng=0
    )
    prior = result.fit.predict().draws / table.days.to_numpy()
    shape = result.fit.draws["shape"].reshape(-1, 1)
    means = (shape + table["count"].to_numpy()) / (shape / prior + table.days.to_numpy())
    np.testing.assert_allclose(result.table["mean"], means.mean(axis=0), rtol=0.02)


@pytest.mark.parametrize("y", [0, 10])
def test_rows_that_are_all_alike_get_finite_intervals(y):
    table = tl.shrink({"y": [y] * 20, "n": 10}, successes="y", trials="n", ess=200, rng=0).table
    assert ((table.lower >= 0) & (table.lower < table.upper) & (table.upper <= 1)).all()
    assert abs(table["mean"] - y / 10).max() < 0.05


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"successes": "y"}, "successes, trials"),
        ({"successes": "y", "exposure": "n"}, "events, exposure"),
        ({"successes": "n", "trials": "y"}, "row 0"),
        ({"successes": "yy", "trials": "n"}, "Did you mean 'y'"),
        ({"successes": [1, 2], "trials": "n"}, "name of a column"),
        ({"events": "y", "mass": 95}, "mass"),
        ({"events": "y", "covariates": ["n"]}, "covariates"),
    ],
)
def test_bad_arguments_are_explained(arguments, message):
    with pytest.raises(tl.InputError, match=message):
        tl.shrink({"y": [1, 2], "n": [5, 5]}, **arguments)
