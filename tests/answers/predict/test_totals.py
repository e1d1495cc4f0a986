from dataclasses import replace

import numpy as np
import pytest

import tallies as tl
from tallies.answers.predict import totals


@pytest.mark.parametrize("parts", [3, 11])
def test_totals_and_averages_add_up_the_draws(fit, table, parts):
    new = table.assign(region=np.arange(80) % parts, size=np.arange(80.0))
    prediction = fit.predict(new)
    weighted = [new["size"] * (new.region == each) for each in range(parts)]
    sums = np.stack([np.tensordot(prediction.draws, w, (1, 0)) for w in weighted], axis=1)
    total = prediction.total("region", "size")
    np.testing.assert_allclose(total.draws, sums.reshape(len(sums), -1))
    assert total.index.unique("region").tolist() == list(range(parts))
    average = np.average(prediction.draws, axis=1, weights=new["size"])
    found = prediction.average(weights=np.arange(80)).draws
    np.testing.assert_allclose(found, average.reshape(found.shape))


def test_a_total_of_outcomes_is_that_of_the_same_draws(fit, table):
    prediction = fit.predict(table.assign(site="new"), "outcome", rng=3)
    np.testing.assert_allclose(prediction.total().draws[:, 0], prediction.draws.sum(axis=1))


def test_ratings_in_words_are_counted():
    fit = tl.fit("rating ~ plan", tl.dataset("survey"), family="ordinal", ess=100, rng=0)
    prediction = fit.predict(kind="outcome", rng=0)
    good = (prediction.draws == "good").sum(axis=1)
    np.testing.assert_allclose(prediction.total().draws[:, 2], good)
    np.testing.assert_allclose(prediction.average().draws[:, 2], good / 400)


def test_rows_that_are_left_out_are_named(fits, table):
    new = table.head(4).assign(x=[0, np.nan, 1, 2], part=["a", "a", None, "a"])
    prediction = fits["poisson"].predict(new)
    new["part"] = "changed later"
    total = prediction.total("part")
    np.testing.assert_allclose(total.draws[:, 0], prediction.draws[:, [0, 3]].sum(axis=1))
    assert total.index.tolist() == ["a"]
    assert total.notes == (
        "The total leaves out 1 row with no prediction.",
        "The total leaves out 1 row with no value for by.",
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": "x"}, "0 or more"),
        ({"weights": [1, 2]}, "2 values"),
        ({"weights": np.zeros(80)}, "add up to 0"),
        ({"by": "region"}, "give predict the whole table"),
    ],
)
def test_bad_arguments_are_explained(fits, options, message):
    with pytest.raises(tl.InputError, match=message):
        fits["poisson"].predict().average(**options)


@pytest.mark.parametrize("family", ["gamma_poisson", "ordinal"])
def test_very_many_rows_are_as_good_as_exact(large, family, monkeypatch):
    fit, weights = large[family], np.arange(12_000) % 7
    monkeypatch.setattr(totals, "EXACT_CELLS", 0)
    quick = fit.predict().total(weights=weights).draws
    some = replace(fit, parameters=fit.parameters[::40]).predict().draws
    error = abs(quick[::40] - np.tensordot(some, weights, (1, 0)).reshape(len(some), -1))
    assert (error < 0.02 * quick.std(axis=0)).all()
    assert error.max() > 1e-9


def test_a_forecast_adds_up_by_labels_of_its_dates():
    days = np.arange("2024-01-01", "2024-01-29", dtype="datetime64[D]")
    data = {"day": days, "y": np.arange(28) % 5}
    fit = tl.fit("y ~ years(day)", data, family="poisson", ess=100, rng=0)
    forecast = fit.forecast(10, kind="outcome", rng=0)
    for months in forecast.index.month, forecast.index.strftime("%Y-%m"):
        found = forecast.total(by=months)
        np.testing.assert_allclose(found.draws, np.add.reduceat(forecast.draws, [0, 3], axis=1))
    assert found.index.tolist() == ["2024-01", "2024-02"]


def test_the_fitted_table_counts_by_its_frequency_weights():
    data = {"y": [1, 9, 4, 2], "x": [0, 1, None, 1], "w": [90, 10, 5, None]}
    fit = tl.fit("y | weights(w) ~ x", data, family="poisson", ess=100, rng=0)
    np.testing.assert_allclose(fit.predict().average().draws, fit.means().draws)
    assert fit.predict().total().draws.mean() == pytest.approx(180, rel=0.03)


def test_too_many_parts_are_refused(fits, table, monkeypatch):
    prediction = fits["poisson"].predict(table)
    count = len(table.groupby(["arm", "site"]))
    monkeypatch.setattr(totals, "MAX_CELLS", count)
    assert len(prediction.total(["arm", "site"]).cells) == count
    monkeypatch.setattr(totals, "MAX_CELLS", count - 1)
    with pytest.raises(tl.InputError, match=f"'site'] splits the rows into {count} parts"):
        prediction.total(["arm", "site"])
