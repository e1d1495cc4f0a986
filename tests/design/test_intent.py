import pytest

from tallies.design import build_design, learning
from tallies.errors import FormulaError
from tallies.families.supports import CountSupport
from tallies.formula.parsing import Further
from tallies.io.serialising import recipe_from_plain, recipe_to_plain

DATA = {"y": [1, 0, 2, 3, 1, 4], "x": [1.0, 2, 3, 4, 6, 8], "z": [3, 1, 4, 1, 5, 9]}
DATA |= {"a": list("pqrpqr"), "b": [1, 1, 1, 2, 2, 2]}


def recipe(terms, **options):
    return build_design(f"y ~ {terms}", DATA, outcome=CountSupport(), **options).recipe


@pytest.mark.parametrize(
    "terms",
    [
        "x + x**2",
        "x + x^2",
        "x + x*x",
        "x + x:x",
        "x**3",
        "(1 + x)**2",
        "a * (x + x^2)",
        "x:z:x",
        "x * (x + z)",
        "(x + x**2 | a)",
    ],
)
def test_a_number_times_itself_is_not_fitted_as_a_line(terms):
    with pytest.raises(FormulaError, match=r"I\(x \*\* 2\)"):
        recipe(terms)


@pytest.mark.parametrize("name", ["dispersion", "zero_inflation"])
def test_nor_in_the_other_formulas(name):
    with pytest.raises(FormulaError, match=r"I\(log\(x\) \*\* 2\)"):
        recipe("x", further=(Further(name, "~ log(x)^2", ""),))


@pytest.mark.parametrize(
    ("terms", "same"),
    [
        ("(x + z)**2", "x * z"),
        ("(x + z)**3", "x * z"),
        ("x**1", "x"),
        ("(a + x) * (a + z)", "a + x + z + a:z + x:a + x:z"),
    ],
)
def test_interactions_keep_their_meaning(terms, same):
    found, expected = (recipe(each).columns["mean"].names for each in (terms, same))
    assert len(found) == len(expected)
    assert {frozenset(n.split(":")) for n in found} == {frozenset(n.split(":")) for n in expected}


@pytest.mark.parametrize(
    "terms",
    [
        "(1 | a:b) + (1 | b:a)",
        "(1 | a/b) + (1 | b/a)",
        "(1 | b) + (1 | C(b))",
        "(0 + x:z | a) + (z:x || a)",
    ],
)
def test_one_term_is_not_fitted_twice(terms):
    with pytest.raises(FormulaError, match="in two group terms"):
        recipe(terms)


def test_a_recipe_that_was_saved_with_such_a_formula_opens(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(learning, "check_intent", lambda recipe: None)
        plain = recipe_to_plain(recipe("x + x**2 + (1 | a:b) + (1 | b:a)"))
    opened = recipe_from_plain(plain, CountSupport())
    assert opened.columns["mean"].names == ("Intercept", "x")
    assert [term.factor for term in opened.groups] == ["a:b", "b:a"]
