"""The effects of groups that were integrated out, given each draw of everything else.

An effect is u = m + L x. Its conditional mean m and the root L of its covariance come from the
quadrature, draw by draw. The shape of x, which the draws hardly change, comes from a fine grid.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri, softmax

from tallies.arrays import Floats, Integers, Singles, spans
from tallies.design import Design
from tallies.families import Family
from tallies.parallel.threads import one_blas_thread, quiet_map
from tallies.regression.integrated.bundles import Bundle, Patterns
from tallies.regression.integrated.posterior import joint_root
from tallies.regression.integrated.quadrature import (
    BATCH_CELLS,
    anchored,
    batches,
    hermite_rule,
    inverse_root,
    on_nodes,
)
from tallies.regression.parameters import Parameters, flatten, linear_predictors

GRIDS = {1: (7, 0.25), 2: (5, 0.5)}  # the reach and the step, in sds, for one effect and for two
STRATUM, MOST_STRATA = 0.04, 12  # draws share a shape over this range of the log sd
FEWEST_NODES, MOST_SQUARED = 5, 16
SAVING = 5  # times as many draws as a regression takes, below which it saves little
HELD = np.append(np.arange(0.5, 6) / 6, [0.001, 0.999])  # quantiles of the sds, in a check
FAR = 7  # times the tolerance at the last two, which so few draws resemble
CHUNK_CELLS = 500_000


class EffectMoments(NamedTuple):
    """Some patterns' m and log L (see `_exact`), as `features @ coefficients`, or for each draw."""

    features: Floats | None
    coefficients: Floats

    def of(self, patterns: Integers | slice, draws: Integers | slice = slice(None)) -> Floats:
        """(entry, draw, pattern)."""
        chosen = self.coefficients[..., patterns]
        return chosen[:, draws] if self.features is None else self.features[draws] @ chosen


