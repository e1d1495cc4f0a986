"""Bands and bounds: each way to add up a range, and what users write for them."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tallies as tl
from tallies.families import Linear, Noise, get_family
from tallies.families.ranges import MOST_TERMS, range_kernel
from tallies.families.recording import TruncatedFamily
from tallies.families.supports.bands import read_band
from tallies.special.sums import log_sum

INF = np.inf
RANGES = [(0, INF), (1, INF), (5, INF), (30, INF), (MOST_TERMS, INF), (MOST_TERMS + 1, INF)]
RANGES += [(0, 0), (1, 4), (1, MOST_TERMS), (0, MOST_TERMS), (60, 200)]
FAMILIES = [get_family(name) for name in ("poisson", "gamma_poisson_linear", "com_poisson")]
FAMILIES += [get_family("gamma_poisson", **{key: "1"}) for key in ("hurdle", "zero_inflation")]


def some_predictors(family, rows):
    linear = Linear(np.array([[-6.0], [0.5], [3]]).repeat(rows, axis=1))
    linear.update({each.name: np.array([[0.4], [-0.3], [1]]) for each in family.predictors()[1:]})
    return linear


@pytest.mark.parametrize("family", FAMILIES, ids=lambda each: str([each, *each.options]))
def test_a_range_is_the_sum_of_its_masses_with_their_slopes(family):
    low, high = np.array(RANGES).T
    counts = np.arange(900.0)
    inside = (counts >= low[:, None]) & (counts <= high[:, None])

    def summed(linear):
        masses = family.log_mass(linear.at(np.zeros(900, int)), counts, np.ones(900))
        return log_sum(np.where(inside, masses[:, None], -INF))

    linear = some_predictors(family, len(low))
    terms = range_kernel(family, low, high)(linear)
    assert terms.value() == pytest.approx(summed(linear), rel=1e-7, abs=1e-7)
    for name, slopes in terms.slopes().items():
        up, down = (summed(linear._replace(**{name: linear[name] + h})) for h in (1e-4, -1e-4))
        assert slopes == pytest.approx((up - down) / 2e-4, rel=1e-5, abs=1e-5)


def test_a_truncated_mean_is_averaged_over_noise_in_the_mean_and_the_shape():
    family, counts = TruncatedFamily(get_family("gamma_poisson")), np.arange(2, 3000)
    bounds = {"lowest": np.array([[2.0, 2]]), "highest": np.array([[9, INF]])}
    linear = Linear(np.zeros((1, 2)), dispersion=np.ones((1, 1)), **bounds)
    z, weights = np.polynomial.hermite_e.hermegauss(14)
    mean, shape = np.exp(0.7 * z)[:, None, None], np.exp(1 + 0.3 * z)[:, None]
    masses = stats.nbinom.pmf(counts, shape, shape / (shape + mean))
    means = [masses[..., :end] @ counts[:end] / masses[..., :end].sum(axis=-1) for end in (8, None)]
    noise = Noise([({"mean": 1}, np.array(0.49)), ({"dispersion": 1}, np.array(0.09))])
    exact = [weights @ each @ weights / weights.sum() ** 2 for each in means]
    assert family.marginal_mean(linear, noise)[0] == pytest.approx(exact, rel=1e-5)


def test_bands_as_people_write_them():
    spellings = {
        (1, 4): "1-4|1 - 4|1–4|1 to 4",
        (5, INF): "5+|5 +|5 or more|>4|>= 5|≥5|More than 4|over 4",
        (0, 4): "<5|≤4|4 or fewer|under 5|Up to 4",
        (1000, 4999): "1,000-4,999",
        None: "5|4-1|-4|<0|1.5-2|4-Jan|2024-01|many",
    }
    for band, labels in spellings.items():
        assert {read_band(label) for label in labels.split("|")} == {band}


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    x = rng.normal(size=500)
    y = tl.GammaPoisson(np.exp(1 + 0.5 * x), shape=1.2).rvs(rng=rng)
    band = np.searchsorted([1, 5, 10], y, "right")
    columns = {"label": ["0", "1-4", "5-9", "10+"], "low": [0, 1, 5, 10], "high": [0, 4, 9, INF]}
    return pd.DataFrame({"x": x, "y": y} | {k: np.array(v)[band] for k, v in columns.items()})


def test_a_column_of_bands_is_the_model_of_their_ends(table, tmp_path):
    fit = tl.fit("label ~ x", table, family="gamma_poisson", ess=400, rng=0)
    ends = tl.fit("low | upto(high) ~ x", table, family="gamma_poisson", ess=400, rng=0)
    assert fit.draws["x"] == pytest.approx(ends.draws["x"])
    assert "'10+' is 10 or more" in fit.notes[0]
    fit.save(tmp_path / "bands.tallies")
    fit = tl.load(tmp_path / "bands.tallies")
    check = fit.check()
    assert check.passed
    assert check.frequencies["observed"].to_dict() == {
        label.replace("-", "–"): count for label, count in table["label"].value_counts().items()
    }
    tree = fit.to_datatree()
    first = {name: float(draws[0, 0]) for name, draws in tree["posterior"].items()}
    mean, shape = np.exp(first["Intercept"] + first["x"] * table["x"]), first["shape"]
    count = stats.nbinom(shape, shape / (shape + mean))
    exact = np.log(count.sf(table["low"] - 1) - count.sf(table["high"]))
    assert tree["log_likelihood"]["label"].values[0, 0] == pytest.approx(exact)
    assert tree["observed_data"]["label__upto"].values.tolist() == table["high"].tolist()
    fit.report(tmp_path / "bands.html")


def test_bands_that_spread_too_much_name_a_wider_family(table):
    findings = tl.fit("label ~ x", table, family="poisson", ess=400, rng=0).check().findings
    assert 'Try family="gamma_poisson"' in findings[0]


def test_each_new_row_is_predicted_within_its_own_bounds(table):
    kept = table.assign(n=np.resize([4, 12], len(table))).query("1 <= y <= n")
    fit = tl.fit("y | trunc(lb=1, ub=n) ~ x", kept, family="gamma_poisson", ess=400, rng=0)
    new = {"x": [1.0, 1.0, 1.0], "n": [1, 3, 12]}
    outcomes = fit.predict(new, kind="outcome", rng=0).draws
    assert (outcomes.min(axis=0).tolist(), outcomes.max(axis=0).tolist()) == ([1] * 3, new["n"])
    assert fit.predict(new).draws.mean(axis=0) == pytest.approx(outcomes.mean(axis=0), rel=0.08)
    assert fit.check().passed


@pytest.mark.parametrize(
    ("left", "columns", "options", "message"),
    [
        ("y | trunc(lb=1)", {"y": [2, 0]}, {}, "'y' is 0 in row 1, but trunc.*hurdle="),
        ("y | trunc(ub=5)", {"y": [2, 6]}, {}, "'y' is 6 in row 1, but trunc"),
        ("y | trunc(lb=1)", {"y": [2, 1]}, {"hurdle": "1"}, "none could be recorded"),
        ("y | trunc(lb=3, ub=2)", {"y": [2, 1]}, {}, "lb below ub"),
        ("y | trunc(lower=1)", {"y": [2, 1]}, {}, r"as in trunc\(lb=1\)"),
        ("y | trunc(lb=1)", {"y": [1, 1]}, {"family": "binomial"}, "are for counts"),
        ("y | upto(z)", {"y": [2, 5], "z": [4, None]}, {}, "'z' is missing in row 1.*inf"),
        ("y | upto(z)", {"y": [2, 5], "z": [4, 3]}, {}, "'z' is 3 and the count is 5 in row 1"),
        ("y", {"y": ["5-10", "10+"]}, {}, "'5-10' and '10\\+' in 'y' both hold 10"),
        ("y", {"y": ["10+", "4-Jan"]}, {}, "'4-Jan' in row 1.*into a date"),
        ("y", {"y": [0, 1]}, {"hurdle": "1", "zero_inflation": "1"}, "both model the zeros"),
        ("y", {"y": [0, 1]}, {"hurdle": "1", "family": "binomial"}, "Use zero_inflation"),
    ],
)
def test_what_cannot_be_meant_is_refused(left, columns, options, message):
    with pytest.raises(tl.InputError, match=message):
        tl.fit(f"{left} ~ 1", pd.DataFrame(columns), **{"family": "poisson"} | options)


@pytest.mark.filterwarnings("error")
def test_an_open_bound_does_not_trouble_groups_that_are_integrated_out():
    rng, groups = np.random.default_rng(0), np.arange(400) % 50
    counts = tl.Truncated(tl.Poisson(np.exp(rng.normal(1, 0.5, 50))[groups]), 1).rvs(rng=rng)
    data = {"y": counts, "g": groups}
    fit = tl.fit("y | trunc(lb=1) ~ (1 | g)", data, family="poisson", ess=100, rng=0)
    assert fit.predict().draws.mean() == pytest.approx(counts.mean(), rel=0.02)


@pytest.mark.parametrize(
    ("two", "third"), [(["0", "1+"], ["0", "1", "2+"]), (["<5", "5+"], ["<3", "3-4", "5+"])]
)
def test_two_bands_show_no_spread(two, third):
    for options in ({"family": "gamma_poisson"}, {"family": "poisson", "zero_inflation": "1"}):
        with pytest.raises(tl.InputError, match="Two bands"):
            tl.fit("y ~ 1", {"y": two * 50}, **options)
    for bands, family in ((two, "poisson"), (two, "ordinal"), (third, "gamma_poisson")):
        fit = tl.fit("y ~ 1", {"y": bands * 50}, family=family, ess=100, rng=0)
        assert ("family's guess" in str(fit.notes)) == (family != "ordinal")
