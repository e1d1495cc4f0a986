import pickle

import numpy as np
import pytest

import tallies as tl


@pytest.fixture(scope="module")
def means(fits):
    return fits["binomial"].means("arm", at={"x": [0, 1]})


@pytest.mark.parametrize(
    ("compare", "labels", "matrix"),
    [
        ("first", ["b - a", "c - a"], [[-1, 1, 0], [-1, 0, 1]]),
        ("previous", ["b - a", "c - b"], [[-1, 1, 0], [0, -1, 1]]),
        ("pairs", ["b - a", "c - a", "c - b"], [[-1, 1, 0], [-1, 0, 1], [0, -1, 1]]),
        ("mean", ["a - mean", "b - mean", "c - mean"], np.eye(3) - 1 / 3),
    ],
)
def test_each_rule_within_a_variable(means, compare, labels, matrix):
    found = means.contrast(compare, within="x")
    assert found.index.tolist() == [(x, label) for x in (0, 1) for label in labels]
    expected = [means.draws[:, x::2] @ np.transpose(matrix) for x in (0, 1)]
    np.testing.assert_allclose(found.draws, np.hstack(expected), atol=1e-14)


def test_chained_odds_ratios_are_the_interaction_coefficients(fits):
    fit = fits["binomial"]
    means = fit.means("arm", at={"x": [0, 1]}, groups="typical")
    found = means.contrast(scale="odds_ratio", within="x").contrast(scale="ratio")
    assert found.index.tolist() == [("b / a", "1 / 0"), ("c / a", "1 / 0")]
    np.testing.assert_allclose(
        np.log(found.draws[:, 1]), fit.draws["x:arm[T.c]"].ravel(), atol=1e-9
    )


def test_contrasts_themselves_can_be_compared(fits):
    means = fits["poisson"].means("arm")
    found = means.contrast("previous").contrast()
    assert found.index.tolist() == ["(c - b) - (b - a)"]
    np.testing.assert_allclose(found.draws[:, 0], means.draws @ [1, -2, 1], atol=1e-12)


def test_probabilities_of_ranges(means):
    lower, upper = means.summary(0.5).iloc[0][["lower", "upper"]]
    assert means.probability(above=lower).iloc[0] == pytest.approx(0.75, abs=0.01)
    assert means.probability(below=lower).iloc[0] == pytest.approx(0.25, abs=0.01)
    assert means.probability(lower, upper).iloc[0] == pytest.approx(0.5, abs=0.01)
    assert means.probability(0).index.equals(means.index)


def test_a_result_is_immutable_and_travels(means):
    assert not means.draws.flags.writeable
    assert repr(pickle.loads(pickle.dumps(means))) == repr(means)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.contrast("all"), "'first', 'pairs'"),
        (lambda m: m.contrast(within="sex"), "'arm', 'x'"),
        (lambda m: m.contrast(within=["arm", "x"]), "nothing to compare"),
        (lambda m: m.contrast(within="x").contrast(scale="odds_ratio"), "needs probabilities"),
        (lambda m: m.probability(), "give a number"),
        (lambda m: m.probability(1, 0), "Swap"),
    ],
)
def test_bad_arguments_are_explained(means, call, message):
    with pytest.raises(tl.InputError, match=message):
        call(means)
