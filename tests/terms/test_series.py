import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import tallies as tl
from tallies.cli.program import main
from tallies.design import build_design
from tallies.families.supports import CountSupport

FIXED = {"Intercept": "Normal(0, 0.0001)", "sd": "LogNormal(0, 0.0001)"}


def prior(formula, data, **priors):
    return tl.simulate_prior(
        formula, data, family="poisson", priors=FIXED | priors, ess=10_000, rng=0
    )


def on_link(fit, data, rng=0):
    return fit.predict(data, quantity="link", rng=rng).draws


def test_a_walk_sums_to_zero_over_its_gaps_and_goes_on_by_independent_steps():
    fit = prior("y ~ rw(t)", {"t": [9, 3, 3, 4]})
    assert np.abs(on_link(fit, {"t": range(3, 10)}).sum(axis=1)).max() < 0.01
    times = np.array([-20, 1, 3, 6, 9, 10, 12, 15, 16, 30, 10**6])
    steps = np.diff(on_link(fit, {"t": times})) / np.sqrt(np.diff(times))
    assert np.cov(steps.T) == pytest.approx(np.eye(len(times) - 1), abs=0.05)


def test_noise_is_stationary_before_within_and_after_the_data_and_in_new_series():
    fit = prior("y ~ ar1(t, by=g)", {"t": [0, 3, 0, 1], "g": list("aabb")}, cor="LKJ(1)")
    times = np.array([-2, 0, 2, 3, 4, 5, 6, 9])
    draws = on_link(fit, {"t": np.tile(times, 2), "g": np.repeat(["a", "new"], len(times))})
    cor = fit.draws["cor(ar1(t))"].ravel()
    some = cor > 0.5
    expected = (cor[some, None, None] ** np.abs(np.subtract.outer(times, times))).mean(axis=0)
    assert np.cov(draws[some].T) == pytest.approx(np.kron(np.eye(2), expected), abs=0.08)


def test_a_future_time_has_the_same_draws_in_any_company():
    fit = prior("y ~ rw(t) + ar1(t)", {"t": [0, 5]})
    together = on_link(fit, {"t": range(200)})
    assert on_link(fit, {"t": [150, 7]}) == pytest.approx(together[:, [150, 7]])
    assert on_link(fit, {"t": [7]}, rng=1) != pytest.approx(together[:, [7]])


@pytest.mark.parametrize(
    ("times", "following"),
    [
        (["2024-01-03", "2024-01-01", "2024-01-04"], ["2024-01-05", "2024-01-06"]),
        (pd.to_datetime(["2024-01-01", "2024-01-08", "2024-01-29"]), ["2024-02-05", "2024-02-12"]),
        (pd.date_range("2023-10-31", periods=3, freq="ME"), ["2024-01-31", "2024-02-29"]),
        (pd.date_range("2023-01-01", periods=3, freq="QS"), ["2023-10-01", "2024-01-01"]),
        (pd.period_range("2023-11", periods=3, freq="M"), ["2024-02-01", "2024-03-01"]),
        (pd.period_range("2023Q1", periods=3, freq="Q"), ["2023-10-01", "2024-01-01"]),
        (pd.bdate_range("2024-01-01", "2024-02-08"), ["2024-02-09", "2024-02-12"]),
        (pd.date_range("2024-03-30", periods=3, tz="Europe/Paris"), ["2024-04-02", "2024-04-03"]),
        (
            pd.date_range("2024-03-31", periods=3, freq="h", tz="Europe/Paris"),
            ["2024-03-31 04:00+02:00", "2024-03-31 05:00+02:00"],
        ),
    ],
)
def test_dates_step_by_their_own_spacing(times, following):
    fit = tl.simulate_prior("y ~ rw(t)", {"t": pd.Series(times)}, family="poisson", ess=100, rng=0)
    assert list(fit.forecast(2).index) == list(pd.to_datetime(following))


