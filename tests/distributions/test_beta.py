import numpy as np
import pytest

import tallies as tl


def test_the_parameterisations_agree():
    assert tl.Beta(mode=0.25, concentration=10) == tl.Beta(3, 7) == tl.Beta.from_counts(2, 6)
    assert tl.Beta(mode=0.25, concentration=20) == tl.Beta(5.5, 14.5)
    assert tl.Beta(mean=0.25, concentration=8) == tl.Beta(2, 6)
    by_moments = tl.Beta(mean=0.3, sd=0.1)
    assert (by_moments.mean(), by_moments.std()) == pytest.approx((0.3, 0.1))


def test_it_describes_itself_as_imagined_data():
    prior = tl.Beta(3, 7)
    assert (prior.successes, prior.failures, prior.sample_size, prior.concentration) == (
        2,
        6,
        8,
        10,
    )
    assert "2 successes and 6 failures" in str(prior)


def test_a_u_shape_has_two_pieces_and_no_mode():
    pieces = tl.Beta(0.1, 0.1).hdi(0.95)
    np.testing.assert_allclose(pieces, [(0, 0.361776), (0.638224, 1)], atol=1e-6)
    with pytest.raises(tl.InputError, match="no single mode"):
        tl.Beta(0.1, 0.1).mode()


def test_the_hdi_of_a_falling_density_starts_at_zero():
    np.testing.assert_allclose(tl.Beta(1, 21).hdi(), [(0, 0.132946)], atol=1e-6)
    assert tl.Beta(1, 21).interval() == pytest.approx((0.001205, 0.161098), abs=1e-6)


def test_the_hdi_of_a_flat_density_is_central():
    np.testing.assert_allclose(tl.Beta(1, 1).hdi(0.5), [(0.25, 0.75)], atol=1e-7)


def test_printing_tells_the_ends_of_a_narrow_interval_apart():
    assert "Beta(123457, 876545)" in str(tl.Beta(123457, 876545))
    assert "0.1228 to 0.1241" in str(tl.Beta(123457, 876545))
    assert "0.49999931 to 0.50000069" in str(tl.Beta(1e12, 1e12))


def test_a_changed_array_does_not_change_the_distribution():
    a = np.array([1.0, 2.0])
    distribution = tl.Beta(a, 1)
    a[0] = 9
    assert distribution.a.tolist() == [1, 2]
