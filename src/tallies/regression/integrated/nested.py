"""Groups within groups, each with an intercept: one rule for the outer, and one inside each node.

To the inner groups, an outer node is one more draw, with known effects in the outer groups.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from tallies.arrays import Floats, spans
from tallies.design import Design, Rows
from tallies.families.membership import Membership
from tallies.inference.density import VALUE, Need
from tallies.regression.density.blocks import add_up, joined
from tallies.regression.integrated.bundles import Bundle, Patterns
from tallies.regression.integrated.posterior import Integrated
from tallies.regression.integrated.quadrature import (
    MAX_MOVE,
    MAX_STEPS,
    MISS,
    NARROW,
    SETTLED,
    Anchor,
    anchored,
    batches,
    hermite_rule,
    on_nodes,
    slopes_on,
)
from tallies.regression.layout import Layout
from tallies.regression.parameters import Parameters

POINT_CELLS = 5_000_000  # bounds what is held for each outer node

type Slopes = Callable[[Floats], tuple[Any, ...]]
"""As `slopes_on` gives for a bundle, under weights (draw × node, outer group)."""


class OuterNodes(NamedTuple):
    """Each outer group's log likelihood (draw, group), its nodes n, and their shares."""

    value: Floats
    innovations: Floats
    shares: Floats
    slopes: list[Slopes]


def outer_term(design: Design) -> int | None:
    """Which of two terms has groups that hold the other's whole, if both are just intercepts."""
    terms, rows = design.recipe.groups, design.rows
    if (
        len(terms) != 2
        or terms[0].loadings != terms[1].loadings
        or terms[0].factor == terms[1].factor
    ):
        return None
    outer = int(len(terms[1].labels) < len(terms[0].labels))
    are_intercepts = all((group.matrix == 1).all() for group in rows.groups)
    return outer if are_intercepts and is_nested(rows, outer) else None


def is_nested(rows: Rows, outer: int) -> bool:
    holding, held = (each.index for each in outer_first(rows, outer).groups)
    holder = np.empty(held.max() + 1, np.intp)
    holder[held] = holding
    return bool((holder[held] == holding).all())


def outer_first(rows: Rows, outer: int | None) -> Rows:
    return replace(rows, groups=rows.groups[::-1]) if outer else rows


def inner_patterns(rows: Rows, outer: int | None) -> Patterns:
    """The only or the inner groups. Only those within one outer group can be identical."""
    return Patterns.of(outer_first(rows, outer), known=int(outer is not None))