def walk(times):
    return tl.simulate_prior("y ~ rw(t)", {"t": pd.Series(times)}, family="poisson", ess=100, rng=0)


def test_spaced_numbers_drift_in_each_unit_and_are_forecast_at_their_spacing():
    spaced, yearly = walk([1952, 1957, 1967]), walk(range(1952, 1968))
    assert list(spaced.forecast(2).index) == [1972, 1977]
    between = spaced.predict({"t": [1953, 1970]}, rng=0)
    assert between.draws.shape[1] == 2
    assert spaced.design.recipe.terms[0].size == yearly.design.recipe.terms[0].size


SUNDAYS = pd.date_range("2024-01-07", periods=10, freq="W")
SECONDS = pd.to_timedelta([9, 0, 0, 3, -4, 0, 70, 0, 1, 2], unit="s")


@pytest.mark.parametrize(
    ("times", "following"),
    [
        (SUNDAYS + pd.to_timedelta([1, 0, 0, -1, *[0] * 6], unit="D"), "2024-03-17"),
        (pd.date_range("2024-03-01", periods=10, freq="BMS"), "2025-01-01"),
        (pd.date_range("2024-03-01", periods=10, freq="BME"), "2025-01-31"),
        (pd.date_range("2024-03-25", periods=10, tz="Europe/Paris").tz_convert(None), None),
        (pd.date_range("2024-01-01", periods=10, freq="h") + SECONDS, "2024-01-01 10:00"),
    ],
)
def test_times_a_little_off_their_rhythm_keep_it(times, following, tmp_path):
    walk(times).save(tmp_path / "fit")
    fit = tl.load(tmp_path / "fit")
    assert "a little off" in fit.notes[0]
    even = on_link(walk(range(10)), {"t": range(10)})
    assert on_link(fit, {"t": times}) == pytest.approx(even, rel=1e-4, abs=1e-4)
    assert fit.forecast(1).index[0] == pd.Timestamp(following or "2024-04-03 23:00")


def test_times_far_off_any_rhythm_step_by_what_they_share():
    fit = walk(SUNDAYS + pd.to_timedelta([0, 0, 0, 3, *[0] * 6], unit="D"))
    ahead = fit.forecast(2)
    assert list(ahead.index.day_name()) == ["Wednesday", "Sunday"]
    assert "moves on every day" in ahead.notes[0]


@pytest.mark.parametrize("zone", [None, "America/New_York"])
def test_a_forecast_keeps_to_opening_hours(zone):
    times = pd.date_range("2024-02-01 09:00", periods=8 * 40, freq="bh").tz_localize(zone)
    ahead = walk(times[:200]).forecast(120)
    assert list(ahead.index) == list(times[200:])
    assert "skips the weekdays and hours" in ahead.notes[0]
    assert walk(times[:16]).forecast(1).index[0].hour == 17


def hours(start, end, step="h", zone="Europe/Paris"):
    return pd.Series(pd.date_range(start, end, freq=step, tz=zone))


def hourly(times):
    data = {"t": times}
    return tl.simulate_prior("y ~ hour(t) + ar1(t)", data, family="poisson", ess=100, rng=0)


@pytest.mark.parametrize("zone", ["Europe/Paris", "Europe/London", "America/New_York"])
@pytest.mark.parametrize("start", ["2024-03-05", "2024-10-20"])
def test_future_hours_follow_their_zone_when_the_clocks_change(zone, start, tmp_path):
    times = pd.Series(pd.date_range(start, periods=800, freq="h", tz=zone))
    hourly(times[:48]).save(tmp_path / "fit")
    fit = tl.load(tmp_path / "fit")
    forecast = fit.forecast(752, rng=0)
    assert list(map(str, forecast.index)) == list(map(str, times[48:]))
    assert forecast.draws == pytest.approx(fit.predict({"t": times[48:]}, rng=0).draws)


