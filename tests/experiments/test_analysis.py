import pickle
import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

import tallies as tl

SUMS = {"v": ["old", "new", "bold"], "k": [120, 151, 130], "n": [2400, 2380, 2410]}


def from_sums(data=SUMS, **options):
    return tl.experiment(data, arm="v", successes="k", trials="n", **options)


def noted(result, words):
    return any(words in note for note in result.notes)


def test_conversions_agree_with_draws_from_the_betas():
    rng, table = np.random.default_rng(1), from_sums().table.loc[SUMS["v"]]
    draws = rng.beta(np.add(SUMS["k"], 1), np.subtract(SUMS["n"], SUMS["k"]) + 1, (400_000, 3))
    lifts = np.quantile(draws[:, 1] / draws[:, 0] - 1, [0.5, 0.025, 0.975])
    new = table.loc["new"]
    assert list(new[["lift", "lift_lower", "lift_upper"]]) == pytest.approx(lifts, abs=0.003)
    assert new["p_better"] == pytest.approx((draws[:, 1] > draws[:, 0]).mean(), abs=0.001)
    losses = (draws.max(axis=1, keepdims=True) - draws).mean(axis=0)
    assert list(table["expected_loss"]) == pytest.approx(losses, rel=0.02)
    assert table.loc["old", ["lift", "p_better"]].isna().all()


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
def test_users_and_daily_sums_give_one_answer(kind):
    rng = np.random.default_rng(2)
    users = pd.DataFrame({"v": rng.integers(0, 2, 5000), "day": rng.integers(0, 7, 5000)})
    users["y"] = rng.random(5000) < 0.1
    days = users.groupby(["v", "day"])["y"].agg(k="sum", n="size").reset_index()
    words = kind({"v": users["v"].tolist(), "y": np.where(users["y"], "Yes", "No").tolist()})
    found = tl.experiment(words, arm="v", successes="y")
    pd.testing.assert_frame_equal(found.table, from_sums(days).table)
    assert list(found.table.index) == [0, 1]
    assert not found.notes


def test_lower_is_the_mirror_of_higher():
    failures = {**SUMS, "k": np.subtract(SUMS["n"], SUMS["k"])}
    lower, higher = from_sums(failures, better="lower", margin=0.002), from_sums(margin=0.002)
    columns = ["p_best", "expected_loss", "p_better"]
    pd.testing.assert_frame_equal(lower.table[columns], higher.table[columns], rtol=1e-6)


def test_the_decision_follows_the_threshold():
    assert from_sums(threshold=0.98).decision.startswith(
        "No winner yet. The probability that new is better"
    )
    assert from_sums(threshold=0.975).winner == "new"
    assert (from_sums().threshold, from_sums().winner) == (0.9875, None)  # two treatments
    result = from_sums({"v": ["A", "B"], "k": [200, 100], "n": [2000, 2000]})
    assert (result.winner, result.decision[:7]) == (None, "Keep A.")
    assert from_sums(control="bold").table.index[0] == "bold"
    assert "+26.7%" in str(pickle.loads(pickle.dumps(from_sums())))


@pytest.mark.parametrize("outcome", ["events", "successes", "rating"])
def test_users_who_differ_widen_the_intervals_to_their_real_spread(outcome):
    rng = np.random.default_rng(3)
    user = np.repeat(np.arange(4000), rng.integers(1, 12, 4000))
    y = rng.binomial(1 if outcome == "successes" else 4, rng.beta(0.5, 1.5, 4000)[user])
    data = {"v": user % 2, "y": y, "who": user}
    result = tl.experiment(data, arm="v", user="who", **{outcome: "y"})
    totals, sizes = np.bincount(user, y)[::2], np.bincount(user)[::2]
    again = rng.integers(0, 2000, (1500, 2000))
    bootstrap = (totals[again].sum(axis=1) / sizes[again].sum(axis=1)).std()
    assert result.arms[0].std() == pytest.approx(bootstrap, rel=0.06)
    assert noted(result, "times as much as chance")


