import numpy as np
import pytest

import tallies as tl
from tallies.design import build_design
from tallies.families.supports import RatingSupport, TrialSupport


def design(answers, outcome=None, **options):
    return build_design(
        "y ~ 1", {"y": list(answers)}, outcome=outcome or RatingSupport(), **options
    )


@pytest.mark.parametrize(
    "scale",
    [
        "Strongly disagree,Disagree,Somewhat disagree,Neither agree nor disagree,Somewhat agree,"
        "Agree,Strongly Agree",
        "Disagree strongly,Neutral,Agree",
        "Very dissatisfied,Dissatisfied,Neither satisfied nor dissatisfied,Very satisfied",
        "Not at all satisfied,Slightly satisfied,Moderately satisfied,Extremely satisfied",
        "Never,Rarely,Sometimes,Often,Always",
        "never,monthly,weekly,daily",
        "Very unlikely,Unlikely,Likely",
    ],
)
def test_standard_scales_need_no_levels(scale):
    levels = tuple(scale.split(","))
    found = design(np.random.default_rng(0).permutation(levels).tolist())
    assert found.recipe.support.levels == levels
    assert "taken to rise in the order" in found.notes[0]


@pytest.mark.parametrize(
    "answers",
    ["Agree,Disagree,Don't know", "Never,Often,Frequently", "Agree,Never", "Often,Weekly"],
)
def test_other_answers_have_no_order(answers):
    with pytest.raises(tl.InputError, match="text with no order"):
        design(answers.split(","))


def test_t_and_f():
    rows = design("tft", TrialSupport()).rows
    assert rows.outcome @ rows.weights == 2


@pytest.mark.parametrize("outcome", [RatingSupport(), TrialSupport()])
@pytest.mark.parametrize("levels", [["No", "Yes", "often"], ["No", "Yes"]])
def test_levels_that_were_split_at_a_comma(outcome, levels):
    with pytest.raises(tl.InputError, match="comma in quotes"):
        design(["No", "Yes, often"], outcome, levels=levels)