def test_offsets_in_a_file_are_kept_and_followed_where_they_show_the_zone(tmp_path):
    times = hours("2024-10-26", "2025-03-31")
    times[:-48].to_frame("t").to_csv(tmp_path / "hours.csv", index=False)
    read = tl.read_table(tmp_path / "hours.csv")["t"]
    assert [each.hour for each in read] == times[:-48].dt.hour.tolist()
    forecast = hourly(read).forecast(48)
    assert list(map(str, forecast.index)) == list(map(str, times[-48:]))
    assert not forecast.notes

    in_winter = hourly(times[-96:-48].astype(str))  # in Paris, or in Lagos
    assert not in_winter.forecast(5).notes
    assert "stays at UTC+01:00" in in_winter.forecast(48).notes[0]


def test_shifts_keep_to_the_clock_on_the_wall():
    shifts = hours("2024-03-29", "2024-04-02", "6h", None).dt.tz_localize("Europe/Paris")
    assert list(hourly(shifts).forecast(4).index.hour) == [6, 12, 18, 0]


def test_the_functions_of_dates_follow_the_calendar():
    days = pd.Series(pd.date_range("2023-11-27 05:00", periods=400, freq="25h", tz="Asia/Tokyo"))
    formula = "y ~ 0 + weekday(d) + month(d) + hour(d) + years(d)"
    recipe = build_design(formula, {"d": days, "y": 1}, outcome=CountSupport()).recipe
    columns = recipe.columns["mean"]
    matrix = np.linalg.solve(columns.to_user.T, recipe.apply({"d": days}).rows.matrix())
    found = dict(zip(columns.names, matrix, strict=True))
    assert columns.names[:2] == ("weekday(d)[Monday]", "weekday(d)[Tuesday]")
    assert columns.names[7:9] == ("month(d)[T.February]", "month(d)[T.March]")
    assert found["weekday(d)[Sunday]"] == pytest.approx(
        1.0 * (days.dt.day_name() == "Sunday"), abs=1e-9
    )
    assert found["month(d)[T.May]"] == pytest.approx(1.0 * (days.dt.month == 5), abs=1e-9)
    assert found["hour(d)[T.10]"] == pytest.approx(1.0 * (days.dt.hour == 10), abs=1e-9)
    assert found["years(d)"] == pytest.approx(np.arange(400) * 25 / 24 / 365.2425, abs=1e-9)


@pytest.fixture(scope="module")
def daily():
    rng = np.random.default_rng(2)
    noise = rng.normal(size=150)
    for day in range(1, 150):
        noise[day] = 0.8 * noise[day - 1] + 0.6 * noise[day]
    days = pd.date_range("2024-01-01", periods=150)
    return pd.DataFrame({"day": days, "y": rng.poisson(np.exp(3 + 0.4 * noise)), "price": 1.5})


@pytest.fixture(scope="module")
def fit(daily):
    formula = "y ~ years(day) + ar1(day)"
    return tl.fit(formula, daily.sample(frac=1, random_state=0), family="poisson", ess=400, rng=0)


def test_the_check_asks_for_lasting_noise_and_then_passes(daily, fit):
    plain = tl.fit("y ~ years(day)", daily, family="gamma_poisson", rng=0)
    assert any("ar1(day)" in each for each in plain.check().findings)
    assert fit.check().passed


def test_the_check_speaks_of_dates_as_dates_and_offers_no_series_in_fractions(daily):
    peak = daily.assign(y=daily.y * np.where(daily.day.dt.month == 3, 5, 1), x=daily.index / 7)
    dated, plain = (
        " ".join(tl.fit(formula, peak, family="gamma_poisson", rng=0).check(rng=0).findings)
        for formula in ("y ~ years(day)", "y ~ x")
    )
    assert "where day is about 2024-03-" in dated
    assert "ar1(t), where t counts x in whole steps" in plain