def some_nests(rows: Rows, outer: int, every: int) -> Rows:
    """Those of every so many outer groups in the order of size, which are numbered anew."""
    index = rows.groups[outer].index
    chosen = np.argsort(np.bincount(index), kind="stable")[every // 2 :: every]
    some = rows[np.flatnonzero(np.isin(index, chosen))]
    groups = [replace(x, index=np.unique(x.index, return_inverse=True)[1]) for x in some.groups]
    return replace(some, groups=tuple(groups))


def integrated(
    layout: Layout, bundles: Sequence[Bundle], count: int, outer: int | None
) -> Integrated:
    if outer is None:
        return Integrated(layout, bundles, count)
    size = 1 + max(int(each.rows.groups[0].index.max()) for each in bundles)
    return Nested(layout, bundles, count, outer=outer, size=size)


@dataclass(frozen=True, eq=False, kw_only=True)
class Nested(Integrated):
    """The bundles hold the inner groups.

    Attributes:
        outer: The outer term's place in F, which is diagonal.
        size: The number of outer groups.
        centres, information: Their anchors, (group,).
    """

    outer: int
    size: int
    centres: Any = 0.0
    information: Any = 0.0

    @property
    def counts(self) -> Floats:
        """As `Bundle.counts`."""
        return np.ones(self.size)

    @property
    def outer_count(self) -> int:
        """Outer groups have more rows, and so need fewer nodes."""
        return min(self.count, round(2 * self.count**0.42))

    @property
    def cost(self) -> float:
        return super().cost * (1 + self.outer_count)

    def anchored_by(self, point: Parameters, root: Floats) -> Self:
        """Newton's method for the outer groups' modes, with the inner ones integrated out."""
        found = replace(self, centres=self.centres + np.zeros(self.size))
        sd, inner = self._sds(root)
        for _ in range(MAX_STEPS):
            at = _with_outer(point, found.centres[None, None])
            found = replace(
                found, anchors=found.map(lambda b, old, at=at: anchored(b, at, inner, old))
            )
            totals, _ = found.given(point, inner, found.centres[None, None])
            _, scores, information = totals[:, 0, 0]
            information = information.clip(0)
            move = (scores - found.centres / sd[0] ** 2) / (information + sd[0] ** -2)
            move = np.nan_to_num(move).clip(-MAX_MOVE, MAX_MOVE)
            found = replace(found, centres=found.centres + move, information=information)
            if not np.abs(move).max() > 5 * SETTLED:
                break
        return found

    def given(
        self, top: Parameters, inner: Floats, effects: Floats, need: Need = VALUE
    ) -> tuple[Floats, list[Slopes]]:
        """Each outer group's log likelihood, slope and information at effects (draw, node, group).

        A shift of an inner group's rows is the same as one of its effect's prior.
        """
        rule, points = hermite_rule(self.count, 1), _with_outer(top, effects)
        roots = inner.repeat(effects.shape[1], axis=0)

        def apply(bundle: Bundle, anchor: Anchor) -> tuple[Floats, list[Slopes]]:
            parts, slopes, holder = [], [], self._holders[id(bundle)]
            for span in batches(bundle, rule, len(roots)):
                nodes = on_nodes(bundle, anchor, rule, points[span], roots[span], rough=need.rough)
                if need.gradient:
                    slopes.append((span, slopes_on(bundle, nodes, roots[span])))
                (n,), sd = nodes.innovations, roots[span, 0]
                mean = (weighted := nodes.shares * n).sum(axis=1)
                variance = np.einsum("dqg,dqg->dg", weighted, n) - mean**2
                parts.append([nodes.value, mean / sd, (1 - variance) / sd**2])

            def total(weights: Floats) -> tuple[Any, ...]:
                return joined([own(holder.pick(weights[span])) for span, own in slopes])

            by_group = np.concatenate(parts, axis=1).reshape(-1, len(bundle.counts))
            return holder.total(by_group), [total]

        totals, slopes = add_up(self.map(apply))
        return totals.reshape(3, *effects.shape), slopes

    def on_outer_nodes(self, top: Parameters, root: Floats, need: Need) -> OuterNodes:
        (sd, inner), rule = self._sds(root), hermite_rule(self.outer_count, 1)
        variance = 1 / (1 + sd**2 * self.information)
        effects = np.tile(self.centres, (len(root), 1))
        narrowness = np.sqrt(self.information) * (self.information > NARROW)
        for _ in range(MAX_STEPS):  # as for any group's nodes
            totals, _ = self.given(top, inner, effects[:, None], need._replace(gradient=False))
            scores = totals[1, :, 0]
            centre = variance * sd * (scores + self.information * effects)
            move = sd * centre - effects
            if not (missed := move**2 * narrowness > 4 * MISS).any():
                break
            effects += missed * move.clip(-MAX_MOVE / 2, MAX_MOVE / 2)
        n = centre[:, None] + np.sqrt(variance)[:, None] * rule.nodes.T
        totals, slopes = self.given(top, inner, sd[:, None] * n, need)
        log = totals[0] + rule.log_weights[:, None] - n * n / 2
        peak = np.fmax.reduce(log, axis=1, keepdims=True)
        shares = np.exp(np.fmax(log - peak, -700))
        total = shares.sum(axis=1)
        value = peak[:, 0] + np.log(total * np.sqrt(variance))
        return OuterNodes(value, n, shares / total[:, None], slopes)

    def of(self, top: Parameters, root: Floats, need: Need) -> tuple[Any, ...]:
        if len(root) > (batch := max(POINT_CELLS // int(self.cost), 1)):
            parts = [self.of(top[span], root[span], need) for span in spans(len(root), batch)]
            return joined(parts)
        value, n, shares, slopes = self.on_outer_nodes(top, root, need)
        if not need.gradient:
            return value.sum(axis=1), None, None
        by_natural, by_inner = add_up(each(shares.reshape(-1, self.size)) for each in slopes)
        by_root, outer = np.zeros(root.shape), self.outer
        by_root[:, 1 - outer, 1 - outer] = by_inner.reshape(len(root), -1).sum(axis=1)
        squares = (shares * n * n).sum(axis=(1, 2))
        by_root[:, outer, outer] = (squares - self.size) / root[:, outer, outer]
        return value.sum(axis=1), by_natural.reshape(*n.shape[:2], -1).sum(axis=1), by_root

    def _sds(self, root: Floats) -> tuple[Floats, Floats]:
        """The outer, (draw, 1), and the inner, (draw, 1, 1)."""
        inner = slice(1 - self.outer, 2 - self.outer)
        return root[:, self.outer, self.outer, None], root[:, inner, inner]

    @cached_property
    def _holders(self) -> dict[int, Membership]:
        return {
            id(each): Membership(
                each.rows.groups[0].index[: len(each.counts)], self.size, each.counts
            )
            for each in self.bundles
        }


def _with_outer(top: Parameters, effects: Floats) -> Parameters:
    """A point for each draw and node."""
    repeated = top[np.arange(len(top)).repeat(effects.shape[1])]
    return replace(repeated, effects=(effects.reshape(-1, 1, effects.shape[2]),))
