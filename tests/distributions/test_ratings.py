"""The distributions of ratings, against their definitions in mpmath."""

import mpmath as mp
import numpy as np
import pytest

import tallies as tl

INVERSES = {
    "logit": lambda z: 1 / (1 + mp.exp(-z)),
    "probit": mp.ncdf,
    "cloglog": lambda z: -mp.expm1(-mp.exp(z)),
}
CUTPOINTS = [-1.5, 0.25, 0.25 + 1e-11, 0.2504, 2.0]


def cumulative(cutpoints, eta, link, scale=1):
    below = [0, *(INVERSES[link]((mp.mpf(c) - eta) / scale) for c in cutpoints), 1]
    return [below[k + 1] - below[k] for k in range(len(cutpoints) + 1)]


def sequential(cutpoints, eta, link):
    stop = [*(INVERSES[link](mp.mpf(c) - eta) for c in cutpoints), 1]
    return [chance * mp.fprod(1 - each for each in stop[:k]) for k, chance in enumerate(stop)]


def adjacent(cutpoints, eta):
    odds = [mp.exp(sum(eta - mp.mpf(c) for c in cutpoints[:k])) for k in range(len(cutpoints) + 1)]
    return [each / sum(odds) for each in odds]


def assert_exact(rating, masses):
    levels = np.arange(1, len(masses) + 1)
    for method, expected in {
        rating.logpmf: masses,
        rating.logcdf: [sum(masses[:k]) for k in levels[:-1]],
        rating.logsf: [sum(masses[k:]) for k in levels[:-1]],
    }.items():
        logs = [float(mp.log(each)) for each in expected]
        assert method(levels[: len(logs)]) == pytest.approx(logs, rel=1e-10, abs=1e-300)


@pytest.mark.parametrize("link", INVERSES)
@pytest.mark.parametrize("eta", [-4.8, 0, 0.7, 12, 45])
def test_links_are_exact_in_far_tails_and_narrow_levels(link, eta):
    with mp.workdps(500):
        assert_exact(tl.Cumulative(CUTPOINTS, eta, link=link), cumulative(CUTPOINTS, eta, link))
        wide = tl.Cumulative(CUTPOINTS, eta, 3, link)
        assert_exact(wide, cumulative(CUTPOINTS, eta, link, 3))
        unordered = CUTPOINTS[::-1]
        assert_exact(tl.Sequential(unordered, eta, link), sequential(unordered, eta, link))


@pytest.mark.parametrize("eta", [-900, -40, 0.3, 40, 900])
def test_logits_are_exact_where_probabilities_underflow(eta):
    with mp.workdps(500):
        assert_exact(tl.AdjacentCategory([2, -1, 0.5], eta), adjacent([2, -1, 0.5], eta))
        assert_exact(tl.Cumulative(CUTPOINTS, eta), cumulative(CUTPOINTS, eta, "logit"))


def test_the_link_is_part_of_the_value():
    probit = tl.Sequential([1, 0], link="probit")
    assert probit == eval(probit.text, {"Sequential": tl.Sequential}) != tl.Sequential([1, 0])


def test_bad_parameters_are_named():
    with pytest.raises(tl.InputError, match="above the cutpoint before it"):
        tl.Cumulative([1, 0])
    with pytest.raises(tl.InputError, match="probit"):
        tl.Cumulative([0, 1], link="probbit")
