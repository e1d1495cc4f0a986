import numpy as np
import pytest

import tallies as tl
from tallies.answers.estimates.contrasts import Cell, Compared
from tallies.answers.estimates.sentences import Speaker
from tallies.answers.words import Measure, Words

CHANCE = Measure("probability of {}", "bought", True, "“yes”")
COUNT = Measure("expected number of {}", "count")
QUESTIONS = Words(labels={"plan": "Which plan?", "bought": "Did you buy?"})
TRIAL = Words(randomised=frozenset(["plan"]))


@pytest.mark.parametrize(
    ("measure", "words", "scale", "band", "text"),
    [
        (
            COUNT,
            Words(),
            "ratio",
            (0.54, 0.42, 0.7),
            "plan “Free” rather than “Pro” is associated with a lower expected count, by 46% "
            "(95% interval 30% to 58%)",
        ),
        (
            CHANCE,
            TRIAL,
            "odds_ratio",
            (3.1, 2, 4.6),
            "plan “Free” rather than “Pro” raises the odds that bought is “yes” by a factor of 3.1 "
            "(95% interval 2.0 to 4.6)",
        ),
        (
            CHANCE,
            TRIAL,
            "difference",
            (-0.01, -0.03, 0.015),
            "plan “Free” rather than “Pro” makes no clear difference to the probability that "
            "bought is “yes”: 1.0 percentage points lower (95% interval 3.0 lower to 1.5 higher)",
        ),
        (
            CHANCE,
            QUESTIONS,
            "difference",
            (0.05, 0.02, 0.08),
            "answering “Free” rather than “Pro” to “Which plan?” is associated with a higher "
            "probability of answering “yes” to “Did you buy?”, by 5.0 percentage points "
            "(95% interval 2.0 to 8.0)",
        ),
    ],
)
def test_a_contrast_in_words(measure, words, scale, band, text):
    cell = Cell(comparisons=(Compared(("plan",), ("Pro",), ("Free",), scale),))
    assert Speaker(measure, words).sentence(cell, np.array(band)) == f"On average, {text}."


@pytest.mark.parametrize(
    ("outcome", "levels", "quantity"),
    [
        (["No", "Yes"], None, "probability that y is “Yes”"),
        (["died", "lived"], ["lived", "died"], "probability that y is “died”"),
        ([0, 1], None, "probability that y is 1"),
    ],
)
def test_the_level_that_counts_as_success_is_named(outcome, levels, quantity):
    fit = tl.fit("y ~ 1", {"y": outcome}, family="binomial", levels=levels, ess=100, rng=0)
    assert fit.means().quantity == fit.predict().quantity == quantity


def test_ratings_get_one_sentence_on_their_score_or_an_even_split(fits):
    fit = fits["ordinal"]
    assert fit.effect("arm").sentences() == fit.effect("arm", quantity="score").sentences()
    split = fit.effect("arm", scale="odds_ratio", at_least=4).sentences()
    assert fit.effect("arm", scale="odds_ratio").sentences() == split


def test_labels_rename_columns_but_not_levels():
    words = Words(labels={"a": "Age", "g": "ward"})
    assert words.parameter("log(a):g[T.a]") == "log(Age):ward[T.a]"
    assert words.parameter("sd(alpha|g)") == "sd(alpha|ward)"
