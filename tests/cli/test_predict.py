from pathlib import Path

import pytest


def test_exposure_and_other_columns_carry_through(tallies):
    tallies("fit visits.csv 'visits ~ promotion + offset(log(days))' --family poisson --save model")
    rows = "id;mean;Promotion;days\n007;x;yes;0,5\n=1+1;y;yes;5\n9;z;;1\n"
    short, long, lacking = tallies.csv("predict model -", stdin=rows)
    assert (short["id"], short["mean (input)"], long["id"]) == ("007", "x", "'=1+1")
    assert float(long["mean"]) == pytest.approx(10 * float(short["mean"]))
    assert lacking["mean"] == ""
    document = tallies.json("predict model -", stdin=rows)
    assert "line 4" in document["notes"][0]
    assert [(x["id"], x["days"]) for x in document["predictions"][::2]] == [("007", 0.5), ("9", 1)]
    assert "Unknown column 'days'" in tallies.refusal("predict model -", stdin="promotion\nno\n")
    assert "'maybe'" in tallies.refusal("predict model -", stdin="promotion,days\nmaybe,1\n")


def test_ratings_take_a_row_for_each_level(tallies):
    levels = ["poor", "fair", "good", "excellent"]
    tallies(f"fit survey.csv 'rating ~ plan' --family ordinal --levels {','.join(levels)} --save m")
    rows = tallies.json("predict m -", stdin="plan\nplus\nbasic\n")["predictions"]
    assert [(row["plan"], row["level"]) for row in rows] == [
        (plan, level) for plan in ("plus", "basic") for level in levels
    ]
    assert sum(row["mean"] for row in rows[:4]) == pytest.approx(1)
    (outcome,) = tallies.csv("predict m - --kind outcome", stdin="plan\nplus\n")
    assert (outcome["lower"], outcome["upper"]) == ("poor", "excellent")


def test_groups_are_matched_as_they_are_written(tallies):
    Path("t.csv").write_text("g,y\n" + "1.1,2\n1.10,200\n007,20\n" * 5)
    tallies("fit t.csv 'y ~ 1 + (1 | g)' --family poisson --ess 200 --save model")
    (row,) = tallies.csv("predict model -", stdin="g\n1.10\n")
    assert float(row["median"]) == pytest.approx(200, rel=0.05)


def test_a_file_that_is_no_model(tallies):
    assert "visits.csv" in tallies.refusal("predict visits.csv visits.csv")


def test_percentages_are_understood_and_far_values_pointed_out(tallies):
    Path("t.csv").write_text("discount,y\n0%,9\n10%,13\n20%,16\n30%,24\n")
    fit = "fit t.csv 'y ~ discount' --family poisson --ess 100 --save model --effect"
    near = tallies.json(f"{fit} discount=10%,20%")
    assert (near["effects"]["discount"][0]["contrast"], near["notes"]) == ("0.2 - 0.1", [])
    assert "a rise of 0.1 in discount" in tallies(f"{fit} discount").stdout
    assert "discount = 20 is far outside" in tallies(f"{fit} discount=10,20").stdout
    assert "far outside" in tallies(f"{fit} discount=10,20 --format csv").stderr
    assert "far outside" in tallies("predict model - --format csv", stdin="discount\n10\n").stderr
    assert tallies.json("predict model -", stdin="discount\n10%\n")["notes"] == []


def test_percentages_for_a_column_fitted_in_points_are_refused(tallies):
    fit = "fit - 'y ~ discount' --family poisson --ess 100 --save model"
    tallies(fit, stdin="discount,y\n0,9\n10,13\n20,16\n30,24\n")
    for rows in ("10%\n", "0%\n50%\n", "100%\n"):
        assert "could mean" in tallies.refusal("predict model -", stdin=f"discount\n{rows}")
    assert len(tallies.csv("predict model -", stdin="discount\n0.1\n10\n")) == 2
    beyond_the_whole = "discount,y\n0%,9\n10%,13\n90%,16\n150%,24\n"
    tallies(fit, stdin=beyond_the_whole)
    assert len(tallies.csv("predict model -", stdin=beyond_the_whole)) == 4
