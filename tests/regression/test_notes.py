import numpy as np
import pytest

import tallies as tl


def notes(formula, data, family, **options):
    return " ".join(tl.fit(formula, data, family=family, ess=200, rng=0, **options).notes)


@pytest.mark.parametrize("terms", ["", "+ (1 | g)"])
def test_an_ordinary_fit_has_none(terms, table):
    assert not notes(f"counts ~ x + kind {terms}", table, "gamma_poisson")


@pytest.mark.parametrize("family", ["gamma_poisson", "gamma_poisson_linear"])
def test_no_overdispersion(family):
    assert "No overdispersion" in notes("y ~ 1", {"y": [4, 5, 6] * 20}, family)


def test_one_trial_a_row():
    assert "not identified" in notes("y ~ 1", {"y": [0, 1, 1] * 20}, "beta_binomial")


@pytest.mark.parametrize(
    ("formula", "data", "family"),
    [
        ("y | trials(n) ~ x", {"y": [0, 10], "n": [10, 10], "x": ["a", "b"]}, "binomial"),
        ("y ~ x", {"y": [0] * 20 + [1] * 20, "x": range(40)}, "binomial"),
        ("y ~ x", {"y": [3, 5, 0] * 9, "x": ["a", "b", "c"] * 9}, "poisson"),
        ("y ~ x", {"y": [1, 2, 3, 3] * 9, "x": [0, 0, 0, 1] * 9}, "ordinal"),
        ("y ~ x", {"y": np.arange(30) // 10, "x": range(30)}, "ordinal"),
        ("y ~ x", {"y": [3, 2, 2, 2, 2, 1, 0, 0, 0, 0], "x": np.arange(10) ** 1.5}, "ordinal"),
        ("y ~ 1", {"y": [0] * 30}, "poisson"),
    ],
)
def test_separation(formula, data, family):
    found = notes(formula, data, family)
    assert "separation" in found


@pytest.mark.parametrize("link", ["logit", "probit"])
@pytest.mark.parametrize("rows", [60, 200, 2000])
def test_separation_is_told_whatever_the_size_of_the_gap(link, rows):
    x = np.random.default_rng(rows).normal(size=rows)
    y = x > 0.3
    for gap in (0, 0.25, 0.5, 1, 2, 3):
        assert "separation" in notes("y ~ x", {"y": y, "x": x + gap * y}, "binomial", link=link)
    overlapping = y ^ (np.abs(x - 0.3).argsort().argsort() < 4)
    assert "separation" not in notes("y ~ x", {"y": overlapping, "x": x}, "binomial", link=link)


def test_a_tight_prior_is_not_separation(table):
    found = notes("counts ~ x", table, "poisson", priors={"x": "Normal(0, 0.001)"})
    assert found.startswith("The prior says more than the data do about 'x'.")


def test_collinear_columns_are_named(table):
    found = notes("counts ~ x + twice + kind", table.assign(twice=2 * table["x"]), "gamma_poisson")
    assert "cannot tell 'x', 'twice' apart" in found
    assert "separation" not in found


def test_more_coefficients_than_rows():
    data = dict(zip("abcdef", np.random.default_rng(0).normal(size=(6, 4)), strict=True))
    assert "collinear" in notes("y ~ a+b+c+d+e+f", data | {"y": [3, 1, 4, 1]}, "poisson")


def test_few_groups(table):
    assert "'kind' has only 3 groups" in notes("counts ~ (1 | kind)", table, "poisson")


def test_separation_under_a_vague_prior():
    priors = dict.fromkeys(["Intercept", "x"], "Normal(0, 100)")
    data = {"y": [0] * 20 + [1] * 20, "x": np.linspace(-1, 1, 40)}
    assert "separation" in notes("y ~ x", data, "binomial", priors=priors)
