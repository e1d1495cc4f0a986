"""Other tools' names for parameters get an error that gives ours."""

import re

import numpy as np
import pytest
from scipy import stats

import tallies as tl
from tallies.distributions import parse_prior


def advice(make, **keywords):
    with pytest.raises(tl.InputError) as caught:
        make(**keywords)
    return re.findall(r"Write (.*?)\.(?: |$)", str(caught.value))


@pytest.mark.parametrize(
    ("kind", "theirs", "ours"),
    [
        (tl.BetaBinomial, "size prob theta", "trials p concentration"),
        (tl.Beta, "prob theta", "mean concentration"),
        (tl.Beta, "shape1 shape2", "a b"),
        (tl.Binomial, "N theta", "trials p"),
        (tl.GammaPoisson, "mu theta", "mean shape"),
        (tl.Gamma, "alpha beta", "shape rate"),
        (tl.StudentT, "nu mu sigma", "df loc scale"),
        (tl.LogNormal, "mu sigma", "meanlog sdlog"),
        (tl.OrderedLogit, "a phi", "cutpoints eta"),
        (tl.Mixture, "comp_dists w", "components weights"),
    ],
)
def test_the_same_number_under_another_name(kind, theirs, ours):
    assert advice(kind, **dict.fromkeys(theirs.split(), 1)) == [f"{x}=" for x in ours.split()]


@pytest.mark.parametrize(
    ("kind", "theirs", "keywords"),
    [
        (tl.Gamma, stats.gamma, {"a": 3, "scale": 4}),
        (tl.Exponential, stats.expon, {"scale": 4}),
        (tl.GammaPoisson, stats.nbinom, {"n": 3, "p": 0.2}),
        (tl.Normal, stats.norm, {"loc": 3, "scale": 4}),
        (tl.Poisson, stats.poisson, {"mu": 3}),
    ],
)
def test_following_the_advice_gives_scipys_distribution(kind, theirs, keywords):
    ours = {}
    for name, written in zip(keywords, advice(kind, **keywords), strict=True):
        our, formula = written.split("=")
        ours[our] = eval(formula or name, keywords | ours)
    x = np.arange(12)
    assert kind(**ours).cdf(x) == pytest.approx(theirs(**keywords).cdf(x))


def test_a_name_with_two_meanings_gets_both():
    (written,) = advice(tl.GammaPoisson, mean=3, alpha=2)
    assert "shape= for PyMC" in written
    assert "shape=1 / alpha for statsmodels" in written


def test_a_name_with_no_counterpart_gets_the_list():
    with pytest.raises(tl.InputError, match="Choose from 'a', 'b', 'mean'"):
        tl.Beta(2, 3, scale=10)  # SciPy's stretches the support, and is no sd


def test_text_gets_the_same_advice():
    assert advice(parse_prior, text="Gamma(2, scale=3)") == ["rate=1 / scale"]


def test_other_mistakes_are_left_to_python():
    with pytest.raises(TypeError, match="missing 1 required"):
        tl.Binomial(trials=3)


def test_a_log_normals_mean_is_not_passed_off_as_its_meanlog():
    with pytest.raises(tl.InputError, match="mean of the logarithm, not of the value"):
        tl.LogNormal(mean=5, sdlog=1)