def test_counts_per_row_allow_for_their_overdispersion():
    counts = np.random.default_rng(4).negative_binomial(0.2, 0.05, 6000)
    result = tl.experiment({"v": np.arange(6000) % 2, "y": counts}, arm="v", events="y")
    assert result.arms[0].std() == pytest.approx(stats.sem(counts[::2]), rel=0.01)


@pytest.mark.parametrize("rows", [5, 30, 32])
def test_few_rows_give_students_interval(rows):
    counts = np.random.default_rng(5).normal(1e5, 3000, 2 * rows).round()
    table = tl.experiment({"v": np.arange(2 * rows) % 2, "y": counts}, arm="v", events="y").table
    half = stats.t.ppf(0.975, rows - 1) * stats.sem(counts[::2])
    assert table.loc[0, "upper"] - table.loc[0, "lower"] == pytest.approx(2 * half, rel=0.03)


def test_one_row_of_events_is_poisson_and_says_so():
    data = {"v": ["a", "b"], "y": [14, 25], "t": [350.5, 410]}
    result = tl.experiment(data, arm="v", events="y", exposure="t")
    assert result.table.loc["b", "p_better"] == pytest.approx(
        stats.beta.sf(410 / 760.5, 25.5, 14.5), 1e-5
    )
    assert [note[:7] for note in result.notes] == ["One row"]


