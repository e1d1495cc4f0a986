import mpmath as mp
import numpy as np
import pytest

import tallies as tl


@pytest.mark.parametrize(
    ("counts", "p"),
    [
        ([3, 0, 5], [0.25, 0.25, 0.5]),
        ([250_000_100_000, 249_999_900_000, 500_000_000_000], [0.25, 0.25, 0.5]),
        ([10**9, 2, 0], [1 - 2.0**-40, 2.0**-40, 0]),
        ([0, 1000], [1, 1e-300]),
        ([0, 0], [0.5, 0.5]),
    ],
)
def test_the_mass_is_exact(counts, p):
    with mp.workdps(60):
        parts = (
            (k * mp.log(q) if k else 0) - mp.loggamma(k + 1) for k, q in zip(counts, p, strict=True)
        )
        expected = float(mp.loggamma(sum(counts) + 1) + sum(parts))
    assert tl.Multinomial(sum(counts), p).logpmf(counts) == pytest.approx(expected, rel=1e-12)


def test_counts_by_name():
    votes = tl.Multinomial(10, {"a": 0.2, "b": 0.8, "c": 0})
    assert votes.marginal("b") == tl.Binomial(10, 0.8)
    assert votes.pmf({"b": 7, "a": 3, "c": 0}) == pytest.approx(tl.Binomial(10, 0.2).pmf(3))
    assert votes.pmf([[3, 6, 1], [3, 6, 0]]).tolist() == [0, 0]
    assert votes.rvs(4000, rng=0).mean(axis=0) == pytest.approx(votes.mean(), abs=0.1)


def test_a_level_without_a_chance_is_never_drawn():
    choice = tl.Categorical([0, 0.5, 0, 0.5, 0])
    assert set(choice.rvs(1000, rng=0)) == {2, 4}
    assert choice.cdf(np.arange(6)) == pytest.approx([0, 0, 0.5, 0.5, 1, 1])


def test_chances_must_add_up():
    with pytest.raises(tl.InputError, match="divide p by its sum"):
        tl.Multinomial(5, [0.5, 0.6])
