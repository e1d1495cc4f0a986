import numpy as np
import pytest

import tallies as tl


def poisson(formula, data):
    return tl.fit(formula, data, family="poisson", ess=400, rng=0)


def test_the_better_fit_comes_first(table):
    fits = {"flat": poisson("count ~ 1", table), "sloped": poisson("count ~ x + days", table)}
    ranking = tl.compare_fits(fits)
    differences = fits["flat"].loo().pointwise - fits["sloped"].loo().pointwise
    assert ranking.index.tolist() == ["sloped", "flat"]
    assert ranking.difference.tolist() == pytest.approx([0, differences.sum()])
    assert ranking.difference_se["flat"] == pytest.approx(differences.std(ddof=1) * np.sqrt(80))


def test_fits_of_different_rows_are_refused(table):
    table = table.assign(
        w=2, early=table.x.where(table.index > 100), late=table.x.where(table.index < 179)
    )
    pairs = [
        ("count ~ x", "count ~ early", "80 and 79 rows"),
        ("count ~ late", "count ~ early", "different rows"),
        ("count ~ x", "successes ~ x", "outcomes differ"),
        ("count ~ x", "count | weights(w) ~ x", "weights differ"),
    ]
    for one, other, message in pairs:
        with pytest.raises(tl.InputError, match=message):
            tl.compare_fits({"one": poisson(one, table), "other": poisson(other, table)})


@pytest.mark.parametrize("fits", [[], {}, {"a": 1, "b": 2}])
def test_anything_but_named_fits_is_refused(fits):
    with pytest.raises(tl.InputError):
        tl.compare_fits(fits)
