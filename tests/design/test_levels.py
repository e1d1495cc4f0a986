import pytest

from tallies.design import build_design
from tallies.errors import InputError
from tallies.families.supports import CountSupport


def design(terms, x):
    return build_design(f"y ~ {terms}", {"x": x, "y": 1}, outcome=CountSupport())


@pytest.mark.parametrize(
    ("terms", "x", "message"),
    [
        ("x", [1.5, 2, "oops", 4], "'oops' in row 2"),
        ("x", ["0", "1"] * 20 + ["?", "n/a"], r"'\?' in row 40"),
        ("log(x)", ["1", "none"], "'none' in row 1"),
        ("x", ["1.5", "2.5"], "numbers as text"),
        ("x", [f"{i},5" for i in range(20)], "numbers as text"),
        ("x", ["North", "north", "south"], "differ only in case"),
        ("(1 | x)", ["North", "north", "south"], "differ only in case"),
        ("x", ["New York", "New  York."], "differ only in case, spacing"),
        ("x", ["é", "e\u0301"], "differ only"),
        ("(1 | x)", ["north", "north"], "two groups or more"),
        ("x", [f"id{i}" for i in range(300)], "looks like an id"),
        ("C(x)", list(range(3000)) * 2, "3,000 levels"),
        ("C(x):C(x + 0.5)", list(range(99)), "9,801 columns"),
        ("C(x, Treatment('c'))", ["a", "b"], "reference level 'c'"),
        ("C(x, levels=['a', 'b'])", ["a", "b", "c"], "'c' in row 2"),
        ("poly(x, 3)", [1, 2, 3, 3], "needs 4 distinct"),
        ("bs(x, knots=[9])", [1, 2, 3], "from 1 to 3"),
    ],
)
def test_columns_that_would_mislead_are_refused(terms, x, message):
    with pytest.raises(InputError, match=message):
        design(terms, x)


@pytest.mark.parametrize(
    ("terms", "x", "levels"),
    [
        ("x", ["1", "2", "3+"], ("1", "2", "3+")),
        ("x", ["None", " a", "a ", ""], ("None", "a")),
        ("x", ["10", "9"], ("9", "10")),
        ("C(x)", [2.0, 0.5, 10.0], ("0.5", "2", "10")),
        ("C(x, Treatment(2))", ["1.0", "2.0"], ("2", "1")),
    ],
)
def test_levels(terms, x, levels):
    assert design(terms, x).recipe.variables["x"].levels == levels


@pytest.mark.parametrize(
    ("terms", "x", "note"),
    [
        ("C(x)", ["AA", "Aa", "aa"], "differ only in case"),
        ("x", ["a", "a"], "in every row"),
        ("I(x == 'c')", ["a", "b"], "No row has 'c'"),
    ],
)
def test_notes(terms, x, note):
    assert note in design(terms, x).notes[0]


def test_a_stray_word_counts_in_a_row_that_is_left_out():
    with pytest.raises(InputError, match="'oops' in row 3"):
        build_design(
            "y ~ x", {"x": ["1", "2", "3", "oops"], "y": [1, 2, 3, None]}, outcome=CountSupport()
        )


@pytest.mark.parametrize("form", ["2024-01-{:02}", "{}/1/2024", "Jan {}, 2024"])
def test_dates_as_text_are_dates(form):
    data = {"y": range(20), "day": [form.format(day) for day in range(1, 21)]}
    with pytest.raises(InputError, match="holds dates"):
        build_design("y ~ day", data, outcome=CountSupport())
    build_design("y ~ C(day)", data, outcome=CountSupport())
