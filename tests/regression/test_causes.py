import numpy as np
import pandas as pd
import pytest

import tallies as tl
from tallies.regression import fitting


@pytest.mark.parametrize(
    ("size", "family", "levels", "message"),
    [
        (1, "binomial", 2, "Each group of 'g' has a single outcome"),
        (5, "binomial", 2, "the same throughout each group of 'g'"),
        (5, "ordinal", 4, "the same throughout each group of 'g'"),
        (5, "categorical", 2, "the same throughout each group of 'g'"),
        (1, "categorical", 4, "Each group of 'g' has a single outcome"),
    ],
)
def test_groups_of_one_label_are_named_before_any_search(
    size, family, levels, message, monkeypatch
):
    monkeypatch.delattr(fitting, "plain_modes")
    g = np.arange(200).repeat(size)
    with pytest.raises(tl.ConvergenceError, match=message):
        tl.fit("y ~ (1 | g)", {"y": g % levels, "g": g}, family=family)


@pytest.mark.parametrize(
    ("formula", "family", "options", "message"),
    [
        ("y ~ 1", "poisson", {"zero_inflation": "(1 | row)"}, "'row' has a single outcome"),
        ("y ~ 1", "poisson", {"hurdle": "(1 | g)"}, "'g' has only zeros or none"),
        ("share ~ (1 | g)", "beta", {}, "no limit on the concentration"),
        ("cbind(a, b, c) ~ (1 | g)", "multinomial", {}, "the same throughout"),
    ],
)
def test_so_are_groups_of_one_share_or_one_side_of_zero(
    formula, family, options, message, monkeypatch
):
    monkeypatch.delattr(fitting, "plain_modes")
    g, row = np.arange(200) // 4, np.arange(200)
    data = pd.DataFrame({"g": g, "row": row, "y": g % 2 * (1 + row % 5), "share": (g + 1) / 60})
    data[["a", "b", "c"]] = np.eye(3)[g % 3] * (1 + row % 2)[:, None]
    with pytest.raises(tl.ConvergenceError, match=message):
        tl.fit(formula, data, family=family, **options)
    if "row" not in str(options):
        data.loc[0, ["y", "share", "b"]] = 1, 0.5, 1
        with pytest.raises(NameError, match="plain_modes"):  # one mixed group starts the search
            tl.fit(formula, data, family=family, **options)


def test_a_given_prior_or_counts_set_a_limit():
    g = np.arange(40).repeat(2)
    data, priors = {"y": g % 2, "g": g}, {"sd": "HalfNormal(1)"}
    for options in ({"family": "binomial", "priors": priors}, {"family": "poisson"}):
        fit = tl.fit("y ~ (1 | g)", data, ess=100, rng=0, **options)
        assert np.median(fit.draws["sd(Intercept|g)"]) < 5
