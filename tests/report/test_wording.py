import numpy as np
import pytest

from tallies.answers.marginal.overview import Association, Contrast, Overview
from tallies.answers.scope import Scope
from tallies.design import build_design
from tallies.families.supports import CountSupport, TrialSupport
from tallies.report.wording import Wording


def finding(outcome, before, *changes):
    data = {"y": [0, 1], "x": ["a", "b"]}
    design = build_design("y ~ x", data, outcome=outcome)
    contrasts = [Contrast("a", "b", before, before + each[0], np.array(each)) for each in changes]
    association = Association("x", tuple(contrasts), None, Scope())
    overview = Overview(None, np.ones(3), Scope(), (association,), (), False)
    return next(Wording(design.recipe, overview).findings())


@pytest.mark.parametrize(
    ("outcome", "before", "change", "number", "ending"),
    [
        (
            TrialSupport(),
            0.4,
            [-0.1234, -0.1811, -0.0702],
            "−12.3",
            "12.3 percentage points lower (95% interval 7.0 to 18.1): 27.7% against 40.0%.",
        ),
        (
            CountSupport(),
            3.0,
            [-0.001, -0.52, 0.49],
            "0.00",
            "(95% interval 0.52 lower to 0.49 higher): 3.00 against 3.00. "
            "The data leave the direction open.",
        ),
        (
            CountSupport(),
            1e7,
            [260_006, 251_318, 268_718],
            "+260,000",
            "260,000 higher (95% interval 251,300 to 268,700): 10,260,000 against 10,000,000.",
        ),
        (TrialSupport(), 1e-90, [1.0, 1.0, 1.0], "+100.000", "100.000% against 0.000%."),
    ],
)
def test_a_change_is_worded_with_the_digits_that_it_deserves(
    outcome, before, change, number, ending
):
    found = finding(outcome, before, change)
    assert found.number == number
    assert found.sentence.endswith(ending)


def test_one_of_many_comparisons_needs_more_to_be_clear():
    assert finding(CountSupport(), 5, [2, 0.2, 3.8]).is_clear
    lucky = finding(CountSupport(), 5, [2, 0.2, 3.8], *[[0, -2, 2]] * 20)
    assert not lucky.is_clear
    assert lucky.sentence.endswith("Among 21 comparisons, chance alone could give such a gap.")
