import numpy as np
import pandas as pd
import pytest

from tallies.design import build_design
from tallies.errors import InputError
from tallies.families.supports import CountSupport, RatingSupport, TrialSupport

EXPOSED = "y ~ offset(log(t))"


def outcomes(design):
    return design.rows.outcome[design.position].tolist()


@pytest.mark.parametrize(
    ("outcome", "formula", "data", "message"),
    [
        (CountSupport(), "y ~ 1", {"y": [3, -1, -2]}, "'y' is -1 in row 1"),
        (CountSupport(), "y ~ 1", {"y": [3, None, 2.5]}, "'y' is 2.5 in row 2"),
        (CountSupport(), "y ~ 1", {"y": [3, 1e13]}, "row 1.*1e\\+12"),
        (CountSupport(), "y ~ 1", {"y": [3, np.inf]}, "inf in row 1"),
        (CountSupport(), "y ~ 1", {"y": ["3", "many"]}, "'many' in row 1"),
        (CountSupport(), "y ~ 1", pd.DataFrame({"y": [1, -1]}, ["a", "b"]), "row 'b'"),
        (CountSupport(), "y ~ 1", pd.DataFrame({"y": [-1]}, pd.Index([7], name="line")), "line 7"),
        (CountSupport(), "y | weights(w) ~ 1", {"y": [1, 1], "w": [1, 0.5]}, "'w' is 0.5 in row 1"),
        (
            CountSupport(),
            EXPOSED,
            {"y": [1, 3], "t": [1, 0]},
            "is 3 with an exposure of 0 in row 1",
        ),
        (CountSupport(), EXPOSED, {"y": [1, 3], "t": [1, -2]}, r"'t' is -2\) in row 1"),
        (CountSupport(), "y ~ log(t)", {"y": [1, 3], "t": [1, 0]}, r"log\(t\) is -inf.*row 1"),
        (CountSupport(), "y ~ I(log(t) > 0)", {"y": [1, 3], "t": [1, -1]}, "nan.*row 1"),
        (TrialSupport(), "y | trials(n) ~ 1", {"y": [1, 11], "n": 10}, "11 of 10 trials in row 1"),
        (TrialSupport(), "y | trials(n) ~ 1", {"y": [1, 1], "n": [1, 0]}, "1 of 0 trials in row 1"),
        (TrialSupport(), "y ~ 1", {"y": [0, 2]}, r"row 1.*trials\(n\)"),
        (TrialSupport(), "y ~ 1", {"y": [0, 0.4]}, "row 1.*proportion"),
        (TrialSupport(), "y ~ 1", {"y": ["dead", "alive"]}, r"levels=\[failure, success\]"),
        (TrialSupport(), "y ~ 1", {"y": ["yes", "no", "maybe"]}, "'maybe' in row 2"),
        (TrialSupport(), "I(y == 'Won') ~ 1", {"y": ["won", "lost"]}, "differs only in case"),
        (RatingSupport(), "y ~ 1", {"y": ["low", "mid", "high"]}, "Give levels"),
        (RatingSupport(), "y ~ 1", {"y": pd.Categorical(["low", "high"])}, "Give levels"),
        (RatingSupport(), "y ~ 1", {"y": ["1", "2", "3", "n/a"]}, "'n/a' in row 3"),
        (RatingSupport(), "y ~ 1", {"y": [3, 3]}, "whole scale"),
        (RatingSupport(), "y ~ 1", {"y": np.arange(999)}, "999 distinct"),
    ],
)
def test_bad_values_are_named(outcome, formula, data, message):
    with pytest.raises(InputError, match=message):
        build_design(formula, data, outcome=outcome)


@pytest.mark.parametrize(
    ("formula", "values", "levels"),
    [
        ("y ~ 1", [True, False], None),
        ("y ~ 1", ["Yes", "no "], None),
        ("y ~ 1", ["TRUE", "FALSE"], None),
        ("y ~ 1", ["1", "0"], None),
        ("y ~ 1", ["alive", "dead"], ["dead", "alive"]),
        ("y ~ 1", [2.0, 1.0], [1, 2]),
        ("I(y == 'won') ~ 1", ["won", "lost"], None),
    ],
)
def test_two_valued_outcomes(formula, values, levels):
    design = build_design(formula, {"y": values}, outcome=TrialSupport(), levels=levels)
    assert outcomes(design) == [1, 0]
    assert design.recipe.levels is None


