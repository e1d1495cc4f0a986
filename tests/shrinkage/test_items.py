import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import tallies as tl

STARS = np.arange(1, 6)


def reviews(shares, most, rng):
    sizes = np.exp(rng.uniform(0, np.log(most), len(shares))).astype(int)
    counts = rng.multinomial(sizes, shares).ravel()
    items = np.repeat(np.arange(len(shares)), 5)
    return pd.DataFrame({"item": items, "stars": np.tile(STARS, len(shares)), "count": counts})


@pytest.mark.parametrize("most", [8, 1000])
@pytest.mark.parametrize("source", ["shifted", "mostly fives"])
def test_expected_stars_are_calibrated_and_as_good_as_the_best_weighted_average(source, most):
    rng = np.random.default_rng(1)
    cutpoints = np.array([-np.inf, -2.5, -1.8, -1, 0.2, np.inf])
    shifted = np.diff(expit(cutpoints - rng.normal(0, 1, (8000, 1))))
    shares = shifted if source == "shifted" else rng.dirichlet([1, 0.3, 0.5, 2, 10], 8000)
    options = {"rating": "stars", "item": "item", "weights": "count", "ess": 400, "rng": 1}
    table, truth = (
        tl.shrink(reviews(shares, most, rng), **options).table.sort_index(),
        shares @ STARS,
    )
    assert ((table["lower"] < truth) & (truth < table["upper"])).mean() == pytest.approx(
        0.95, abs=0.025
    )
    raw, size = table[["raw", "size"]].to_numpy().T
    averages = ((raw * size + truth.mean() * k) / (size + k) for k in np.geomspace(0.5, 60, 30))
    assert np.var(table["mean"] - truth) < 1.02 * min(np.var(each - truth) for each in averages)


def test_one_perfect_review_does_not_beat_many_good_ones():
    rng = np.random.default_rng(2)
    counts = reviews(rng.dirichlet([1, 1, 2, 3, 3], 40), 200, rng)
    rows = counts.loc[counts.index.repeat(counts["count"])].astype({"item": str})
    extra = {"item": ["lucky"] + ["good"] * 300, "stars": [5] + [5, 5, 4] * 100}
    table = tl.shrink(
        pd.concat([rows, pd.DataFrame(extra)]), rating="stars", item="item", rng=1
    ).table
    assert (table.index[0], table["rank"].iloc[0]) == ("good", 1)
    assert table["mean"].is_monotonic_decreasing
    assert table.loc["good", "mean"] == pytest.approx(14 / 3, abs=0.02)
    assert list(table.loc["lucky", ["raw", "size"]]) == [5, 1]


@pytest.mark.parametrize(("count", "size"), [("successes", "trials"), ("events", "exposure")])
def test_a_row_per_order_gives_what_the_totals_do(count, size):
    rng = np.random.default_rng(3)
    orders = pd.DataFrame({"shop": rng.integers(10, 40, 2000)})
    orders["back"] = rng.binomial(1, rng.beta(3, 12, 40)[orders["shop"]])
    orders["kind"] = np.where(orders["shop"] % 2, "a", "b")
    totals = orders.groupby("shop").agg(
        k=("back", "sum"), n=("back", "size"), kind=("kind", "first")
    )
    options = {"covariates": "kind", "ess": 400, "rng": 1}
    expected = tl.shrink(totals, **{count: "k", size: "n"}, **options).table
    found = tl.shrink(orders, **{count: "back"}, item="shop", better="lower", **options).table
    pd.testing.assert_frame_equal(found[list(expected)].sort_index(), expected)
    assert found.index[0] == expected["mean"].idxmin()


def test_the_report_keeps_labels_as_text(tmp_path):
    data = {"name": ["<b>$a^$", "b", "c", None] * 20, "said": ["good", "bad", "fair", "bad"] * 20}
    data["said"][1] = "good"
    result = tl.shrink(
        data, rating="said", item="name", scores={"bad": 0, "fair": 1, "good": 10}, rng=1
    )
    result.report(tmp_path / "ranking.html")
    page = (tmp_path / "ranking.html").read_text("utf-8")
    assert "the first is &lt;b&gt;$a^$" in page
    assert "20 of 80 rows" in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rating": "stars"}, "need item"),
        ({"rating": "stars", "item": "row"}, "No item has two"),
        (
            {"rating": "stars", "item": "name", "covariates": "row"},
            "'row' differs between the rows of 'a'",
        ),
        ({"successes": "stars", "item": "name"}, "must be 0 or 1"),
    ],
)
def test_what_cannot_be_ranked_is_refused(options, message):
    with pytest.raises(tl.InputError, match=message):
        tl.shrink({"name": ["a", "a", "b"], "stars": [1, 4, 5], "row": [1, 2, 3]}, **options)


@pytest.mark.parametrize(("rows", "spread"), [(20, 0), (20, 0.5), (6, 0.5)])
def test_events_that_come_in_bursts_make_no_false_ranking(rows, spread):
    rng = np.random.default_rng(20)
    truth, item = 5 * rng.lognormal(0, spread, 400), np.arange(400).repeat(rows)
    events = rng.negative_binomial(truth[item] / 9, 0.1)  # ten times a Poisson's variance
    result = tl.shrink({"item": item, "y": events}, events="y", item="item", rng=1)
    table = result.table.sort_index()
    assert list(table["raw"]) == pytest.approx(list(np.bincount(item, events) / rows))
    assert ((table["lower"] < truth) & (truth < table["upper"])).mean() > 0.91
    assert (table["upper"] - table["lower"]).mean() < 3.92 * np.sqrt(10 * truth.mean() / rows)


def test_a_ranking_of_items_that_are_alike_says_so():
    orders = {"item": np.arange(30).repeat(40), "y": [1, 0, 0, 0] * 300}
    assert "may be luck" in tl.shrink(orders, successes="y", item="item", rng=1).notes[-1]