def test_a_wide_forecast_leaves_the_data_readable(daily):
    fit = tl.fit("y ~ rw(day)", daily, family="poisson", ess=100, rng=0)
    (far,), (near,) = (fit.plot("forecast", steps=steps).axes for steps in (300, 2))
    assert daily.y.max() < far.get_ylim()[1] < 6 * daily.y.max() < far.dataLim.y1
    assert near.get_ylim()[1] > near.dataLim.y1


def test_a_total_counts_the_likeness_of_its_days(fit):
    forecast = fit.forecast(30, "outcome", rng=0)
    apart = np.sqrt(forecast.draws.var(axis=0).sum())
    assert forecast.total().draws.std() > 2 * apart
    widths = fit.forecast(30, quantity="link").summary()["sd"]
    assert widths.iloc[0] < widths.iloc[3] < widths.iloc[29]


def test_a_saved_fit_forecasts_from_the_command_line(fit, tmp_path):
    fit.save(tmp_path / "fit")
    assert tl.load(tmp_path / "fit").forecast(3, rng=0).draws == pytest.approx(
        fit.forecast(3, rng=0).draws
    )
    (tmp_path / "days.csv").write_text("day\n30/05/2024\n31/05/2024\n")
    ahead, given = (
        CliRunner().invoke(main, ["predict", str(tmp_path / "fit"), *more]).output
        for more in (["--ahead", "2"], [str(tmp_path / "days.csv")])
    )
    assert "2024-05-31" in ahead
    assert ahead == given
    tail = ["--ahead", "2", "--at-least", "3", "--plot", str(tmp_path / "tail.png")]
    refused = CliRunner().invoke(main, ["predict", str(tmp_path / "fit"), *tail])
    assert "figure shows the outcome" in refused.output


def test_a_forecast_adds_up_within_periods_of_the_calendar(fit, tmp_path):
    forecast = fit.forecast(220, rng=0)
    months = forecast.total(by="month")
    assert list(months.summary().index[:2]) == ["2024-05", "2024-06"]
    assert months.draws[:, 1] == pytest.approx(forecast.draws[:, 2:32].sum(axis=1))
    fit.save(tmp_path / "fit")
    asked = ["--ahead", "220", "--total", "--by", "year", "--output", str(tmp_path / "years.csv")]
    CliRunner().invoke(main, ["predict", str(tmp_path / "fit"), *asked])
    years = pd.read_csv(tmp_path / "years.csv", index_col="year")
    assert years["mean"][2025] == pytest.approx(forecast.draws[:, -4:].sum(axis=1).mean(), rel=0.05)

    rows = {"day": ["2024-06-01", None, "2024-07-01"]}
    assert list(fit.predict(rows).total(by="quarter").summary().index) == ["2024Q2", "2024Q3"]
    own = fit.predict(rows | {"year": "fiscal"}).total(by="year")
    assert list(own.summary().index) == ["fiscal"]


def test_the_report_has_the_trend_and_the_figures_draw(fit, tmp_path):
    fit.report(tmp_path / "page.html")
    assert "The trend in day changes the expected value by" in (tmp_path / "page.html").read_text()
    *_, fitted, ahead = fit.plot("forecast", steps=9).axes[0].lines
    assert (len(fitted.get_xdata()), len(ahead.get_xdata())) == (150, 9)


def test_many_series_are_each_carried_on(daily):
    data = pd.concat([daily.assign(store="b"), daily[20:90].assign(store="a")])
    formula = "y ~ (1 | store) + rw(day, by=store)"
    fit = tl.simulate_prior(formula, data, family="poisson", ess=100, rng=0)
    days = pd.to_datetime(["2024-05-30", "2024-05-31"])
    assert list(fit.forecast(2).index) == [(store, day) for store in "ab" for day in days]
    assert "averaged" in fit.plot("forecast").axes[0].get_xlabel()
    assert "averaged" not in fit.plot("forecast", by="store").axes[0].get_xlabel()


