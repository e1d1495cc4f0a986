"""Rules of docs/contributing.md that neither the type checker nor import-linter holds."""

import ast
from collections import defaultdict
from pathlib import Path

from tallies.families import FAMILIES, WRAPPERS, Family
from tallies.families.supports import Support
from tallies.special.links import LINKS

SOURCE = Path(__file__).parents[1] / "src" / "tallies"
TREES = {
    path.relative_to(SOURCE).as_posix(): ast.parse(path.read_text("utf-8"))
    for path in sorted(SOURCE.rglob("*.py"))
}


def test_no_two_classes_share_a_name():
    homes = defaultdict(list)
    for path, tree in TREES.items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(path)
    assert len(homes) > 100
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}


def descendants(kind):
    return {name for each in kind.__subclasses__() for name in (each.__name__, *descendants(each))}


def questions(tree):
    """The comparisons, lookups and type checks that single out a family, support or link."""
    names = {*FAMILIES, *WRAPPERS, *LINKS} - {"beta", "categorical"}  # which mean other things too
    classes = descendants(Family) | descendants(Support)
    for node in ast.walk(tree):
        match node:
            case ast.Call(ast.Name("isinstance"), [_, kinds]):
                if classes & {getattr(each, "id", None) for each in ast.walk(kinds)}:
                    yield ast.unparse(node)
            case ast.Compare(left, _, others):
                texts = {getattr(x, "value", None) for side in (left, *others) for x in walk(side)}
                if texts & names or is_name(left):
                    yield ast.unparse(node)
            case ast.Subscript(_, key) | ast.Call(ast.Attribute(_, "get"), [key, *_]):
                if is_name(key):
                    yield ast.unparse(node)


def walk(side):
    return getattr(side, "elts", [side])


def is_name(node):
    return ast.unparse(node).endswith(("family.name", "support.name", "link.name"))


def test_only_the_families_know_which_family_a_model_has():
    for code in ['x == "poisson"', "isinstance(x, TrialSupport)", "TEXTS.get(fit.link.name)"]:
        assert list(questions(ast.parse(code)))
    outside = {path: tree for path, tree in TREES.items() if not path.startswith("families/")}
    assert [(path, each) for path, tree in outside.items() for each in questions(tree)] == []


def test_each_package_has_its_folder_of_tests():
    tests = Path(__file__).parent
    folders = {each.parent.relative_to(tests) for each in tests.rglob("test_*.py")}
    assert folders == {each.parent.relative_to(SOURCE) for each in SOURCE.rglob("__init__.py")}
