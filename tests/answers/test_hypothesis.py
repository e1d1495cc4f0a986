from dataclasses import replace

import numpy as np
import pytest

import tallies as tl


@pytest.mark.parametrize(
    ("text", "value", "side"),
    [
        ("arm[T.c] - arm[T.b] > 0", lambda d: d["arm[T.c]"] - d["arm[T.b]"], 1),
        ("exp(x) <= 2e0*`x:arm[T.b]`^2", lambda d: np.exp(d["x"]) - 2 * d["x:arm[T.b]"] ** 2, -1),
        ("sd(Intercept|site)/x>1", lambda d: d["sd(Intercept|site)"] / d["x"] - 1, 1),
        ("Intercept|site[s1] < -Intercept", lambda d: d["Intercept|site[s1]"] + d["Intercept"], -1),
    ],
)
def test_the_left_side_less_the_right(fits, text, value, side):
    found, expected = fits["binomial"].hypothesis(text), value(fits["binomial"].draws).ravel()
    np.testing.assert_allclose(found.draws[:, 0], expected)
    assert found.summary()["probability"].to_dict() == {text: (side * expected > 0).mean()}


def test_an_equality_has_no_probability_and_certainty_is_never_claimed(fits):
    found = fits["binomial"].hypothesis(["x = 0", "x + 1", "x > -9"])
    assert found.summary()["probability"].isna().tolist() == [True, True, False]
    assert found.sentences()[2].endswith("The probability that it holds is over 99.9%.")


def test_thinned_group_effects_stay_with_their_own_draws(fits):
    fit = fits["binomial"]
    length = fit.draws["x"].shape[1]
    kept = np.arange(4 * length).reshape(4, -1)[:, ::2].ravel()
    thin = replace(fit, parameters=fit.parameters[kept], thinning=2)
    text = "Intercept + Intercept|site[s1]"
    np.testing.assert_allclose(thin.hypothesis(text).draws, fit.hypothesis(text).draws[kept])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("arm[T.d] > 0", "Did you mean 'arm"),
        ("Intercept|site[s9] > 0", "Unknown parameter"),
        ("0 < x < 1", "Cannot read"),
        ("x >", "Cannot read"),
        ("__import__('os')", "Unknown parameter"),
        ("x" + "+x" * 990, "Cannot read"),
        ("1 > 0", "names no parameter"),
        ("log(-exp(x)) > 0", "undefined in 100.0%"),
        (3, "give text"),
    ],
    ids=range(9),
)
def test_bad_statements_are_explained(fits, text, message):
    with pytest.raises(tl.InputError, match=message):
        fits["binomial"].hypothesis(text)
