"""The probability of what is left out, with the effects of its groups integrated out.

Given all else, the groups of one factor are independent. With L a group's likelihood, integrated
over its effects, the rows left out have the probability L(all its rows) / L(the rest of them).
No draw of those effects enters it, so it hardly matters how much the rows say about them.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tallies.answers.expansion import along_axes
from tallies.answers.loo.folds import Folds
from tallies.answers.loo.likelihood import constant
from tallies.arrays import Floats, Integers, spans
from tallies.design import Rows
from tallies.regression.integrated.bundles import Bundle, Patterns
from tallies.regression.integrated.posterior import joint_root
from tallies.regression.integrated.quadrature import (
    BATCH_CELLS,
    LONG_COUNTS,
    anchored,
    hermite_rule,
    on_nodes,
)
from tallies.regression.parameters import Parameters
from tallies.regression.record import Fitted

COUNTS = {1: (5, 8, 12, 18, 28, 45, 75, 120, 170, *LONG_COUNTS), 2: (3, 5, 7, 10, 15, 22, 32)}
ERROR = 0.01  # of a rule, as the root of the sum of squares over all rows


@dataclass(frozen=True, eq=False)
class Integral:
    """Over the effects of the group terms `terms`, which are all those of one factor."""

    fit: Fitted
    terms: list[int]

    @property
    def index(self) -> Integers:
        """Each row's group."""
        return self.fit.design.rows.groups[self.terms[0]].index

    @cached_property
    def others(self) -> list[int]:
        return [at for at in range(len(self.fit.design.rows.groups)) if at not in self.terms]

    @cached_property
    def _groups(self) -> tuple[Folds, Integers]:
        """Each group's rows, and each row's place in its group."""
        order = np.argsort(self.index, kind="stable")
        groups = Folds(order, self.fit.design.rows.weights[order], np.bincount(self.index))
        return groups, np.argsort(order) - groups.starts[self.index]

    def sizes(self, folds: Folds) -> tuple[Floats, Floats]:
        """For each fold, the distinct rows of its groups, and the mean number that stay in each."""
        groups, _ = self._groups
        fold, group, _ = folds.meeting(self.index, len(groups))
        rows = np.bincount(fold, groups.sizes[group])
        gone = np.bincount(folds.owners, folds.weights >= self.fit.design.rows.weights[folds.rows])
        return rows.astype(float), (rows - gone) / np.bincount(fold)

    def given(self, parameters: Parameters) -> Parameters:
        """All the other parameters, with the root of these effects' covariance as `factors`."""
        root = joint_root([parameters.factors[at] for at in self.terms])
        effects = tuple(parameters.effects[at] for at in self.others)
        return replace(parameters, effects=effects, factors=(root,))

    def log_density(self, given: Parameters, folds: Folds) -> Floats:
        """(draw, fold)."""
        rows, (groups, places) = self.fit.design.rows, self._groups
        fold, group, pair = folds.meeting(self.index, len(groups))
        wholes, whole = np.unique(group, return_inverse=True)
        copies = groups[np.append(group, wholes)]
        copies.weights[copies.starts[pair] + places[folds.rows]] -= folds.weights
        stay = copies.weights > 1e-9
        kept = replace(rows[copies.rows[stay]], weights=copies.weights[stay])
        staying = np.add.reduceat(stay, copies.starts, dtype=np.intp)
        with np.errstate(all="ignore"):
            values = self._integrals(given, kept, staying)
            ratios = values[:, len(group) + whole] - values[:, : len(group)]
        by_fold = np.add.reduceat(ratios, np.flatnonzero(np.diff(fold, prepend=-1)), axis=1)
        return by_fold + folds.totals(constant(self.fit, rows[folds.rows]))

    def _integrals(self, given: Parameters, rows: Rows, sizes: Integers) -> Floats:
        """log L of each run of rows, (draw, run). Identical runs are integrated once."""
        runs = np.flatnonzero(sizes)
        index = np.arange(len(runs)).repeat(sizes[runs])
        own = (replace(rows.groups[at], index=index) for at in self.terms)
        rows = replace(rows, groups=(*(rows.groups[at] for at in self.others), *own))
        patterns = Patterns.of(rows, len(self.others))
        bundles = patterns.bundles(self.fit.family, self.fit.design.recipe)
        values = np.zeros((len(given), len(sizes)))
        by_pattern = np.hstack([self._on_nodes(given, bundle) for bundle in bundles])
        values[:, runs] = by_pattern[:, patterns.of_group]
        return values

    def _on_nodes(self, given: Parameters, bundle: Bundle) -> Floats:
        """On the first rule that agrees with the one before it, at a draw with a large sd."""
        (root,) = given.factors
        width = root.shape[1]
        by_sd = np.argsort(np.square(root).sum(axis=(1, 2)))
        middle, wide = (given[by_sd[[int(share * len(root))]]] for share in (0.5, 0.9))
        anchor = anchored(bundle, middle, middle.factors[0], None)
        before: Floats | float = np.inf
        for count in COUNTS[width]:
            rule = hermite_rule(count, width)
            value = on_nodes(bundle, anchor, rule, wide, wide.factors[0], afresh=True).value
            if np.square(value - before).mean() * len(self.fit.design.rows) < ERROR**2:
                break
            before = value
        batch = BATCH_CELLS // (bundle.weights.size * len(rule.log_weights))
        parts = (given[span] for span in spans(len(root), batch))
        found = (on_nodes(bundle, anchor, rule, p, p.factors[0], afresh=True) for p in parts)
        return np.vstack([each.value for each in found])


def integrals_of(fit: Fitted) -> list[Integral]:
    """One for each factor whose groups have one or two effects, those with more groups first."""
    terms, by_factor = fit.design.recipe.groups, dict[str, list[int]]()
    for at in sorted(range(len(terms)), key=lambda at: -len(terms[at].labels)):
        by_factor.setdefault(terms[at].factor, []).append(at)
    return [
        Integral(fit, own)
        for own in by_factor.values()
        if sum(len(terms[at].columns.names) for at in own) in COUNTS
    ]


def few_points(given: Parameters) -> Parameters:
    """Two for each parameter, with the draws' mean and covariance. There must be no effects."""
    (root,) = given.factors
    lower = np.tri(root.shape[1], dtype=bool)
    points = along_axes(replace(given, coefficients={**given.coefficients, "": root[:, lower]}))
    coefficients, roots = dict(points.coefficients), np.zeros((len(points), *lower.shape))
    roots[:, lower] = coefficients.pop("")
    return replace(points, coefficients=coefficients, factors=(roots,))
