"""All the effects of each group at once, neither centred nor non-centred.

This is `GroupColumn` with matrices. A group's effects are u = L n, and its likelihood is about
exp(pull·u - uᵀ I u / 2). So n is close to a normal with the precision P = 1 + Lᵀ I L and the mean
P⁻¹ Lᵀ pull. Each group's P is eliminated from its last effect to its first, anew for every L.
Then effect j, given the earlier ones, is

    n_j = variance_j b_j + √variance_j z_j - Σ regression_ji n_i,

where b is what the elimination leaves of Lᵀ pull. Arrays are (column, ..., draw, group).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.sparse import block_array, csr_array, diags_array, vstack

from tallies.arrays import Floats
from tallies.regression.latent.column import Coupling, GroupColumn, pulled, push_back


class JointTape(NamedTuple):
    """What `JointColumns.pullback` needs from `JointColumns.forward`."""

    factor: Floats
    z: Floats
    pull: Floats
    left: Floats
    variance: Floats
    root: Floats
    regressions: list[Floats]
    innovations: Floats


@dataclass(frozen=True)
class JointColumns:
    """A `Stage` for the columns of one factor's terms, which lie side by side at `span`.

    Attributes:
        terms: Each term, and which of the columns are its own.
        information: I, (column, column, group).
        score, couplings: As in `GroupColumn`, for column after column.
        columns: Those that it stands for, and whose slack it keeps.
    """

    span: slice
    terms: Mapping[int, slice]
    information: Floats
    score: Floats
    couplings: Sequence[Coupling]
    columns: Sequence[GroupColumn]

    @classmethod
    def of(cls, columns: Sequence[GroupColumn], terms: Mapping[int, slice]) -> JointColumns:
        """The normal that these columns give at the estimate, where L = 1.

        If D holds their precisions and B their links, that has the precision T (D + B) and the
        pulls T pull, with T = (D + B)ᵀ D⁻¹. The last couplings of each column are its links.
        """
        width, outside = len(columns), len(columns[0].couplings)
        lower = np.zeros((len(columns[0].information), width, width))
        for j, column in enumerate(columns):
            lower[:, j, j] = column.information + 1
            for i, link in enumerate(column.couplings[outside:]):
                lower[:, j, i] = link.matrix.diagonal()
        turn = lower.mT / lower.diagonal(0, 1, 2)[:, None]
        values, vectors = np.linalg.eigh(np.nan_to_num(turn @ lower))
        information = (vectors * (values - 1).clip(0)[:, None]) @ vectors.mT
        joining = csr_array(
            block_array([list(map(diags_array, row)) for row in turn.T.swapaxes(0, 1)])
        )
        couplings = [
            Coupling(
                alike[0].source, joining @ (vstack if at else np.vstack)([x.matrix for x in alike])
            )
            for at, alike in enumerate(zip(*(each.couplings for each in columns), strict=False))
        ]
        score = joining @ np.concatenate([each.score for each in columns])
        span = slice(columns[0].span.start, columns[-1].span.stop)
        return cls(span, terms, np.ascontiguousarray(information.T), score, couplings, columns)

    def forward(self, values: Floats, z: Floats, factors: Sequence[Floats]) -> JointTape:
        draws, width = len(z), len(self.columns)
        factor = np.zeros((draws, width, width))
        for term, own in self.terms.items():
            factor[:, own, own] = factors[term]
        z = self._stretched(z.reshape(draws, width, -1).swapaxes(0, 1))
        pull = np.ascontiguousarray(pulled(self.score, self.couplings, values))
        pull = pull.reshape(draws, width, -1)
        left = np.matmul(factor.mT, pull, out=np.empty(z.shape).swapaxes(0, 1)).swapaxes(0, 1)
        variance, regressions = np.empty(z.shape), []
        rows = self._information_of_innovations(factor)
        for j in reversed(range(width)):
            variance[j] = 1 / (1 + rows[j][j])
            regressions.append(regression := rows[j][:j] * variance[j])
            for i in range(j):
                rows[i] -= rows[j][i] * regression[: i + 1]
            left[:j] -= regression * left[j]
        regressions.reverse()
        root = np.sqrt(variance)
        innovations = variance * left + root * z
        for j in range(1, width):
            innovations[j] -= _dot(regressions[j], innovations[:j])
        values[:, self.span] = (factor @ innovations.swapaxes(0, 1)).reshape(draws, -1)
        return JointTape(factor, z, pull, left, variance, root, regressions, innovations)

    def log_density(self, tape: JointTape) -> Floats:
        squares = np.vecdot(tape.innovations, tape.innovations).sum(axis=0)
        value: Floats = np.log(tape.root).sum(axis=(0, 2)) - squares / 2
        return value + sum(each.log_stretch for each in self.columns)

    def pullback(self, tape: JointTape, slopes: Floats, by_factors: list[Floats]) -> Floats:
        factor, z, pull, left, variance, root, regressions, innovations = tape
        width, draws, _ = z.shape
        by_effect = slopes[:, self.span].reshape(pull.shape)
        by_innovation = (factor.mT @ by_effect).swapaxes(0, 1) - innovations
        for j in reversed(range(1, width)):
            by_innovation[:j] -= regressions[j] * by_innovation[j]
        by_z, by_left = root * by_innovation, variance * by_innovation
        by_log_variance = by_left * left + (by_z * z + 1) / 2
        # Less twice the slopes in P, as a symmetric matrix.
        against = np.empty((width, *z.shape))
        for j, regression in enumerate(regressions):
            by_regression = -by_innovation[j] * innovations[:j] - by_left[:j] * left[j]
            by_left[j] -= _dot(regression, by_left[:j])
            passed = np.einsum("ikdg,kdg->idg", against[:j, :j], regression)
            direct = by_regression * variance[j]
            against[j, :j] = against[:j, j] = -direct - passed
            against[j, j] = 2 * variance[j] * by_log_variance[j]
            against[j, j] += _dot(regression, 2 * direct + passed)
        totals = against.reshape(width**2 * draws, -1) @ self.information.reshape(width**2, -1).T
        totals = totals.reshape(width, width, draws, width, width)
        by_factor = by_effect @ innovations.transpose(1, 2, 0) + pull @ by_left.transpose(1, 2, 0)
        by_factor -= np.einsum("ijdab,dbi->daj", totals, factor)
        for term, own in self.terms.items():
            by_factors[term] = np.tril(by_factor[:, own, own])
        push_back((factor @ by_left.swapaxes(0, 1)).reshape(draws, -1), self.couplings, slopes)
        return self._stretched(by_z).swapaxes(0, 1).reshape(draws, -1)

    def _information_of_innovations(self, factor: Floats) -> list[Floats]:
        """The rows of Lᵀ I L, as far as the diagonal."""
        draws, width, _ = factor.shape
        information = self.information.reshape(width**2, -1)
        products = np.einsum("daj,dbi->jidab", factor, factor, order="C")
        return [
            (row[: j + 1].reshape(-1, width**2) @ information).reshape(j + 1, draws, -1)
            for j, row in enumerate(products)
        ]

    def _stretched(self, z: Floats) -> Floats:
        return np.array([each.stretched(own) for each, own in zip(self.columns, z, strict=True)])


def _dot(a: Floats, b: Floats) -> Any:
    return np.einsum("idg,idg->dg", a, b)
