import contextlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tallies.design import build_design, columns_used
from tallies.errors import FormulaError, TalliesError
from tallies.families import get_family
from tallies.families.supports import CountSupport, RatingSupport

DATA = {
    "y": [0, 1, 1, 0, 1, 0],
    "x": [0.5, 1, 2, 3, 5, 8],
    "n": [1, 2, 3, 1, 2, 3],
    "a": list("pqpqrr"),
    "g": [1, 1, 2, 2, 3, 3],
}


def names(formula, data=DATA, outcome=None):
    return (
        build_design(formula, data, outcome=outcome or CountSupport()).recipe.columns["mean"].names
    )


def test_columns_used():
    formula = "k | trials(n) + weights(w) ~ x + log(`a b`) + C(p) + offset(log(t)) + (x | s/c)"
    assert columns_used(
        formula, get_family("nb", dispersion="~ I(d == 'u')", zero_inflation="z").further
    ) == {
        **dict.fromkeys(["k", "x", "z"], "either"),
        **dict.fromkeys(["n", "w", "a b", "t"], "number"),
        **dict.fromkeys(["p", "s", "c", "d"], "label"),
    }


@pytest.mark.parametrize("name", ["class", "Sepal.Length", "µg", "log", "größe", "_0"])
def test_any_plain_name_works_inside_a_call(name):
    assert names(f"y ~ log({name})", {**DATA, name: DATA["x"]}) == ("Intercept", f"log({name})")


def test_a_column_called_intercept_is_kept_apart():
    data = {**DATA, "Intercept": DATA["x"]}
    assert names("y ~ Intercept", data) == ("Intercept", "`Intercept`")


def test_ratings_always_have_an_intercept():
    assert names("n ~ 0 + a", outcome=RatingSupport()) == ("Intercept", "a[T.q]", "a[T.r]")


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("", "needs an outcome"),
        ("~ x", "needs an outcome"),
        ("y ~ 0", "nothing to estimate"),
        ("y ~ x +", "Cannot read"),
        ("y ~ (x]", "Cannot read"),
        ("y ~ unit price", "backticks"),
        ("y ~ x | g", "needs brackets"),
        ("y ~ x:(1 | g)", "on its own"),
        ("y + n ~ x", "one outcome"),
        ("y | n ~ x", "one outcome"),
        ("y | trials(n) ~ x", "binomial families"),
        ("y ~ trials(n)", "beside the outcome"),
        ("y ~ a:offset(x)", "term of its own"),
        ("y ~ .", "Name them"),
        ("y ~ 2 * x", r"inside I\(\)"),
        ("y ~ lgo(x)", "Unknown function 'lgo'"),
        ("y ~ print(x)", "Unknown function"),
        ("y ~ x.mean()", "Unknown function"),
        ("y ~ I(x[0])", "cannot hold"),
        ("y ~ I(x ^ 2)", r"x \*\* 2"),
        ("y ~ poly(x, n)", "written out"),
        ("y ~ poly(x, 1000)", "from 1 to 20"),
        ("y ~ bs(x, df=10000)", "df must be"),
        ("y ~ cr(x, df=2)", "df must be from 3"),
        ("y ~ bs(x, dof=4)", "unexpected keyword"),
        ("y ~ bs(x, knots=0)", "must be a list"),
        ("y ~ I(x * 1e999)", "is over"),
        ("y ~ log(bs(x, df=4))", "several columns"),
        ("y ~ x + I(x)", "repeats"),
        ("y ~ (1 | g) + (x | g)", "two group terms"),
        ("y ~ " + "x + " * 6000 + "x", "characters"),
        ("y ~ " + "(" * 99 + "x" + ")" * 99, "nest"),
        ("y ~ " + "log(" * 99 + "x" + ")" * 99, "nest"),
        ("y ~ " + ":".join("abcdefghi"), "interaction of 9"),
        ("y ~ (" + " + ".join(f"x{i}" for i in range(300)) + ") ** 8", "terms, the limit"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_formula_says_what_is_wrong(formula, message):
    with pytest.raises(FormulaError, match=message):
        names(formula)


@pytest.mark.parametrize("text", ["offset(x)", "0", "y ~ x", "", True])
@pytest.mark.parametrize("name", ["dispersion", "zero_inflation"])
def test_further_predictors_need_terms_and_take_no_offset(name, text):
    with pytest.raises(FormulaError):
        columns_used("y ~ x", get_family("gamma_poisson", **{name: text}).further)


def test_the_tilde_is_optional():
    design = build_design(
        "y ~ 1",
        DATA,
        outcome=CountSupport(),
        further=get_family("nb", dispersion="x", zero_inflation="~ x").further,
    )
    assert design.recipe.columns["dispersion"].names == ("Intercept", "x")
    assert design.recipe.columns["zero_inflation"].names == ("Intercept", "x")


def test_a_long_sum_is_no_trouble():
    data = {f"x{i}": [i, 0, 1] for i in range(1200)}
    assert len(names("y ~ " + " + ".join(data), {**data, "y": [1, 2, 3]})) == 1201


WORDS = [*"yxnag012()[]{}+-*/:^|~,.`'\"%=<>\\ ", "||", "**", "%in%", "log(", "C(", "I(", "Q("]
VALUES = st.sampled_from(
    ["x", "a", "n", "0", "2", "-1", "4.5", "1e999", "'p'", "True", "None", "[1, 2]", "[]", "Sum"]
)
OPTIONS = st.sampled_from(["", "df=", "knots=", "degree=", "levels=", "raw=", "lower_bound="])
CALLS = st.recursive(
    VALUES,
    lambda inner: (
        st.builds("I({} {} {})".format, inner, st.sampled_from(["**", "/", "*", "==", "in"]), inner)
        | st.builds("{}({})".format, st.sampled_from(["log", "exp", "offset", "C", "scale"]), inner)
        | st.builds(
            "{}({}, {}{})".format,
            st.sampled_from(["bs", "cr", "poly", "scale", "C"]),
            st.just("x") | inner,
            OPTIONS,
            VALUES,
        )
    ),
    max_leaves=3,
)
TERMS = st.recursive(
    st.sampled_from("xagn1") | CALLS,
    lambda inner: st.builds(
        "({} {} {})".format, inner, st.sampled_from([*"++-*:/|", "||", "**"]), inner
    ),
    max_leaves=4,
)
SOUP = st.lists(st.sampled_from(WORDS), max_size=12).map("".join)


@settings(derandomize=True, max_examples=600, deadline=None, database=None)
@given(
    st.text(max_size=20) | SOUP | (SOUP | TERMS).map("y ~ {}".format) | CALLS.map("{} ~ x".format)
)
def test_any_text_gives_a_design_or_our_error(formula):
    with contextlib.suppress(TalliesError):
        design = build_design(formula, DATA, outcome=CountSupport())
        assert np.isfinite(design.rows.matrix()).all()
        assert set(design.recipe.variables) <= set(DATA)


@pytest.mark.parametrize(
    ("formula", "ours"),
    [("p(y, n) ~ x", "trials"), ("y ~ as.factor(x)", r"C\(x")],
)
def test_the_spellings_of_other_tools_get_ours(formula, ours):
    with pytest.raises(FormulaError, match=f"Write .*{ours}"):
        columns_used(formula)
