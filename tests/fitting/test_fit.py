from inspect import signature

import numpy as np

import tallies as tl


def test_the_three_ways_to_fit_take_the_same_arguments():
    own = signature(tl.fit).parameters
    assert signature(tl.simulate_prior).parameters == own
    each = signature(tl.fit_each).parameters
    assert {name: each[name] for name in own} == own


def test_prior_draws_keep_the_seed_that_gives_them_again():
    arguments = "y ~ x", {"x": [0, 1, 2], "y": [1, 0, 4]}
    first = tl.simulate_prior(*arguments, family="poisson")
    again = tl.simulate_prior(*arguments, family="poisson", rng=first.seed)
    np.testing.assert_array_equal(first.draws["x"], again.draws["x"])
