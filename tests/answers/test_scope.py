import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import tallies as tl
from tallies.answers.marginal.curves import effect_curve
from tallies.answers.marginal.overview import overview
from tallies.answers.scope import scope_of
from tallies.design import build_design
from tallies.families.supports import CountSupport


def experiment(seed):
    """Twenty subjects whose slopes have a mean of 0 and an sd of 1."""
    rng = np.random.default_rng(seed)
    g, x = np.divmod(np.arange(40), 2)
    y = rng.binomial(60, expit(rng.normal(0, 0.5, 20)[g] + rng.normal(size=20)[g] * (x - 0.5)))
    data = {"g": g, "x": x, "y": y, "n": 60}
    return tl.fit("y | trials(n) ~ x + (1 + x | g)", data, family="binomial", ess=100, rng=seed)


def test_a_null_effect_is_clear_no_more_often_than_its_interval_says():
    def is_clear(effect):
        return np.prod(effect.summary()[["lower", "upper"]].to_numpy()) > 0

    fits = [experiment(seed) for seed in range(16)]
    clear = sum(is_clear(fit.effect("x")) for fit in fits)
    assert stats.binomtest(clear, len(fits), 0.05, "greater").pvalue > 0.02
    assert sum(is_clear(fit.effect("x", groups="own")) for fit in fits) >= clear + 3


def test_the_report_and_the_figure_describe_whom_the_effect_does(tmp_path):
    fit = experiment(0)
    for groups, whom in [(None, "the population of g groups"), ("own", "the observed g groups")]:
        effect = fit.effect("x", groups=groups)
        (association,) = overview(fit, groups).associations
        band = effect.summary().iloc[0, :3].to_numpy()
        np.testing.assert_allclose(association.leading.band, band, atol=0.1 * np.ptp(band))
        assert effect_curve(fit, "x", groups=groups).whom == effect.whom == whom
        assert whom in fit.plot("effect", groups=groups).axes[0].texts[-1].get_text()
    fit.report(tmp_path / "page.html", groups="typical")
    assert "On average in a typical g group, x = 1" in (tmp_path / "page.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("terms", "variable", "by", "general"),
    [
        ("(1 + x | a) + (1 | b)", "x", (), {"a"}),
        ("(1 + x || a) + (0 + z | b)", "x", (), {"a"}),
        ("(1 + log(x):z | a)", "x", (), {"a"}),
        ("(1 + x | a)", "z", (), set()),
        ("(1 + x | a)", "a", (), set()),
        ("(1 + x | a/b)", "x", ("a",), {"a:b"}),
        ("arm + (1 | a) + (1 | a:arm) + (1 | b)", "arm", (), {"a", "a:arm"}),
        ("arm + (1 | a) + (1 | a:arm)", "arm", ("a",), set()),
        ("(1 | a/b)", "b", (), set()),
    ],
)
def test_the_default_is_the_population_where_the_slope_varies(terms, variable, by, general):
    rng = np.random.default_rng(0)
    data = pd.DataFrame(rng.integers(1, 5, (60, 5)), columns=["y", "x", "z", "a", "b"])
    data["arm"] = rng.choice(["old", "new"], 60)
    recipe = build_design(f"y ~ x + z + {terms}", data, outcome=CountSupport()).recipe
    choices = scope_of(recipe, None, [variable], by).choices
    assert {factor for factor, choice in choices.items() if choice == "population"} == general
