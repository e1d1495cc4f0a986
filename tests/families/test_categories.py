"""Unordered outcomes, and `cbind()`."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import softmax

import tallies as tl
from tallies.families import Linear, Observed, get_family

LEVELS = ["bus", "car", "walk"]
COUNTS = "cbind(bus, car, walk)"


@pytest.fixture(scope="module")
def trips():
    """`mode` is one choice, and the counts are of twelve with a concentration of 5."""
    rng = np.random.default_rng(0)
    x, g = rng.normal(size=400), np.arange(400) % 10
    p = softmax(np.c_[0 * x, 0.5 + x, -0.5 * x - 0.5], axis=1)
    counts = [rng.multinomial(12, rng.dirichlet(5 * each)) for each in p]
    mode = [rng.choice(LEVELS, p=each) for each in p]
    return pd.DataFrame(counts, columns=LEVELS).assign(x=x, g=g, mode=mode, n=12)


@pytest.mark.parametrize("name", ["multinomial", "dirichlet_multinomial"])
def test_the_kernels_of_counts_are_scipys_mass_and_its_slopes(name):
    family, rng = get_family(name), np.random.default_rng(1)
    linear = Linear(**{key: rng.normal(size=(2, 6)) for key in ("mean", "mean2", "dispersion")})
    trials = rng.integers(1, 60, 6) * 1.0
    counts = family.simulate(linear, trials, rng)[0] * 1.0
    p = softmax(np.stack([0 * linear.mean, linear.mean, linear.mean2], axis=-1), axis=-1)
    expected = (
        stats.dirichlet_multinomial.logpmf(counts, p * np.exp(linear.dispersion)[..., None], trials)
        if family.dispersion
        else stats.multinomial.logpmf(counts, trials, p)
    )
    assert family.log_mass(linear, counts, trials) == pytest.approx(expected)
    kernel = family.kernel(Observed(counts, trials, np.ones(6), 3))
    assert np.ptp(kernel(linear).value() - expected, axis=0) == pytest.approx(0, abs=1e-9)
    for key, slopes in kernel(linear).slopes().items():
        up, down = (
            kernel(linear._replace(**{key: linear[key] + h})).value() for h in (1e-6, -1e-6)
        )
        assert slopes == pytest.approx((up - down) / 2e-6, abs=1e-5)


def test_the_kernel_of_labels_is_exact_at_the_extremes():
    family, codes = get_family("categorical"), np.array([0.0, 1, 2])
    linear = Linear(np.full((1, 3), 2000.0), mean2=np.full((1, 1), -1000.0))
    terms = family.kernel(Observed(codes, np.ones(3), np.ones(3), 3))(linear)
    assert terms.value().tolist() == [[-2000, 0, -3000]]
    assert family.log_mass(linear, codes, np.ones(3)).tolist() == [[-2000, 0, -3000]]
    assert terms.slopes().mean.tolist() == [[-1, 0, -1]]


def test_counts_are_the_same_model_as_weighted_labels(trips):
    labels = trips.melt(["x"], LEVELS, "y", "w")
    one = tl.fit("y | weights(w) ~ x", labels, family="categorical", rng=1)
    other = tl.fit(f"{COUNTS} ~ x", dd.from_pandas(trips, 2), family="multinomial", rng=2)
    assert list(one.draws) == list(other.draws)
    assert one.summary()["median"].to_numpy() == pytest.approx(other.summary()["median"], abs=0.01)


def test_the_check_leads_to_the_dirichlet_which_recovers_the_truth(trips, tmp_path):
    plain = tl.fit(f"{COUNTS} ~ x", trips, family="multinomial", rng=1)
    assert 'Try family="dirichlet_multinomial"' in plain.check().findings[0]
    levels = ["car", "bus", "walk"]
    fit = tl.fit(f"{COUNTS} ~ x", trips, family="dirichlet_multinomial", levels=levels, rng=1)
    fit.save(tmp_path / "fit.tallies")
    fit = tl.load(tmp_path / "fit.tallies")
    assert fit.check().passed
    summary = fit.summary(0.999)
    for name, value in {"level[bus]:x": -1, "level[walk]:x": -1.5, "concentration": 5}.items():
        assert summary.loc[name, "lower"] < value < summary.loc[name, "upper"]
    assert tl.compare_fits({"plain": plain, "wide": fit}).index[0] == "wide"

    outcomes = fit.predict(trips[:5], kind="outcome", rng=1)
    assert (outcomes.draws.sum(axis=-1) == 12).all()
    assert outcomes.average().summary()["mean"].sum() == pytest.approx(12)
    assert "%)" not in outcomes.average().sentences()[0]
    observed = fit.to_datatree().observed_data["category"]
    assert observed.sel(__level__="walk").to_numpy().tolist() == trips["walk"].tolist()


def test_the_check_finds_a_bend_in_one_level_but_not_in_sorted_labels(trips):
    bent = trips.assign(mode=trips["mode"].mask(trips["x"].abs() < 0.3, "walk"))
    (finding,) = tl.fit("mode ~ x", bent, family="categorical", rng=1).check().findings[:1]
    assert finding.startswith("For the level 'walk': The outcome follows x")
    options = {"family": "categorical", "levels": ["car", "bus", "walk"], "rng": 1}
    assert tl.fit("mode ~ x", trips.sort_values("mode"), **options).check().passed


@pytest.mark.parametrize("terms", ["x * C(g % 3)", "0 + C(g % 3)", "x + (1 | g)"])
def test_the_order_of_the_levels_changes_no_prediction(trips, terms):
    """So few rows, and a level that none has, leave much to the prior."""
    few, levels = trips[:30], [*LEVELS, "boat"]
    first, second = (
        tl.fit(f"mode ~ {terms}", few, family="categorical", levels=order, ess=1000, rng=1)
        .predict(few[:3])
        .draws
        for order in (levels, levels[::-1])
    )
    below = (second[..., ::-1] < np.median(first, axis=0)).mean(axis=0)
    assert below == pytest.approx(0.5, abs=0.08)


def test_the_population_is_the_average_of_random_groups(trips):
    options = {"family": "categorical", "levels": LEVELS, "ess": 10_000, "rng": 1}
    priors = {"sd": "Gamma(50, 100)", "sd(level[bus]:Intercept|g)": "Gamma(90, 30)"}
    priors |= {"Intercept": "Normal(1, 0.1)"}
    prior = tl.simulate_prior("y ~ 1 + (1 | g)", trips, priors=priors, **options)
    mean = prior.predict({"g": [0]}, groups="population").draws.mean(axis=0)[0]
    drawn = prior.predict({"g": [99]}, kind="outcome", rng=1)
    assert [np.mean(drawn.draws == each) for each in LEVELS] == pytest.approx(mean, abs=0.015)
    assert drawn.summary()["probability"].item() == pytest.approx(mean.max(), abs=0.015)


def test_each_levels_link_is_its_own_coefficients(trips):
    fit = tl.fit("mode ~ x", trips, family="categorical", rng=1)
    eta = fit.predict({"x": [2]}, quantity="link").draws[:, 0]
    expected = fit.draws["level[walk]:Intercept"] + 2 * fit.draws["level[walk]:x"]
    assert eta[:, 2] == pytest.approx(expected.ravel())
    assert not eta[:, 0].any()


def test_cbind_gives_successes_and_failures(trips):
    fits = [
        tl.fit(f"{left} ~ x", trips.assign(rest=12 - trips["bus"]), family="beta_binomial", rng=1)
        for left in ("bus | trials(n)", "cbind(bus, rest)", "cbind(bus, n - bus)")
    ]
    assert all(each.summary().equals(fits[0].summary()) for each in fits)
    assert fits[2].predict({"x": [0], "n": [3]}, kind="outcome").draws.max() == 3


@pytest.mark.parametrize(
    ("formula", "family", "message"),
    [
        ("mode ~ x", "multinomial", 'family="categorical"'),
        ("mode ~ x", "binomial", 'family="categorical"'),
        ("mode ~ x", "ordinal", 'family="categorical"'),
        (f"{COUNTS} ~ x", "binomial", "multinomial"),
        (f"{COUNTS} ~ x", "categorical", "multinomial"),
        ("cbind(bus, car) ~ x", "poisson", "binomial families"),
        ("cbind(bus, bus) ~ x", "binomial", "different columns"),
        ("cbind(bus, x) ~ 1", "multinomial", "'x' is 0.12.*whole numbers"),
        ("cbind(bus, 3 - bus) ~ 1", "binomial", "3 - bus is -.*whole numbers"),
        ("cbind(bus, car) | trials(n) ~ 1", "multinomial", "with 12 trials"),
        ("mode ~ offset(x)", "categorical", "change nothing"),
        ("x ~ 1", "categorical", "up to 100 levels"),
        ("n ~ 1", "categorical", "in every row"),
    ],
)
def test_errors_name_the_fix(trips, formula, family, message):
    with pytest.raises(tl.InputError, match=message):
        tl.fit(formula, trips, family=family)


def test_coefficients_are_explained_only_where_there_are_some():
    data = {"y": list("abc") * 20, "x": np.arange(60) % 2}
    for formula in ("y ~ x", "y ~ 1"):
        text = " ".join(str(tl.fit(formula, data, family="categorical", ess=100, rng=0)).split())
        assert ("Its own share" in text) == ("x" in formula)