@dataclass(frozen=True, eq=False)
class ConditionalEffects(Sequence[Floats]):
    """`Parameters.effects`, which are drawn when they are first asked for.

    Each group's draws are stratified, so its quantiles are far better than their number suggests.

    Attributes:
        top: All the other parameters.
        nodes: The number of nodes that integrates an effect out accurately.
        tolerance: The error allowed in a conditional mean or sd, in those sds.
    """

    family: Family
    design: Design
    top: Parameters
    nodes: int
    tolerance: float
    seed: int = 0

    def __len__(self) -> int:
        return len(self.top.factors)

    def __getitem__(self, term: Any) -> Any:
        return self._drawn[term]

    def marginals(self, shares: Sequence[float]) -> Floats:
        """The quantiles, mean and sd of each group's only effect, (statistic, group).

        The draws spread an effect's mean, and so dilute its skewness as a normal would.
        """
        reach, step = GRIDS[1]
        scores, edges = ndtri(shares)[:, None], np.arange(-reach, reach + step, step) + step / 2

        def describe(bundle: Bundle) -> Floats:
            moments = self._moments(bundle)
            mean, log_sd = moments.of(slice(None))
            within, between = np.exp(2 * log_sd).mean(axis=0), mean.var(axis=0)
            cells = self._shape(bundle, self._by_sd)
            # Between the grid's edges, the normal scores are all but a straight line.
            known = ndtri(cells.cumsum(axis=1).clip(1e-15, 1 - 1e-15))
            after = (known < scores[..., None]).sum(axis=2).clip(1, len(edges) - 1)
            low, high = (np.take_along_axis(known, at.T, axis=1).T for at in (after - 1, after))
            shape = edges[after - 1] + step * (scores - low) / (high - low)
            shape = scores + (shape - scores) * (within / (within + between)) ** 1.5
            centre, sd = mean.mean(axis=0), np.sqrt(within + between)
            return np.vstack([centre + sd * shape, centre, sd])

        return np.hstack(self._each(describe))[:, self._of_group]

    @cached_property
    def _patterns(self) -> Patterns:
        return Patterns.of(self.design.rows)

    @property
    def _of_group(self) -> Integers:
        return self._patterns.of_group

    @cached_property
    def _root(self) -> Floats:
        return self._root_of(self.top)

    def _root_of(self, top: Parameters) -> Floats:
        """F of the effects that are drawn."""
        return joint_root(top.factors)

    def _amid(self, draws: Integers) -> Parameters:
        """A typical point of some draws that are in the order of their sds."""
        return self.top[draws[[len(draws) // 2]]]

    @cached_property
    def _by_sd(self) -> Integers:
        return np.argsort(self._root.diagonal(0, 1, 2).prod(axis=1))

    def _each(self, function: Any, *others: Any) -> list[Any]:
        with one_blas_thread():
            return list(quiet_map(function, self._bundles, *others))

    @cached_property
    def _bundles(self) -> list[Any]:
        return self._patterns.bundles(self.family, self.design.recipe)

    @cached_property
    def _drawn(self) -> tuple[Floats, ...]:
        of_group, width = self._of_group, self._root.shape[1]
        by_group = np.empty((len(of_group), width, len(self.top)), np.float32)
        by_pattern = np.argsort(of_group, kind="stable")
        ends = np.cumsum([bundle.counts.sum() for bundle in self._bundles], dtype=int)
        streams = np.random.default_rng(self.seed).spawn(len(ends))

        def fill(bundle: Bundle, groups: Integers, rng: np.random.Generator) -> None:
            patterns = of_group[groups] - of_group[groups[0]]
            for span, draws, effects in self._draw(bundle, patterns, rng):
                by_group[groups[span, None], :, draws] = effects.T

        self._each(fill, np.split(by_pattern, ends[:-1]), streams)
        effects = np.ascontiguousarray(by_group.T)
        effects.flags.writeable = False
        return tuple(np.split(effects, min(len(self), width), axis=1))

    def _draw(
        self, bundle: Bundle, patterns: Integers, rng: np.random.Generator
    ) -> Iterator[tuple[slice, Integers, Floats]]:
        """Effects (column, draw, group), for some of the groups and some of the draws at a time."""
        moments, (grid, step) = self._moments(bundle), _grid(self._root.shape[1])
        spread = np.log(self._root.diagonal(0, 1, 2)).std(axis=0).max()
        for draws in np.array_split(self._by_sd, min(math.ceil(spread / STRATUM), MOST_STRATA)):
            below = self._shape(bundle, draws).cumsum(axis=1)
            below[:, -1] = 1
            for span in spans(len(patterns), CHUNK_CELLS // max(len(draws), grid.shape[1])):
                own = patterns[span]
                ends = (below[own].clip(max=1) * len(draws) + rng.random((len(own), 1))).astype(int)
                cells: Integers = np.tile(np.arange(grid.shape[1], dtype=np.int16), len(own))
                cells = cells.repeat(np.diff(ends, prepend=0).ravel()).reshape(len(own), -1)
                x = grid.astype(np.float32)[:, rng.permuted(cells, axis=1).T]
                x += step * (rng.random(x.shape, np.float32) - 0.5)
                x /= math.sqrt(1 + step**2 / 12)
                yield span, draws, _placed(moments.of(own, draws), x)

    def _features(self) -> Iterator[tuple[Floats, int]]:
        """What conditional moments are nearly linear in, and how many draws to take for each."""
        root = joint_root(self.top.factors)
        own = np.hstack([np.log(root.diagonal(0, 1, 2)), root[:, 1:, 0]])
        values = np.hstack([own, flatten(self.top)])
        values = values[:, values.std(axis=0) > 0]
        white = (values - values.mean(axis=0)) / values.std(axis=0)
        sds = white[:, : own.shape[1]]
        squares = [white[:, [k]] * white[:, k:] for k in range(min(white.shape[1], MOST_SQUARED))]
        first = np.hstack([np.ones((len(white), 1)), white, *squares[: sds.shape[1]], sds**3])
        cubes = [
            sds[:, [k]] * each[:, 1:] for k in range(sds.shape[1]) for each in squares[: k + 1]
        ]
        yield first, 1
        richer = np.hstack([first, *squares[sds.shape[1] :], *cubes, sds**4])
        yield from ((richer, 1), (richer, 5))

    @cached_property
    def _regressions(self) -> list[tuple[Floats, Integers]]:
        """Each set of features that is worth trying, and the draws on which to fit it.

        Those are spread over the sds, and include the most extreme, so that none lies beyond them.
        """
        found, order = [], self._by_sd
        for features, surplus in self._features():
            if SAVING * (count := surplus * features.shape[1]) > len(order):
                break
            root = np.linalg.qr(features).Q
            extreme = np.argsort(np.vecdot(root, root))[-features.shape[1] // 2 :]
            even = order[np.linspace(0, len(order) - 1, count + 4).astype(int)]
            found.append((features, np.union1d(even, extreme)))
        return found

    def _moments(self, bundle: Bundle) -> EffectMoments:
        """A regression on a few draws will do, if it proves right on others."""
        order = self._by_sd
        for features, used in self._regressions:
            others = order[~np.isin(order, used)]
            held = others[(HELD * len(others)).astype(int)]
            exact = self._exact(bundle, self.top[np.append(used, held)])
            coefficients = np.linalg.pinv(features[used]) @ exact[:, : len(used)]
            both = np.array([features[held] @ coefficients, exact[:, len(used) :]])
            error = max(self._error(*both[:, :, :-2]), self._error(*both[:, :, -2:]) / FAR)
            if error < self.tolerance:
                return EffectMoments(features.astype(np.float32), coefficients.astype(np.float32))
        few = self.top[order[[0, len(order) // 2, -1]]]
        rough = (
            self._error(self._exact(bundle, few, True), self._exact(bundle, few))
            < self.tolerance / 10
        )
        if not np.isfinite(exact := self._exact(bundle, self.top, rough)).all() and rough:
            exact = self._exact(bundle, self.top)
        return EffectMoments(None, exact.astype(np.float32, copy=False))

    def _error(self, moments: Floats, exact: Floats) -> float:
        """The worst pattern's, as a root mean square over the draws, in sds."""
        errors, width = moments - exact, self._root.shape[1]
        errors[:width] /= np.exp(exact[width : 2 * width])
        return float(np.sqrt(np.square(errors).mean(axis=1).max()))

    def _on_nodes(
        self, bundle: Any, top: Parameters, rough: bool
    ) -> Iterator[tuple[Floats, Floats]]:
        """The effects (column, draw, node, pattern) and their shares, for some draws at a time."""
        middle = self._amid(self._by_sd)
        anchor = anchored(bundle, middle, self._root_of(middle), None)
        rule = hermite_rule(max(self.nodes, FEWEST_NODES), self._root.shape[1])
        for span in batches(bundle, rule, len(top)):
            root = self._root_of(some := top[span])
            nodes = on_nodes(bundle, anchor, rule, some, root, rough=rough)
            yield (
                np.einsum("dij,jdqg->idqg", root.astype(nodes.shares.dtype), nodes.innovations),
                nodes.shares,
            )

    def _log_likelihood(self, bundle: Any, point: Parameters, effects: Floats) -> Floats:
        """At effects (column, node, pattern), as (node, pattern)."""
        linear, logs = linear_predictors(point, bundle.rows), []
        for span in spans(effects.shape[1], BATCH_CELLS // bundle.weights.size):
            terms = bundle.kernel(bundle.with_effects(linear, list(effects[:, None, span])))
            logs.append(bundle.by_group(terms.value()))
        return np.vstack(logs)

    def _exact(self, bundle: Bundle, top: Parameters, rough: bool = False) -> Floats:
        """The means, the logs of L's diagonal, and any L₂₁ / L₂₂; (entry, draw, pattern)."""
        parts = []
        for effects, shares in self._on_nodes(bundle, top, rough):
            means = (effects * shares).sum(axis=2)
            effects -= means[:, :, None]
            covariance = np.einsum("idqg,jdqg->ijdg", effects * shares, effects)
            first = np.sqrt(covariance[0, 0])
            if len(means) == 1:
                parts.append([*means, np.log(first)])
            else:
                shared = covariance[0, 1] / first
                second = np.sqrt(np.maximum(covariance[1, 1] - shared**2, 1e-14 * shared**2))
                parts.append([*means, np.log(first), np.log(second), shared / second])
        return np.concatenate(parts, axis=1)

    def _shape(self, bundle: Bundle, draws: Integers) -> Floats:
        """The probability of each cell of the grid of x amid some draws, (pattern, cell)."""
        point, grid = self._amid(draws), _grid(self._root.shape[1])[0]
        effects = _placed(self._exact(bundle, point), grid[..., None])
        innovations = np.tensordot(inverse_root(self._root_of(point))[0], effects, 1)
        log = self._log_likelihood(bundle, point, effects) - np.square(innovations).sum(axis=0) / 2
        return softmax(np.nan_to_num(log, nan=-np.inf), axis=0).T


def _grid(width: int) -> tuple[Floats, float]:
    reach, step = GRIDS[width]
    return np.array(list(product(np.arange(-reach, reach + step, step), repeat=width))).T, step


def _placed(moments: Floats, x: Floats | Singles) -> Floats:
    """m + L x."""
    width = len(x)
    if width == 2:
        x = np.array(np.broadcast_arrays(x[0], x[1] + moments[4] * x[0]))
    return moments[:width] + np.exp(moments[width : 2 * width]) * x
