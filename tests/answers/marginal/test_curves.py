import numpy as np
import pytest

import tallies as tl
from tallies.answers.marginal.curves import average_prediction, effect_curve
from tallies.answers.marginal.scenarios import predictors


def test_a_curve_is_the_average_prediction_along_the_range(fits, table):
    fit = fits["poisson"]
    curve = effect_curve(fit, "x", by="arm", groups="own")
    last = curve.predicted.iloc[-1]
    assert (last["value"], last["by"]) == (table.x.max(), "c")
    draws = fit.predict(table[table.arm == "c"].assign(x=table.x.max())).draws.mean(axis=1)
    to_average = table.days.mean() / table.days[table.arm == "c"].mean()
    assert last["median"] == pytest.approx(np.median(draws) * to_average, rel=0.02)
    assert curve.observed["size"].sum() == len(table)


def test_observed_counts_are_scaled_to_the_average_exposure(fits, table):
    sums = table.groupby("arm")[["count", "days"]].sum()
    observed = effect_curve(fits["poisson"], "arm").observed
    np.testing.assert_allclose(observed["mean"], sums["count"] / sums.days * table.days.mean())


def test_observed_ratings_are_shares(fits, table):
    observed = effect_curve(fits["ordinal"], "arm").observed.set_index(["value", "level"])
    shares = table.groupby("arm").rating.value_counts(normalize=True)
    np.testing.assert_allclose(observed["mean"][shares.index], shares)


def test_the_average_prediction_covers_the_observed_one(fit):
    average = average_prediction(fit)
    assert average.observed.between(average.lower, average.upper).all()


def test_predictors_leave_out_groups_and_exposures(fits):
    assert predictors(fits["poisson"]) == ["x", "arm"]


def test_strata_with_one_rate_and_unlike_exposures_get_one_curve():
    data = {"x": [0, 1, 0, 1], "g": list("aabb"), "t": [1, 1, 9, 9], "y": [1e3, 2e3, 9e3, 18e3]}
    fit = tl.fit("y ~ x + g + offset(log(t))", data, family="poisson", ess=400, rng=0)
    curve = effect_curve(fit, "x", by="g")
    np.testing.assert_allclose(curve.observed["mean"], [5000, 10_000, 5000, 10_000])
    np.testing.assert_allclose(curve.predicted["median"], curve.observed["mean"], rtol=0.01)
