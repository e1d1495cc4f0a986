from itertools import permutations

import numpy as np
import pytest
from scipy.special import digamma

from tallies.inference.approximation import (
    AxisThird,
    Skew,
    Third,
    along_axes,
    approximate,
    third_derivatives,
)


def cubic(size, strength):
    raw = np.random.default_rng(size).normal(size=(size,) * 3)
    third = strength * sum(raw.transpose(order) for order in permutations(range(3)))

    def density(x, need):
        bend = np.einsum("ijk,ni,nj->nk", third, x, x)
        return ((bend / 6 - x / 2) * x).sum(axis=1), bend / 2 - x

    return third, density


@pytest.mark.parametrize("size", [1, 2, 5, 8])
def test_third_derivatives(size):
    third, density = cubic(size, 1)
    assert third_derivatives(density, along_axes(density, size)).entries == pytest.approx(
        third, abs=1e-9
    )


def test_the_skew_leaves_an_error_of_second_order():
    normal = np.random.default_rng(0).normal(size=(200, 4))
    errors = []
    for strength in (1e-3, 1e-4):
        third, density = cubic(4, strength)
        errors.append([Skew(t).pilot(density, normal).error for t in (None, Third(third))])
    assert np.divide(*errors) == pytest.approx([10, 100], rel=0.1)


def test_half_a_pilot_seldom_passes_a_fault_in_one_direction():
    """The true error is twice the tolerance: the sd of t z³ / 6 is t √15 / 6."""
    tolerance, rng = 0.02, np.random.default_rng(0)
    third = 2 * tolerance * 6 / 15**0.5

    def density(x, need):
        return (third * x**3 / 6 - x**2 / 2)[:, 0], third * x**2 / 2 - x

    pilots = rng.normal(size=(2000, 16, 1))
    whole, spared = (
        np.mean([Skew().pilot(density, pilot, negligible).error < tolerance for pilot in pilots])
        for negligible in (0, tolerance / 4)
    )
    assert whole <= spared < whole + 0.01


def test_an_exactly_normal_posterior_takes_half_a_pilot():
    sizes = []

    def density(x, need):
        sizes.append(len(x))
        return -(x**2).sum(axis=1) / 2, -x

    assert approximate(density, 3, 2000, np.random.default_rng(0)) == Skew()
    assert sum(sizes) == 8


def test_axis_third_is_the_full_one_with_only_repeated_axes():
    rng, size = np.random.default_rng(0), 5
    repeated, full = rng.normal(size=(size, size)), np.zeros((size,) * 3)
    for i, j in np.ndindex(size, size):
        full[i, i, j] = full[i, j, i] = full[j, i, i] = repeated[i, j]
    short, long = AxisThird(repeated / (1 + 2 * np.eye(size))), Third(full)
    w, matrices = rng.normal(size=(3, size)), rng.normal(size=(3, size, size))
    assert short.once(w) == pytest.approx(long.once(w))
    assert short.twice(w) == pytest.approx(long.twice(w))
    assert short.against(matrices) == pytest.approx(long.against(matrices))
    assert short.trace() == pytest.approx(long.trace())


def log_gammas(shape):
    """Whitened logs of independent Gamma(shape) variables."""

    def density(x, need):
        log = x / shape**0.5
        return shape * (log - np.expm1(log)).sum(axis=1), -(shape**0.5) * np.expm1(log)

    return density


def test_many_skewed_axes_need_only_their_own_third_derivatives():
    rng, shape = np.random.default_rng(1), 2000
    skew = approximate(log_gammas(shape), 200, 2000, rng)
    normal = rng.normal(size=(1000, 200))
    exact = shape**0.5 * (digamma(shape) - np.log(shape))
    assert (skew(normal) - normal).mean() == pytest.approx(exact, rel=0.01)
    assert approximate(log_gammas(100), 200, 2000, rng) is None


def test_a_normal_is_moved_to_the_mean_where_that_is_enough():
    """The first axis scales the others' precision, which moves its mean by -50 tilt."""
    tilt, calls = 0.001, []

    def density(x, need):
        calls.append(len(x))
        first, rest = x[:, :1], np.exp(tilt * x[:, :1]) * x[:, 1:]
        squares = (rest * x[:, 1:]).sum(axis=1, keepdims=True)
        return -(first**2 + squares)[:, 0] / 2, -np.hstack([first + tilt * squares / 2, rest])

    skew = approximate(density, 101, 2000, np.random.default_rng(0))
    assert skew(np.zeros((1, 101)))[0, 0] == pytest.approx(-50 * tilt, rel=0.1)
    assert sum(calls) <= 32
