import numpy as np
import pytest
from scipy import stats

import tallies as tl
from tallies.beliefs.conjugate import chance_above


def test_gammas_agree_with_the_closed_form_at_every_size():
    rng = np.random.default_rng(1)
    shapes = 10 ** rng.uniform(-0.5, 6, 300) * 10 ** rng.uniform(0, 1.5, (2, 300))
    rates = shapes * np.exp(rng.normal(size=(2, 300)) / np.sqrt(shapes))
    found = chance_above(
        [(1, tl.Gamma(shapes[0], rates[0]))], [(1, tl.Gamma(shapes[1], rates[1]))], 0
    )
    assert found == pytest.approx(stats.beta.sf(rates[0] / rates.sum(axis=0), *shapes), abs=1e-7)


@pytest.mark.parametrize("margin", [-0.3, 0.02, 0.4])
@pytest.mark.parametrize("shapes", [(0.5, 3, 2, 0.5), (30, 2, 4, 4), (900, 800, 3000, 3000)])
def test_a_margin_agrees_with_the_general_quadrature(shapes, margin):
    arms = tl.compare_arms({"a": tl.Beta(*shapes[:2]), "b": tl.Beta(*shapes[2:])})
    a, b = ([(1, tl.Beta([x], [y]))] for x, y in (shapes[:2], shapes[2:]))
    assert chance_above(a, b, margin) == pytest.approx(
        arms.difference("a", "b").sf(margin), abs=1e-7
    )
