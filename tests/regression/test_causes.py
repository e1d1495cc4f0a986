import numpy as np
import pytest

import tallies as tl
from tallies.regression import fitting


@pytest.mark.parametrize(
    ("size", "family", "levels", "message"),
    [
        (1, "binomial", 2, "Each group of 'g' has a single outcome"),
        (5, "binomial", 2, "the same throughout each group of 'g'"),
        (5, "ordinal", 4, "the same throughout each group of 'g'"),
    ],
)
def test_groups_of_one_label_are_named_before_any_search(
    size, family, levels, message, monkeypatch
):
    monkeypatch.delattr(fitting, "plain_modes")
    g = np.arange(200).repeat(size)
    with pytest.raises(tl.ConvergenceError, match=message):
        tl.fit("y ~ (1 | g)", {"y": g % levels, "g": g}, family=family)


def test_a_given_prior_or_counts_set_a_limit():
    g = np.arange(40).repeat(2)
    data, priors = {"y": g % 2, "g": g}, {"sd": "HalfNormal(1)"}
    for options in ({"family": "binomial", "priors": priors}, {"family": "poisson"}):
        fit = tl.fit("y ~ (1 | g)", data, ess=100, rng=0, **options)
        assert np.median(fit.draws["sd(Intercept|g)"]) < 5
