import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tallies.tables.merging import distinct_rows, worth_merging


@pytest.mark.parametrize("length", [0, 50, 3000])
@pytest.mark.parametrize("width", [1, 3, 40])
def test_agrees_with_numpy(length, width):
    rng = np.random.default_rng(0)
    rows = rng.integers(-100, 100, (30, width))[rng.integers(0, 30, length)]
    kinds = [np.int8, np.float64, np.int64]
    number, first = distinct_rows([x.astype(kinds[i % 3]) for i, x in enumerate(rows.T)], length)
    _, expected_first, expected = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    assert_array_equal(number, expected)
    assert_array_equal(first, expected_first)


def test_the_cheap_look_sees_rows_that_come_in_pairs():
    values = np.random.default_rng(0).normal(size=100_000)
    assert not worth_merging([values], 100_000)
    assert worth_merging([values.repeat(2)], 200_000)
