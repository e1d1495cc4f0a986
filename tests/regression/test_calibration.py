"""A quick run of `benchmarks.calibration`."""

import pytest

from benchmarks.calibration import FAMILIES, ranks, uniformity
from tallies.regression import priors


def calibrated(families, form, sets):
    results = [ranks(family, form, seed, ess=100) for family in families for seed in range(sets)]
    assert all(results)
    return uniformity(results)[0] > 0.001


@pytest.mark.parametrize(
    ("form", "sets"), [("ten rows", 25), ("three groups", 8), ("twelve groups", 4)]
)
def test_ranks_are_uniform(form, sets):
    assert calibrated(FAMILIES, form, sets)


def test_it_fails_with_a_broken_jacobian_of_the_shape(monkeypatch):
    right = priors.log_scale_kernel

    def twice(distribution, log):
        value, slope = right(distribution, log)
        return value + log, slope + 1

    monkeypatch.setattr(priors, "log_scale_kernel", twice)
    assert not calibrated(["gamma_poisson"], "ten rows", 150)
