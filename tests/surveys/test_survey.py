import numpy as np
import pandas as pd
import pytest
from scipy import stats

import tallies as tl

SCALE = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])


@pytest.fixture(scope="module")
def codes():
    rng = np.random.default_rng(0)
    mood = rng.normal(0, 3, (300, 1)) + np.array([0, 2, -2]) + rng.logistic(size=(300, 3))
    return pd.DataFrame(np.digitize(mood, [-3, -1, 1, 3]), columns=["pay", "team", "hours"])


def test_each_question_has_its_own_dirichlet_posterior():
    data = {"a": ["Agree"] * 6 + ["Disagree", None], "b": ["Neutral", "Agree"] * 4}
    found = tl.survey(data, ["a", "b"], rng=0)
    assert found.answers.to_numpy().tolist() == [[1, 0, 6], [0, 4, 4]]
    for draws, shape in zip(found.shares.draws.T, [2, 1, 7], strict=False):
        assert stats.kstest(draws, stats.beta(shape, 10 - shape).cdf).pvalue > 0.005
    assert stats.kstest(found.at_least("Neutral").draws[:, 1], stats.beta(10, 1).cdf).pvalue > 0.005
    assert "Blank answers, 1 in all" in found.notes[-1]


def test_contrasts_of_questions_are_paired(codes):
    change = tl.survey(codes, list(codes), rng=0).score.contrast().summary().loc["team - pay"]
    assert change["sd"] == pytest.approx((codes.team - codes.pay).sem(), rel=0.08)
    assert change["sd"] < 0.7 * np.hypot(codes.team.sem(), codes.pay.sem())


def test_the_figure_is_sorted_and_diverges_from_the_middle(codes):
    found = tl.survey(codes.map(SCALE.__getitem__), list(codes), labels={"pay": "$5 or $6?"}, rng=0)
    assert found.summary().index.tolist() == ["team", "$5 or $6?", "hours"]
    figure = found.plot()
    figure.draw_without_rendering()
    lowest, _, neutral, *_ = figure.axes[0].containers
    assert [bar.get_center()[0] for bar in neutral] == pytest.approx([0, 0, 0])
    red, green, *_ = lowest[0].get_facecolor()
    assert red > 2 * green


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        ({"a": ["x", "y"]}, {}, "no order"),
        ({"a": [1, 9]}, {"levels": [1, 2]}, "'a' is '9' in row 1"),
        ({"a": [1, 2], "b": [None, None]}, {}, "Nobody answered 'b'"),
        ({"a": [1, 2], "b": [1, 2]}, {"labels": {"a": "b"}}, "Two questions"),
        ({}, {}, "name the columns"),
    ],
)
def test_bad_input_is_explained(data, options, message):
    with pytest.raises(tl.InputError, match=message):
        tl.survey(data, list(data), **options)


@pytest.mark.parametrize("scale", [[-2, -1, 1, 2], [0, 3, 4, 7, 8, 9, 10], [1, 3, 5, 7, 9]])
def test_a_gap_alone_makes_no_code(scale):
    assert len(tl.survey({"a": scale}, ["a"]).levels) == len(scale)


@pytest.mark.parametrize("code", [99, 55, 9, 8, -1, -9])
def test_a_code_for_no_answer_does_not_join_the_scale(codes, code):
    data = (codes + 1).astype(float)
    data.loc[5, "team"] = code
    with pytest.raises(tl.InputError, match=f"'team' holds {code}, apart from"):
        tl.survey(data, list(data))
    assert len(tl.survey(data, list(data), levels=sorted([*range(1, 6), code])).levels) == 6
    assert len(tl.survey(codes * 25, list(codes)).levels) == 5


def test_sentences_compare_questions_and_claim_no_association(codes):
    found = tl.survey(codes.assign(again=codes.pay), ["pay", "hours", "again"], rng=0)
    assert found.score.sentences()[0].startswith("For “pay”, the mean score (from 0 to 4) is ")
    lower, same = found.at_least(3).contrast(scale="odds_ratio").sentences()
    assert "the odds that the answer is 3 or above are lower than for “pay”, by " in lower
    assert "are not clearly higher or lower than for “pay”: " in same
    assert "higher than for the average question" in found.score.contrast("mean").sentences()[0]


def test_an_export_needs_no_list_of_questions_and_dont_know_is_off_the_scale(codes):
    words = codes.map(SCALE.__getitem__).assign(age=30, remark="fine")
    words.loc[:9, "pay"] = "Don’t know"
    found = tl.survey(words, rng=0)
    assert found.answers.sum(axis=1).to_dict() == {"pay": 290, "team": 300, "hours": 300}
    assert "not taken as questions: 'age', 'remark'" in found.notes[0]
    assert "'Don’t know', 10 in all, are off the scale" in found.notes[-1]
    last = pd.CategoricalDtype([*SCALE, "Don’t know"], ordered=True)
    assert tl.survey(words[["pay"]].astype(last), "pay").levels == tuple(SCALE)
    scored = tl.survey(words, levels=[*SCALE[:2], "Don’t know", *SCALE[2:]])
    assert scored.answers.loc["pay", "Don’t know"] == 10


def test_a_column_on_another_scale_is_refused(codes):
    with pytest.raises(tl.InputError, match="'age' runs up to 69, and 'pay' only to 4"):
        tl.survey(codes.assign(age=np.arange(300) % 67 + 3), ["pay", "age"])
    assert len(tl.survey(codes.assign(wide=np.arange(300) % 11), ["pay", "wide"]).levels) == 11
    with pytest.raises(tl.InputError, match="'b' holds 'Never', 'Often', and 'a' holds"):
        tl.survey({"a": ["Agree", "Disagree"], "b": ["Never", "Often"]})
    with pytest.raises(tl.InputError, match="Name the columns"):
        tl.survey(codes)


def test_groups_have_the_posteriors_of_their_own_rows(codes):
    data = codes.assign(site=np.where(codes.team > 2, "north", "south"))
    found = tl.survey(data, ["pay", "hours"], by="site", rng=0)
    for site, rows in data.groupby("site"):
        shapes = np.bincount(rows.pay, minlength=5) + 1
        mean = found.score.summary().loc[("pay", site), "mean"]
        assert mean == pytest.approx(shapes @ np.arange(5) / shapes.sum(), abs=0.01)
    gaps = found.score.contrast(within="question")
    assert gaps.index.tolist() == [("pay", "south - north"), ("hours", "south - north")]
    assert found.plot().axes[0].get_yticklabels()[1].get_text() == "pay: south"


def test_yes_is_above_no():
    assert tl.survey({"a": ["Yes", "No", "Not sure"]}, "a").levels == ("No", "Yes")


@pytest.mark.parametrize("declared", [False, True])
def test_a_slip_of_the_pen_does_not_drop_a_question(declared):
    scale = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
    levels = scale if declared else None
    data = {"pay": scale, "remarks": ["Agree", "ok", "too long", "fine", "none"]}
    assert list(tl.survey(data, levels=levels).answers.index) == ["pay"]
    with pytest.raises(tl.InputError, match=r"'team' mostly holds .* also 'Agre'"):
        tl.survey(data | {"team": [*scale[:4], "Agre"]}, levels=levels)
