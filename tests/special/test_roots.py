import math

import numpy as np
import pytest

from tallies.special.roots import find_root, find_root_near, first_float


def test_a_smooth_root_is_found_in_few_steps():
    tried = []
    root = find_root(lambda x: tried.append(x) or math.cos(x) - x, 0, 3)
    assert root == pytest.approx(0.7390851332151607, abs=1e-15)
    assert len(tried) < 14


def test_infinite_ends_and_jumps_are_bisected():
    assert find_root(lambda x: -math.inf if x < 0.3 else 1, 0, 1) == pytest.approx(0.3, abs=1e-14)


def test_a_distant_root_is_bracketed():
    assert find_root_near(lambda x: x**3 - 1e9, 0, 0.1, 1e-12) == pytest.approx(1000)


def test_bisecting_bits_gives_the_very_float():
    targets = np.array([-1e300, -1e-300, 0, 0.1, 5e-324, 1e300])
    found = first_float(lambda x: x >= targets, np.full(6, -np.inf), np.full(6, np.inf))
    assert found.tolist() == targets.tolist()
