import numpy as np
import pytest

import tallies as tl


@pytest.fixture(scope="module")
def sales():
    data = {
        "y": [9, 13, 16, 24, 10, 20],
        "discount": [0, 0.1, 0.2, 0.3, 0.05, 0.25],
        "visitors": [100, 9000, 400, 2000, 150, 700],
        "days": 1,
    }
    formula = "y ~ discount + log(visitors) + offset(log(days))"
    return tl.fit(formula, data, family="poisson", ess=100, rng=0)


@pytest.mark.parametrize(
    ("changes", "start"),
    [
        ({"discount": 0.45}, None),
        (
            {"discount": 0.46},
            "discount = 0.46 is far outside the data, where it runs from 0 to 0.3",
        ),
        ({"discount": -0.16}, "discount = -0.16 is far"),
        ({"discount": np.nan}, None),
        ({"visitors": 1e6}, "visitors = 1,000,000 is far"),
        ({"visitors": 1}, "log(visitors) = 0 is far"),
        ({"days": 365}, None),
    ],
)
def test_a_prediction_far_outside_the_data_says_so(sales, changes, start):
    usual = {"discount": 0.1, "visitors": 500, "days": 1}
    prediction = sales.predict({k: [v] * 30 + [changes.get(k, v)] for k, v in usual.items()})
    assert [note.startswith(start) for note in prediction.notes] == [True] * bool(start)
    assert ("far outside" in repr(prediction)) == bool(start)


def test_an_effect_marks_the_contrasts_that_are_far_outside(sales):
    effect = sales.effect("discount", [0, 0.2, 10])
    assert ["far outside" in each for each in effect.sentences()] == [False, True]
    (note,) = effect.notes
    assert note.endswith("If that means 10%, write 0.1.")


def test_a_percentage_is_a_share(sales):
    effect = sales.effect("discount", ["7%", "20 %"])
    assert effect.index.tolist() == ["0.2 - 0.07"]
    np.testing.assert_array_equal(effect.draws, sales.effect("discount", [0.07, 0.2]).draws)


def test_a_percentage_of_a_column_in_points_is_refused():
    fit = tl.fit("y ~ x", {"y": [1, 5, 9], "x": [0, 15, 30]}, family="poisson", ess=100, rng=0)
    with pytest.raises(tl.InputError, match=r"could mean 10 or 0\.1"):
        fit.effect("x", ["10%", "20%"])