def test_declared_ratings_need_not_all_occur():
    design = build_design(
        "y ~ 1", {"y": [2.0, 3, 3, 4]}, outcome=RatingSupport(), levels=range(1, 6)
    )
    assert design.recipe.levels == ("1", "2", "3", "4", "5")
    assert outcomes(design) == [1, 2, 2, 3]


def test_ratings_match_their_levels_in_any_case():
    data = {"y": ["Good", "poor", "good "]}
    assert outcomes(
        build_design("y ~ 1", data, outcome=RatingSupport(), levels=["poor", "good"])
    ) == [
        1,
        0,
        1,
    ]


@pytest.mark.parametrize("levels", [[1, 2], [1, 1.0, 3], "123", {1, 2, 3}, 3, [1], range(10**9)])
def test_bad_levels(levels):
    with pytest.raises(InputError, match="levels"):
        build_design("y ~ 1", {"y": [1, 2, 3]}, outcome=RatingSupport(), levels=levels)


@pytest.mark.parametrize("values", [[10, 2, 1], ["10", "2", "1.0"]])
def test_a_gap_in_the_ratings_is_noted(values):
    design = build_design("y ~ 1", {"y": values}, outcome=RatingSupport())
    assert design.recipe.levels == ("1", "2", "10")
    assert "between 2 and 10" in design.notes[0]


def test_rows_without_information_are_left_out():
    data = {"y": [0, 0, 2, 1, 0], "t": [0, 0, 2, 1, 1], "w": [1, 1, 3, 0, 1]}
    design = build_design("y | weights(w) ~ offset(log(t))", data, outcome=CountSupport())
    assert design.position.tolist() == [-1, -1, 1, -1, 0]
    assert design.rows.weights.tolist() == [1, 3]
    assert design.rows.offset.tolist() == [0, np.log(2)]
    assert design.notes == (
        "Left out 1 row with a weight of 0.",
        "Left out 2 rows with no exposure and a count of 0.",
    )
    design = build_design("y | trials(t) ~ 1", data, outcome=TrialSupport())
    assert design.notes == ("Left out 2 rows with 0 trials.",)


@pytest.mark.parametrize("outcome", [{}, {"y": [None, None]}])
def test_the_outcome_may_be_absent(outcome):
    data = {"n": [5, 6], **outcome}
    design = build_design("y | trials(n) ~ 1", data, outcome=TrialSupport(), need_outcome=False)
    assert outcomes(design) == [0, 0]
    with pytest.raises(InputError, match="levels"):
        build_design("y ~ 1", data, outcome=RatingSupport(), need_outcome=False)


def test_an_outcome_that_is_not_needed_is_still_read():
    assert outcomes(
        build_design("y ~ 1", {"y": [4, 2]}, outcome=RatingSupport(), need_outcome=False)
    ) == [1, 0]


def test_an_exposure_without_its_log_is_refused():
    with pytest.raises(InputError, match=r"825 in row 1.*offset\(log\(t\)\)"):
        build_design("y ~ offset(t)", {"y": [1, 2], "t": [30, 825]}, outcome=CountSupport())


@pytest.mark.parametrize(
    ("offset", "t", "noted"), [("t", [7, 30], 1), ("log(t)", [7, 30], 0), ("t", [1.95, 3], 0)]
)
def test_an_offset_that_looks_like_an_exposure_gets_a_note(offset, t, noted):
    design = build_design(f"y ~ offset({offset})", {"y": [1, 2], "t": t}, outcome=CountSupport())
    assert sum("write offset(log(t))" in note for note in design.notes) == noted


@pytest.mark.parametrize("precision", [np.float64, np.float32])
def test_rounding_error_in_a_count_is_forgiven(precision):
    data = {"p": np.array([0.07, 0.29, 0.57, 1], precision), "n": 100}
    design = build_design("I(p * n) | trials(n) + weights(p * n) ~ 1", data, outcome=TrialSupport())
    assert outcomes(design) == [7, 29, 57, 100]
    assert design.recipe.weights_of(design.table).tolist() == [7, 29, 57, 100]
    data = {"y": [0.3 - 0.1 - 0.2, (1 - 0.9993) * 10_000, 0.07 * 1e11]}
    assert outcomes(build_design("y ~ 1", data, outcome=CountSupport())) == [0, 7, 7e9]


@pytest.mark.parametrize("count", [1e-6, 7.00001, 1e11 + 0.01])
def test_a_small_fraction_is_not_rounding_error(count):
    with pytest.raises(InputError, match=f"is {count} in row 0"):
        build_design("y ~ 1", {"y": [count]}, outcome=CountSupport())
