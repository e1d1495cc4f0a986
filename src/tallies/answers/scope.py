"""Whom an average describes: the observed groups, a typical one, or their whole population."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from tallies.answers.presentation import in_a_row
from tallies.design import Recipe, Rows
from tallies.errors import InputError, unknown
from tallies.formula.algebra import Term
from tallies.formula.dates import settable_names

GROUPS = {
    "own": "the observed {} groups",
    "typical": "a typical {} group",
    "population": "the population of {} groups",
}


@dataclass(frozen=True)
class Scope:
    """One of `GROUPS` for each grouping factor."""

    choices: Mapping[str, str] = field(default_factory=dict)

    @property
    def has_own(self) -> bool:
        """Whether the effects of particular groups matter."""
        return "own" in self.choices.values()

    @property
    def whom(self) -> str:
        """As in "the observed site groups"; nothing for a model without groups."""
        factors: dict[str, list[str]] = {}
        for factor, choice in self.choices.items():
            factors.setdefault(choice, []).append(factor)
        phrases = [GROUPS[choice].format(in_a_row(names)) for choice, names in factors.items()]
        return in_a_row(phrases) if phrases else ""

    def applied(self, recipe: Recipe, rows: Rows) -> Rows:
        """The rows in a group that the fit never saw, or in none, for each factor that asks so."""
        groups = []
        for term, group in zip(recipe.groups, rows.groups, strict=True):
            choice = self.choices[term.factor]
            if choice == "own":
                groups.append(group)
            elif choice == "typical":
                groups.append(replace(group, index=0 * group.index, matrix=0 * group.matrix))
            else:
                groups.append(replace(group, index=np.full_like(group.index, len(term.labels))))
        return replace(rows, groups=tuple(groups))


def checked_groups(groups: str) -> str:
    if groups not in list(GROUPS):
        raise unknown("choice of groups", groups, GROUPS)
    return groups


def scope_of(
    recipe: Recipe, groups: str | None, variables: Collection[str] = (), by: Collection[str] = ()
) -> Scope:
    """The scope of averages along some variables.

    Where a slope varies, the observed groups' average slope is known far better than the one
    that other groups will show, and it is the latter that a reader takes away. So by default those
    factors stand for their population, unless `by` asks for each of their groups.
    """
    terms = recipe.model.groups
    if groups is not None:
        of_groups = [name for name in variables if _is_group(recipe, name)]
        if checked_groups(groups) != "own" and of_groups:
            raise InputError(
                f"groups={groups!r} sets aside the groups of {of_groups[0]!r}, so they cannot be "
                'compared. Give groups="own".'
            )
        return Scope({term.factor: groups for term in terms})
    choices = dict.fromkeys((term.factor for term in terms), "own")
    for variable in (name for name in variables if not _is_group(recipe, name)):
        varying = []  # the columns of each factor over which the slope varies
        for term in terms:
            columns = _columns(term.by)
            as_cells = variable in columns and len(columns) > 1  # as in (1 | g) + (1 | g:x)
            slopes = (factor.expression for each in term.terms for factor in each)
            if as_cells or any(variable in settable_names(each) for each in slopes):
                varying.append(columns - {variable})
        for term in terms:
            columns = _columns(term.by) - {variable}
            if columns in varying and not columns.issubset(by):
                choices[term.factor] = "population"
    return Scope(choices)


def _is_group(recipe: Recipe, name: str) -> bool:
    return recipe.settable[name].kind == "group"


def _columns(term: Term) -> set[str]:
    return {name for factor in term for name in factor.expression.names}
