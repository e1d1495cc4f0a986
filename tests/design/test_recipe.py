import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from tallies.design import build_design
from tallies.errors import InputError
from tallies.families.supports import CountSupport, TrialSupport

DATA = pd.DataFrame(
    {
        "y": [1, 0, 2, 3, 1, 4],
        "x": [1.0, 2, 3, 4, 6, 8],
        "t": [1, 2, 1, 2, 1, 2],
        "a": list("pqrpqr"),
        "school": list("BBBAAA"),
        "class": [1.0, 1, 2, 1, 2, 2],
    }
)
FULL = "y ~ bs(x, df=4) + scale(x):a + a + offset(log(t)) + (x | school/class)"


def recipe(formula, outcome=None):
    return build_design(formula, DATA, outcome=outcome or CountSupport()).recipe


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        ("(1 | school)", [("school", "Intercept")]),
        ("(x | school)", [("school", "Intercept", "x")]),
        ("(0 + x | school)", [("school", "x")]),
        ("(x - 1 | school) + (1 | school)", [("school", "x"), ("school", "Intercept")]),
        ("(x || school)", [("school", "Intercept"), ("school", "x")]),
        ("(a | school)", [("school", "Intercept", "a[T.q]", "a[T.r]")]),
        ("(0 + a || t)", [("t", "a[p]"), ("t", "a[q]"), ("t", "a[r]")]),
        ("(1 | a/t/x)", [("a", "Intercept"), ("a:t", "Intercept"), ("a:t:x", "Intercept")]),
    ],
)
def test_group_terms(terms, expected):
    design = build_design(f"y ~ {terms}", DATA, outcome=CountSupport())
    assert [(term.factor, *term.columns.names) for term in design.recipe.groups] == expected
    assert [len(rows.matrix) + 1 for rows in design.rows.groups] == list(map(len, expected))


def test_class_one_in_two_schools_is_two_classes():
    design = build_design("y ~ (1 | school/class)", DATA, outcome=CountSupport())
    labels = np.array(design.recipe.groups[1].labels)
    assert labels.tolist() == ["A:1", "A:2", "B:1", "B:2"]
    found = labels[design.rows.groups[1].index[design.position]]
    assert found.tolist() == ["B:1", "B:1", "B:2", "A:1", "A:2", "A:2"]


def test_new_groups_are_numbered_after_the_known():
    data = {"school": ["n2", "A", "n2", "n1", "B "], "class": ["1", "3", "1", "1", "2"]}
    new = recipe("y ~ (1 | school/class)").apply(data)
    assert [group.index.tolist() for group in new.rows.groups] == [[2, 0, 2, 3, 1], [4, 5, 4, 6, 3]]


def test_new_rows_keep_their_index_and_may_be_incomplete():
    data = pd.DataFrame({"x": [1, None, 3], "t": [0, 1, 10]}, index=list("uvw"))
    new = recipe("y | weights(class) ~ x + offset(log(t))").apply(data)
    assert new.kept.tolist() == [0, 2]
    assert new.index.tolist() == ["u", "v", "w"]
    assert new.rows.offset.tolist() == [-np.inf, np.log(10)]


def test_trials_are_read_only_when_needed():
    binomial = recipe("y | trials(x) ~ a", TrialSupport())
    assert binomial.apply({"a": ["p"]}).rows.trials.tolist() == [1]
    assert binomial.apply({"a": ["p"], "x": [50]}, need_trials=True).rows.trials.tolist() == [50]


@pytest.mark.parametrize(
    ("data", "message"),
    [({"a": ["p", "s"], "t": 1}, "'s' in row 1.*'p', 'q', 'r'"), ({"a": ["p"]}, "column 't'")],
)
def test_new_data_that_cannot_be_used(data, message):
    with pytest.raises(InputError, match=message):
        recipe("y ~ a + offset(log(t))").apply(data)


def test_lenient_skips_what_cannot_be_used():
    data = {"a": ["s", "p", "q", "q"], "x": [1, 0, 2, None]}
    assert recipe("y ~ a + log(x)").apply(data, lenient=True).kept.tolist() == [2]


def test_no_rows():
    assert recipe(FULL).apply(DATA[:0]).rows.matrix().shape == (10, 0)


def test_variables():
    variables = recipe("y ~ log(x) + C(class) + a + offset(t) + (1 | school) + (1 | a)").variables
    assert {name: each.kind for name, each in variables.items()} == {
        **dict.fromkeys(["x", "t"], "numeric"),
        **dict.fromkeys(["class", "a"], "categorical"),
        "school": "group",
    }
    x = variables["x"]
    assert (x.low, x.high, x.mean, x.sd) == pytest.approx((1, 8, 4, DATA.x.std()))
    assert (x.two_valued, variables["t"].two_valued) == (False, True)


def test_a_column_can_be_set_to_a_level():
    design = build_design("y ~ C(class) + x", DATA, outcome=CountSupport())
    changed = design.recipe.apply(design.table.take(np.array([4, 0])).replace("class", "2"))
    expected = design.recipe.apply(DATA.iloc[[4, 0]].assign(**{"class": 2}))
    assert_array_equal(changed.rows.matrix(), expected.rows.matrix())
    assert changed.index.tolist() == [4, 0]


def test_labels_that_hold_colons_stay_distinct():
    data = {"y": 1, "a": ["p:q", "p", '"p', "r"], "b": ["r", "q:r", 'q":r', "10:30"]}
    labels = build_design("y ~ (1 | a:b)", data, outcome=CountSupport()).recipe.groups[0].labels
    assert set(labels) == {'"p:q":r', 'p:"q:r"', '"""p":"q"":r"', 'r:"10:30"'}
    data = {"y": 1, "a": ["p", "q"], "b": "10:30"}
    labels = build_design("y ~ (1 | a:b)", data, outcome=CountSupport()).recipe.groups[0].labels
    assert labels == ("p:10:30", "q:10:30")


@pytest.mark.parametrize("label", ["Ab", "aB.", "\ufeffaB", "a\u200bB"])
def test_a_label_is_never_taken_for_one_that_it_resembles(label):
    def apply(terms):
        data = {"y": 1, "g": ["aB", "cd", "aB"], "h": [1, 1, 2]}
        trained = build_design(f"y ~ {terms}", data, outcome=CountSupport()).recipe
        return trained.apply({"g": ["cd", label], "h": 1}).rows

    for terms in ["(1 | g)", "(1 | h:g)"]:
        with pytest.raises(InputError, match=r"nearly the group 'aB', in row 1.*C\(g\)"):
            apply(terms)
    assert apply("(1 | C(g))").groups[0].index.tolist() == [1, 2]
    for terms in ["g", "C(g)", "C(g, levels=['cd', 'aB'])"]:
        with pytest.raises(InputError, match="row 1, but its levels are"):
            apply(terms)
