from itertools import permutations

import numpy as np
import pytest

from tallies.inference.approximation import Skew, approximate, third_derivatives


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
    assert third_derivatives(density, size) == pytest.approx(third, abs=1e-9)


def test_the_skew_leaves_an_error_of_second_order():
    normal = np.random.default_rng(0).normal(size=(200, 4))
    errors = []
    for strength in (1e-3, 1e-4):
        third, density = cubic(4, strength)
        errors.append([Skew().error(density, normal), Skew(third).error(density, normal)])
    assert np.divide(*errors) == pytest.approx([10, 100], rel=0.1)


def test_half_a_pilot_seldom_passes_a_fault_in_one_direction():
    """The true error is twice the tolerance: the sd of t z³ / 6 is t √15 / 6."""
    tolerance, rng = 0.02, np.random.default_rng(0)
    third = 2 * tolerance * 6 / 15**0.5

    def density(x, need):
        return (third * x**3 / 6 - x**2 / 2)[:, 0], third * x**2 / 2 - x

    pilots = rng.normal(size=(2000, 16, 1))
    whole, spared = (
        np.mean([Skew().error(density, pilot, negligible) < tolerance for pilot in pilots])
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