@pytest.mark.parametrize("numbered", [False, True])
@pytest.mark.parametrize("rows", [40, 300])
def test_rows_of_trials_that_differ_are_the_units_however_few(rows, numbered):
    rng = np.random.default_rng(6)
    data = {"v": np.arange(2 * rows) % 2, "k": rng.binomial(50, rng.beta(2, 8, 2 * rows)), "n": 50}
    arms = from_sums(data | ({"plot": np.arange(2 * rows) // 2} if numbered else {})).arms
    error = np.hypot(*(stats.sem(data["k"][at::2] / 50) for at in (0, 1)))
    assert np.hypot(arms[0].std(), arms[1].std()) == pytest.approx(error, rel=0.15)


def days(seed, sizes, rate):
    """Two weeks whose rates swing, in no order."""
    rng = np.random.default_rng(seed)
    data = pd.DataFrame({"day": pd.date_range("2026-01-01", periods=14).repeat(2), "n": sizes})
    data["v"], data["rate"] = ["a", "b"] * 14, rate * rng.lognormal(0, 0.3, 14).repeat(2)
    data["k"] = rng.binomial(data["n"], data["rate"])
    return data.drop(columns="rate").sample(frac=1, random_state=1)


def test_days_that_the_arms_shared_are_added_up():
    data = days(1, 5000, 0.1).assign(revenue=np.arange(28.0), tags=[[1]] * 28)
    totals = data.groupby("v", as_index=False)[["k", "n"]].sum()
    pd.testing.assert_frame_equal(from_sums(data).table, from_sums(totals).table)
    assert noted(from_sums(data.drop(columns="day")), "names the day")


@pytest.mark.parametrize("outcome", [("successes", "trials"), ("events", "exposure")])
def test_a_ramp_up_makes_no_winner(outcome):
    data = days(2, [9000, 1000] * 7 + [1000, 9000] * 7, np.repeat([0.02, 0.05], 14))
    row = tl.experiment(data, arm="v", **dict(zip(outcome, "kn", strict=True))).table.loc["b"]
    sums = data.groupby("v")[["k", "n"]].sum()
    assert sums["k"]["b"] / sums["k"]["a"] > 1.5
    error = np.sqrt((4 / sums["k"].sum()) / (4 * 0.9 * 0.1))  # of a log ratio, split 9 to 1
    assert row["lift_lower"] < 0 < row["lift_upper"]
    assert np.log1p(row["lift_upper"]) - np.log1p(row["lift_lower"]) < 1.6 * 3.92 * error


def test_swings_that_the_arms_share_do_not_hide_a_lift_in_events():
    data = days(3, 10**7, np.tile([5e-4, 5.25e-4], 14))
    row = tl.experiment(data, arm="v", events="k", exposure="n").table.loc["b"]
    poisson = 3.92 * 1.05 * np.sqrt((1 / data.groupby("v")["k"].sum()).sum())
    assert row["lift"] == pytest.approx(0.05, abs=0.015)
    assert poisson < row["lift_upper"] - row["lift_lower"] < 1.6 * poisson


def test_running_totals_and_empty_arms_are_pointed_out():
    steps = np.repeat(np.arange(1, 8), 2)
    assert noted(from_sums({"v": ["a", "b"] * 7, "k": 50 * steps, "n": 1000 * steps}), "running")
    assert noted(from_sums({"v": ["a", "b"], "k": [0, 2], "n": 500}), "Nothing was counted in 'a'")


@pytest.mark.parametrize("kind", [dict, pd.DataFrame, pl.DataFrame])
def test_a_column_of_users_is_known_by_its_name(kind):
    rng = np.random.default_rng(11)
    who = rng.integers(0, 300, 3000)
    data = {"v": who % 2, "y": rng.random(3000) < rng.beta(0.3, 2, 300)[who]}
    data["v"][0] ^= 1
    ids = [f"u{each}" if each < 280 else "NULL" for each in who]
    options = {"arm": "v", "successes": "y"}
    plain, named = (
        tl.experiment(data | {"who": ids}, **options, user=user) for user in (None, "who")
    )
    found = tl.experiment(kind(data | {"User ID": ids}), **options)
    assert found.arms == named.arms != plain.arms
    assert noted(found, "two arms or more: 1 user,")
    assert tl.experiment(kind(data | {"user": ids}), **options, user=False).arms == plain.arms
    kinds = ["new", "returning", "staff"] * 1000
    assert tl.experiment(kind(data | {"visitor": kinds}), **options).arms == plain.arms


@pytest.mark.parametrize(("outcome", "top"), [("rating", 4), ("events", 4), ("successes", 1)])
def test_a_table_of_counts_is_as_its_rows(outcome, top):
    rng = np.random.default_rng(12)
    rows = pd.DataFrame({"v": rng.integers(0, 2, 900), "y": rng.integers(0, top + 1, 900)})
    counted = tl.experiment(
        rows.value_counts().reset_index(), arm="v", weights="count", **{outcome: "y"}
    )
    pd.testing.assert_frame_equal(
        counted.table, tl.experiment(rows, arm="v", **{outcome: "y"}).table
    )


def test_a_net_score_has_a_difference_and_no_lift():
    rng, levels = np.random.default_rng(7), ["detractor", "passive", "promoter"]
    counts = np.array([[30, 30, 40], [20, 30, 50]])
    data = {"v": np.repeat(["a", "b"], 100), "r": np.repeat(levels * 2, counts.ravel())}
    row = tl.experiment(data, arm="v", rating="r", levels=levels, scores=[-100, 0, 100]).table.loc[
        "b"
    ]
    a, b = (rng.dirichlet(each + 1, 300_000) @ [-100, 0, 100] for each in counts)
    assert row["p_better"] == pytest.approx((b > a).mean(), abs=0.002)
    assert row["difference_lower"] == pytest.approx(np.quantile(b - a, 0.025), abs=0.2)
    assert np.isnan(row["lift"])


def segments(k, n):
    return {"v": ["a", "b"] * len(k), "s": np.repeat(range(len(k)), 2), "k": np.ravel(k), "n": n}


def test_a_fluke_among_twenty_segments_is_no_winner():
    k = np.random.default_rng(8).binomial(1000, 0.1, (20, 2))
    k[3] = 84, 118
    assert from_sums(segments(k[3:4], 1000)).winner == "b"
    table = from_sums(segments(k, 1000), by="s", ess=500, rng=1).table
    assert table.index.names == ["s", "arm"]
    assert table.loc[(3, "b"), "p_better"] < 0.95


@pytest.mark.parametrize("count", [2, 9, 10])
def test_a_real_difference_between_segments_survives(count):
    k = np.full((count, 2), 100_000)
    k[1, 1] = 130_000
    lifts = from_sums(segments(k, 10**6), by="s", ess=500, rng=1).table.xs("b", level="arm")["lift"]
    assert list(lifts[:2]) == pytest.approx([0, 0.3], abs=0.01)


@pytest.mark.parametrize("outcome", ["events", "rating"])
def test_segments_of_counts_and_ratings_have_their_own_means_and_spread(outcome):
    rng = np.random.default_rng(9)
    data = pd.DataFrame({"v": rng.integers(0, 2, 30_000), "s": rng.integers(0, 3, 30_000)})
    data["y"] = rng.binomial(10, rng.beta(1 + data["s"] * (1 + data["v"]), 4))
    table = tl.experiment(data, arm="v", by="s", ess=1000, rng=1, **{outcome: "y"}).table
    cells = data.groupby(["s", "v"])["y"]
    assert list(table["mean"]) == pytest.approx(list(cells.mean()), abs=0.01)
    assert list(table["upper"] - table["lower"]) == pytest.approx(list(3.92 * cells.sem()), rel=0.2)


def test_a_split_that_changed_between_segments_makes_no_winner():
    data = segments([[900, 100], [1500, 1500]], [9000, 1000, 5000, 5000])
    assert from_sums(data).table.loc["b", "lift"] == pytest.approx(0, abs=0.002)
    overall = from_sums(data, by="s", ess=200, rng=1).overall
    assert overall.loc["b", "lift"] == pytest.approx(0, abs=0.002)


def test_a_lopsided_split_is_pointed_out_unless_it_was_planned():
    data = {"v": ["a", "b"], "k": [500, 530], "n": [10_000, 10_600]}
    assert noted(from_sums(data), "lopsided")
    assert not from_sums({**data, "n": [10_000, 10_400]}).notes
    assert not from_sums({**data, "n": [9000, 1000]}, split={"b": 10, "a": 90}).notes
    rows = {"v": ["a"] * 600 + ["b"] * 400, "y": np.arange(1000) % 3}
    assert noted(tl.experiment(rows, arm="v", events="y"), "60.00% of the rows")
    days = {"v": ["a", "b"] * 5, "y": np.arange(10) + 50, "t": [1000, 1100] * 5}
    assert noted(tl.experiment(days, arm="v", events="y", exposure="t"), "of the exposure")


@pytest.mark.parametrize("kind", [dict, pd.DataFrame])
def test_a_user_in_two_arms_is_left_out(kind):
    data = {
        "v": list("aabbbab"),
        "u": ["x", "y", "y", "z", "z", None, None],
        "k": [0, 1, 1, 0, 1, 0, 1],
    }
    result = tl.experiment(kind(data), arm="v", successes="k", user="u")
    assert noted(result, "1 user, such as 'y', with 2 rows")
    assert list(result.table["size"]) == [2, 3]


def test_missing_values_are_named_and_a_missing_segment_is_kept():
    data = {"v": ["a", "b"] * 4, "k": [1, 0, 0, 1, 1, None, 0, 0], "s": ["x"] * 4 + [None] * 4}
    result = tl.experiment(data, arm="v", successes="k", by="s", ess=200, rng=1)
    assert noted(result, "in 'k': 1 of 8 rows")
    assert result.table.loc[("(missing)", "a"), "size"] == 2


def test_a_prior_that_outweighs_the_test_is_pointed_out():
    assert noted(from_sums(prior=tl.Beta.from_counts(2100, 45_900)), "95% of the weight")
    assert not from_sums(prior="Beta(25, 475)").notes
    assert from_sums(prior={"old": "Beta(25, 475)"}).arms["new"] == tl.Beta(152, 2230)


def test_the_chance_of_success_agrees_with_enumeration():
    result = from_sums({"v": ["a", "b"], "k": [3, 6], "n": [20, 20]})
    ahead, x = np.arange(16), (np.arange(20_000) + 0.5)[:, None] / 20_000
    later = stats.beta.pdf(x, 4 + ahead, 33 - ahead).T @ stats.beta.sf(x, 7 + ahead, 30 - ahead)
    wins = later / 20_000 > 0.9
    expected = stats.betabinom.pmf(ahead, 15, 4, 18) @ wins @ stats.betabinom.pmf(ahead, 15, 7, 15)
    assert result.chance_of_success(15, 0.9)["b"] == pytest.approx(expected)
    assert result.chance_of_success(0)["b"] == 0


@pytest.mark.parametrize("outcome", ["events", "rating"])
def test_the_chance_of_success_of_a_mean_is_near_the_normal_one(outcome):
    rng = np.random.default_rng(10)
    data = {"v": np.arange(4000) % 2, "y": rng.binomial(8, rng.beta(1, 3, 4000) + 0.01)}
    result = tl.experiment(data, arm="v", control=1, **{outcome: "y"})
    z = stats.norm.ppf(result.table.loc[0, "p_better"])  # four times the data halve the sd
    expected = stats.norm.sf((1.96 / 2 - z) / np.sqrt(3 / 4))
    assert result.chance_of_success(6000)[0] == pytest.approx(expected, abs=0.015)


def test_the_report_opens_with_the_decision_and_keeps_labels_as_text(tmp_path):
    data = segments([[100, 150], [90, 140]], 1000) | {"v": ["$a^$", "<script>b"] * 2}
    result = from_sums(data, by="s", ess=200, rng=1)
    result.report(tmp_path / "test.html")
    page = (tmp_path / "test.html").read_text("utf-8")
    assert re.findall("<h1>(.*)</h1>", page) == ["Choose &lt;script&gt;b."]
    assert page.index("expected loss") < page.index("<table")
    assert "<script" not in page + result._repr_html_()
    drawn = result.plot().axes[1].lines[0].get_xdata()
    assert list(drawn) == [result.overall["lift"].iloc[1], *result.table["lift"].dropna()]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ({"v": ["a", "a"], "y": [0, 1]}, {}, "1 value"),
        ({"v": ["a", "A", "b"], "y": [0, 1, 0]}, {}, "Spell them alike"),
        ({"v": ["a", "b"], "y": [0, 3]}, {}, "'y' is 3 in row 1"),
        ({"v": ["a", "b"], "y": [0, 0.5]}, {}, "whole numbers"),
        ({"v": ["a", "b"], "y": ["bought", "left"]}, {}, "Say which is a success"),
        ({"v": ["a", "b", "b"], "y": ["Yes", "Yes", None]}, {}, "or blank"),
        ({"v": ["a", "b"], "y": [0, 1]}, {"control": "c"}, "Unknown arm 'c'"),
        ({"v": ["a", "b"], "y": [0, 1]}, {"by": "v"}, "has every arm"),
        ({"v": ["a", "b"], "y": [0, 1]}, {"better": "up"}, "'higher', 'lower'"),
        ({"v": ["a", "b"], "y": [0, 0], "n": [5, 0]}, {"trials": "n"}, "'b' has no trials"),
    ],
)
def test_bad_input_is_named(data, options, message):
    with pytest.raises(tl.InputError, match=message):
        tl.experiment(data, arm="v", successes="y", **options)


def test_a_ramp_up_is_allowed_for_even_where_no_day_stands_out():
    n = np.array([9000, 1000] * 7 + [1000, 9000] * 7)
    k = np.rint(n * np.repeat([0.02, 0.023], 14))
    result = from_sums({"day": np.arange(28) // 2, "v": ["a", "b"] * 14, "k": k, "n": n})
    assert result.table.loc["b", "lift"] == pytest.approx(0, abs=0.003)


def ramped_users(seed, outcome):
    """No lift, but the arm b grows from 10% to 90% of the users as the days get better."""
    rng = np.random.default_rng(seed)
    day = np.sort(rng.integers(0, 10, 20_000))
    arm = np.where(rng.random(day.size) < np.where(day < 5, 0.1, 0.9), "b", "a")
    y = rng.binomial(1 if outcome == "successes" else 4, np.where(day < 5, 0.1, 0.2))
    return pd.DataFrame({"v": arm, "y": y}), day


@pytest.mark.parametrize("outcome", ["successes", "events", "rating"])
def test_a_ramp_up_among_users_gives_the_average_of_the_days_differences(outcome):
    data, day = ramped_users(1, outcome)
    cells = data.groupby([day, "v"])["y"].agg(["mean", "sem", "size"]).unstack()
    mix = 1 / (1 / cells["size"]).sum(axis=1)
    mix /= mix.sum()
    error = np.sqrt(mix**2 @ (cells["sem"] ** 2).sum(axis=1))
    result = tl.experiment(data.assign(day=day), arm="v", **{outcome: "y"})
    row = result.table.loc["b"]
    expected = mix @ (cells["mean"]["b"] - cells["mean"]["a"])
    assert row["difference"] == pytest.approx(expected, abs=0.1 * error)
    width = (row["difference_upper"] - row["difference_lower"]) / (3.92 * error)
    assert 0.98 < width < 1.15
    assert list(result.table["size"]) == list(cells["size"].sum())
    assert noted(result, "changes with 'day'")


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.from_pandas])
def test_the_day_of_entry_is_known_by_its_name_in_any_spelling(kind):
    data, day = ramped_users(2, "successes")
    times = pd.Timestamp("2026-01-27") + pd.to_timedelta(day + np.arange(day.size) % 9 / 10, "D")

    def lift(options=(), **column):
        found = tl.experiment(kind(data.assign(**column)), arm="v", successes="y", **dict(options))
        return found.table.loc["b", "lift"]

    right, plain = lift(day=day), lift()
    assert abs(right) < 0.15 < 0.5 < plain
    for column in [
        {"Timestamp": times},
        {"assigned_at": times.tz_localize("Asia/Tokyo")},
        {"visit date": times.strftime("%d/%m/%Y %H:%M")},
        {"time": times.astype(str)},
        {"ds": times.date},
        {"day": day.astype(str)},
    ]:
        assert lift(**column) == pytest.approx(right), column
    assert lift({"day": "wave"}, wave=day) == pytest.approx(right)
    assert lift({"day": False}, day=day) == lift(last_seen=times) == lift(time=day) == plain
    assert lift(day=np.where(data["y"], day, np.nan)) == plain
    with pytest.raises(tl.InputError, match="'wave' is missing in row"):
        lift({"day": "wave"}, wave=np.where(data["y"], day, np.nan))


def test_a_user_belongs_to_the_day_of_entry_whenever_the_treatment_brings_them_back():
    user = np.append(np.arange(4000), np.arange(1, 4000, 2))
    data = {"v": user % 2, "user": user, "y": np.random.default_rng(3).integers(0, 2, 6000)}
    days = np.append(np.arange(4000) // 1000, np.full(2000, 9))
    found = [tl.experiment(each, arm="v", successes="y") for each in (data, data | {"day": days})]
    assert found[0].arms == found[1].arms
    assert found[0].decision.count("v = 1") == 2


def test_days_that_lack_an_arm_are_named():
    data, day = ramped_users(4, "successes")
    late = data.assign(day=day, v=np.where(day < 5, "a", data["v"]))
    result = tl.experiment(late, arm="v", successes="y")
    assert list(result.table["mean"]) == pytest.approx([0.2, 0.2], abs=0.03)
    assert noted(result, f"left out, with {(day < 5).mean():.1%}")
    apart = late.assign(v=np.where(day < 5, "a", "b"))
    assert noted(tl.experiment(apart, arm="v", successes="y"), "No 'day' has every arm")


def test_a_spread_that_few_rows_cannot_prove_is_still_allowed_for():
    k = np.array([1000, 1070, 960, 1100, 1050, 1030, 950, 1010, 1040, 1120])
    data = {"v": ["a", "b"] * 5, "k": k, "n": 10_000}
    assert stats.ttest_ind(k[::2], k[1::2]).pvalue > 0.04
    assert from_sums(data).table.loc["b", "p_better"] < 0.98
    assert from_sums(data | {"day": np.arange(10) // 2}).table.loc["b", "p_better"] > 0.999


def test_a_few_missing_days_do_not_hide_a_ramp_up():
    data, day = ramped_users(5, "successes")
    whole, gappy = (
        tl.experiment(data.assign(date=each), arm="v", successes="y").table.loc["b", "lift"]
        for each in (day, np.where(np.arange(day.size) % 500, day, np.nan))
    )
    assert gappy == pytest.approx(whole, abs=0.02)


def test_days_that_only_successes_have_leave_the_rates_alone():
    data, day = ramped_users(6, "successes")
    data = data.assign(y=1 - data["y"], date=np.where(data["y"], np.nan, day))
    found = tl.experiment(data, arm="v", successes="y").table["mean"]
    assert list(found) == pytest.approx(list(data.groupby("v")["y"].mean()), abs=0.001)


def test_a_column_whose_values_are_mostly_in_two_arms_is_no_user():
    data = {"v": [0, 1, 0, 1, 0, 1], "village": list("aabbcd"), "y": [0, 1, 1, 0, 0, 1]}
    assert noted(tl.experiment(data, arm="v", successes="y", user="village"), "2 users")
    with pytest.raises(tl.InputError, match="2 of the 3 values of 'village' are in two arms"):
        tl.experiment(data | {"village": list("aabbcb")}, arm="v", successes="y", user="village")


@pytest.mark.parametrize(
    ("outcome", "ids"),
    [
        ({"successes": "y"}, [*range(4), *range(12)]),
        ({"successes": "k", "trials": "n"}, range(16)),
    ],
)
def test_an_id_that_numbers_the_rows_changes_nothing(outcome, ids):
    data = {"v": [0] * 4 + [1] * 12, "y": [0, 1] * 8, "k": range(16), "n": [40] * 16}
    data = {name: data[name] for name in ("v", *outcome.values())}
    plain, found = (tl.experiment(x, arm="v", **outcome) for x in (data, data | {"id": ids}))
    assert str(found) == str(plain)


@pytest.mark.parametrize(
    ("name", "taken"), [("user_pseudo_id", True), ("ID", True), ("device", False)]
)
def test_the_ids_of_analytics_tools_name_users(name, taken):
    user = np.arange(400) // 10
    found = tl.experiment({"v": user % 2, name: user, "y": user % 3 == 0}, arm="v", successes="y")
    assert noted(found, "is taken to name the users") == taken


@pytest.mark.parametrize(("swing", "mixed"), [(0.3, True), (0, False)])
def test_a_drift_too_slight_to_prove_counts_only_if_it_follows_the_outcome(swing, mixed):
    trend = np.linspace(-1, 1, 14)
    n = np.rint(110 + np.outer(trend, [-11, 11]))
    assert stats.chi2_contingency(n).pvalue > 0.3
    k = np.rint(n * (0.4 + swing * trend[:, None]))
    sums = pd.DataFrame({"day": np.arange(28) // 2, "v": ["a", "b"] * 14, "n": n.ravel()})
    sums["k"] = k.ravel()
    rows = sums.loc[sums.index.repeat(sums["n"])]
    rows = rows.assign(k=rows.groupby(level=0).cumcount().to_numpy() < rows["k"].to_numpy())
    for found in from_sums(sums), tl.experiment(rows, arm="v", successes="k"):
        assert noted(found, "same mix") == mixed
        assert abs(found.table.loc["b", "difference"]) < 0.005


def test_sums_whose_day_lacks_an_arm_are_said_to_be_left_out():
    data = {"v": [0] * 4 + [1] * 5, "day": [*range(4), *range(5)], "k": [5] * 8 + [500]}
    found = tl.experiment(data, arm="v", events="k")
    assert noted(found, "Left out because their 'day' lacks an arm: 1 row.")
    assert found.table["lift"][1] == pytest.approx(0, abs=0.01)
    whole = tl.experiment({name: x[:8] for name, x in data.items()}, arm="v", events="k")
    assert not noted(whole, "Left out")


def test_a_report_does_not_call_an_arm_better_for_being_within_a_margin(tmp_path):
    data = {"v": ["old", "new"], "k": [500, 480], "n": [10_000] * 2}
    tl.experiment(data, arm="v", successes="k", trials="n", margin=-0.02).report(tmp_path / "a")
    page = (tmp_path / "a").read_text()
    assert page.count("not worse than old by more than 2.00 points") == 3
    assert "is better" not in page
