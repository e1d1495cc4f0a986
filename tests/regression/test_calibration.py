"""A quick run of `benchmarks.calibration`, with enough data sets of each parameter to fail."""

import numpy as np
import pytest

from benchmarks.calibration import ranks, trial, uniformity

SETS = 170
RUNS = {
    "slopes and cutpoints": (["ordinal"], "ten rows"),
    "concentration": (["beta_binomial"], "ten rows"),
    "shape": (["gamma_poisson"], "ten rows"),
    "scale": (["gamma_poisson_linear"], "ten rows"),
    "groups": (["binomial", "poisson"], "twelve groups"),
}


def results(run):
    families, form = RUNS[run]
    return [trial(families[seed % len(families)], form, seed, ess=100) for seed in range(SETS)]


def calibrated(found):
    return uniformity(map(ranks, found))[0] > 0.001


def shifted(draws):
    """By half an sd, as measured on a scale where the draws are normal."""
    median, further = np.quantile(draws, [0.5, 0.6915])
    return draws * further / median if draws.min() > 0 else draws + further - median


def narrowed(draws):
    median = np.median(draws)
    return np.sqrt(draws * median) if draws.min() > 0 else (draws + median) / 2


@pytest.mark.parametrize("run", RUNS)
def test_ranks_are_uniform_unless_one_posterior_is_shifted_or_narrowed(run):
    found = results(run)
    assert all(found)
    assert calibrated(found)
    for name in set.intersection(*map(set, found)):
        for fault in (shifted, narrowed):
            spoilt = [each | {name: (fault(each[name][0]), each[name][1])} for each in found]
            assert not calibrated(spoilt), (name, fault)
