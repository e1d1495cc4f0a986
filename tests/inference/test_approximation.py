from itertools import permutations

import numpy as np
import pytest

from tallies.inference.approximation import Skew, third_derivatives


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
