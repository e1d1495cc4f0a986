import numpy as np
import pytest

import tallies as tl


@pytest.fixture(scope="module")
def hurdle():
    a, b, y = np.indices((2, 2, 60)).reshape(3, -1)
    data = {"a": np.array(["p", "q"])[a], "b": np.array(["r", "s"])[b], "y": y % 5 * (1 + a)}
    return tl.fit("y ~ a * b", data, family="poisson", hurdle="a", ess=100, rng=0)


@pytest.mark.parametrize("scale", ["difference", "ratio"])
def test_an_interaction_that_may_be_none_claims_no_direction(hurdle, scale):
    found = hurdle.means(["a", "b"]).contrast(scale=scale, within="b").contrast(scale=scale)
    assert "does not clearly change with b “s” rather than “r”: " in found.sentences()[0]


def test_the_link_of_a_hurdle_model_is_not_called_the_outcomes_log_mean(hurdle):
    assert hurdle.effect("a", quantity="link").quantity == "log mean of y without its hurdle"
