import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import tallies as tl
from tallies.answers.marginal import sums


@pytest.fixture(scope="module")
def table():
    rng, n = np.random.default_rng(0), 300
    x, g = rng.normal(size=n), np.arange(n) % 10
    rating = np.digitize(x + rng.logistic(size=n), np.linspace(-3, 3, 11))
    return pd.DataFrame({"x": x, "g": g, "y": rng.poisson(np.exp(x / 2 + g / 9)), "r": rating})


@pytest.mark.parametrize(
    ("formula", "model", "asked", "by_nodes"),
    [
        ("r ~ x", {"family": "ordinal"}, {}, True),
        ("y ~ x + (1 | g)", {"family": "poisson"}, {"at_least": 4}, True),
        ("y ~ x + (1 | g)", {"family": "poisson"}, {"at_least": 4, "groups": "population"}, True),
        ("y ~ x", {"family": "poisson", "zero_inflation": "1"}, {"quantity": "zero"}, True),
        ("y ~ x", {"family": "poisson", "zero_inflation": "x"}, {"quantity": "zero"}, False),
    ],
)
def test_a_mean_from_nodes_is_the_average_of_the_rows_predictions(
    monkeypatch, table, formula, model, asked, by_nodes
):
    fit, served, original = tl.fit(formula, table, ess=100, rng=0, **model), [], sums.through_nodes
    monkeypatch.setattr(sums, "through_nodes", lambda *a: served.append(original(*a)) or served[-1])
    found = fit.means(**asked).draws
    assert any(each is not None for each in served) == by_nodes
    expected = fit.predict(**asked).draws.mean(axis=1)
    assert_allclose(found, expected.reshape(found.shape), rtol=1e-6)


def test_a_step_is_left_to_the_rows():
    eta = np.linspace(-1, 1, 300)[None]
    assert sums.through_nodes(lambda x: (x > 0.2)[..., None] * 1.0, eta, np.ones(300)) is None