def test_what_a_forecast_lacks_is_named(daily):
    def forecast(formula, steps=3):
        return tl.simulate_prior(formula, daily, family="poisson", ess=100).forecast(steps)

    with pytest.raises(tl.InputError, match="future values of 'price'"):
        forecast("y ~ price + rw(day)")
    with pytest.raises(tl.InputError, match="no time"):
        forecast("y ~ price")
    with pytest.raises(tl.InputError, match="steps is 0"):
        forecast("y ~ rw(day)", 0)


@pytest.mark.parametrize(
    ("formula", "times", "message"),
    [
        ("y ~ rw(t)", [1, 2.5], "2.5 in row 1, but a series needs whole numbers"),
        ("y ~ rw(t)", [4, 4], "two times or more"),
        ("y ~ ar1(t)", [0, 1, 10**7], "the limit is 200,000"),
        ("y ~ ar1(t)", ["01/02/2024", "02/02/2024"], "must be a date"),
        ("y ~ rw(t)", [202311, 202312, 202401], "dates as numbers, such as 202311"),
        ("y ~ rw(t)", [20240130, 20240131, 20240201], "Write them as 2024-01-30"),
        ("y ~ weekday(t)", [20240101, 20240102], "must be a date"),
    ],
)
def test_times_that_cannot_be_used_are_named(formula, times, message):
    with pytest.raises(tl.InputError, match=message):
        tl.fit(formula, {"t": times, "y": range(len(times))}, family="poisson")


def test_a_time_between_steps_is_refused(fit):
    with pytest.raises(tl.InputError, match="every day from 2024-01-01"):
        fit.predict({"day": pd.to_datetime(["2024-06-01 12:00"])})


def test_huge_counts_leave_a_walk_and_the_extra_spread_to_share_the_variance():
    """Their logs are then normal, so quadrature over the two variances gives the posterior."""
    rng, size = np.random.default_rng(0), 16
    logs = 16 + rng.normal(0, 0.02, size).cumsum()
    data = {"year": 1950 + 5 * np.arange(size), "y": np.exp(logs).round()}
    priors = {"sd": "HalfNormal(0.1)", "Intercept": "Normal(16, 10)"}
    fit = tl.fit("y ~ rw(year)", data, family="gamma_poisson", priors=priors, ess=600, rng=0)

    noise, step = np.meshgrid(np.linspace(0, 0.04, 200), np.linspace(2e-4, 0.03, 200))
    between = np.diff(np.eye(size), axis=0)
    values, vectors = np.linalg.eigh(between @ between.T)
    variances = 5 * step[..., None] ** 2 + (noise[..., None] ** 2 + np.exp(-16)) * values
    twice = (np.log(variances) + (np.diff(logs) @ vectors) ** 2 / variances).sum(axis=2)
    weights = np.exp(-(twice + (step / 0.1) ** 2) / 2)
    for draws, grid in (fit.draws["shape"] ** -0.5, noise), (fit.draws["sd(rw(year))"], step):
        assert draws.mean() == pytest.approx(np.average(grid, weights=weights), abs=draws.std() / 8)


@pytest.mark.parametrize(
    ("start", "end", "freq", "period", "short"),
    [
        ("2018-01-01", "2018-12-31", "D", "quarter", None),
        ("2018-02-01", "2018-06-30", "D", "month", None),
        ("2018-02-01", "2018-06-29", "B", "month", None),
        ("2018-02-02", "2018-06-30", "D", "month", "2018-02"),
        ("2018-01-01", "2018-11-01", "MS", "quarter", "2018Q4"),
    ],
)
def test_a_short_period_is_not_called_a_part(start, end, freq, period, short):
    rows = pd.DataFrame({"day": pd.date_range(start, end, freq=freq)})
    fit = tl.simulate_prior("y ~ years(day)", rows, family="poisson", ess=100, rng=0)
    expected = (f"The rows cover only a part of {short}.",) if short else ()
    assert fit.predict(rows).total(by=period).notes == expected
