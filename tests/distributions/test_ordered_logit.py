import numpy as np
import pytest

import tallies as tl


def test_a_larger_eta_means_higher_ratings():
    assert tl.OrderedLogit([-1, 1], eta=1).pmf([1, 2, 3]) == pytest.approx(
        [0.1192, 0.3808, 0.5], abs=5e-5
    )


def test_raising_eta_is_lowering_the_cutpoints():
    cutpoints = tl.OrderedLogit.from_probabilities([1 / 7] * 7).cutpoints
    expected = pytest.approx([0.0578, 0.0705, 0.0880, 0.1128, 0.1500, 0.2091, 0.3118], abs=5e-5)
    assert tl.OrderedLogit(cutpoints, eta=1).probabilities == expected
    assert tl.OrderedLogit(cutpoints - 1).probabilities == expected


@pytest.mark.parametrize("cutpoints", [[1, 0], [0, 0], [], [0, np.inf]])
def test_cutpoints_must_rise(cutpoints):
    with pytest.raises(tl.InputError, match="cutpoints"):
        tl.OrderedLogit(cutpoints)


def test_extreme_and_narrow_levels_keep_their_digits():
    assert tl.OrderedLogit([0, 1], eta=-2000).logpmf(2) == pytest.approx(
        -2000 + np.log(1 - 1 / np.e)
    )
    assert tl.OrderedLogit([0, 1e-14]).probabilities[1] == pytest.approx(2.5e-15, rel=1e-9, abs=0)


@pytest.mark.parametrize("shape", [(3,), (2, 1, 3), (2, 1, 1)])
def test_cutpoints_broadcast_with_eta(shape):
    rng = np.random.default_rng(0)
    rating = tl.OrderedLogit(np.sort(rng.normal(size=shape)), rng.normal(size=(2, 5)))
    by_level = [rating.pmf(level) for level in range(1, shape[-1] + 2)]
    assert rating.probabilities == pytest.approx(np.stack(by_level, axis=-1))
