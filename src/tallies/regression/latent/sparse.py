"""Solving with the precision of the large terms' effects, without letting it fill in."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tallies.arrays import Floats

MAX_ITERATIONS = 200
TOLERANCE = 1e-9  # of the squared residual, in the preconditioner's norm


class SparsePrecision:
    """A matrix of diagonal blocks joined by sparse links, plus the identity for the prior.

    Blocks are eliminated from last to first, keeping only entries that were there before. That is
    exact for nested terms, and for crossed ones a good preconditioner.

    Attributes:
        information: Each block's diagonal with later blocks integrated out, without its prior.
        couplings: The links, likewise.
    """

    def __init__(
        self,
        spans: Sequence[slice],
        diagonals: Sequence[Floats],
        links: dict[tuple[int, int], Any],
    ) -> None:
        self._spans, self._links = spans, links
        self._diagonal = np.concatenate(diagonals) + 1
        self.information, self.couplings = list(diagonals), dict(links)
        self.variances = list(diagonals)
        for last in reversed(range(len(spans))):
            self.information[last] = self.information[last].clip(0)
            variance = self.variances[last] = 1 / (self.information[last] + 1)
            for j in range(last):
                link = self.couplings[last, j]
                self.information[j] = self.information[j] - link.power(2).T @ variance
                for i in range(j):
                    fill = link.multiply(variance[:, None]).T @ self.couplings[last, i]
                    self.couplings[j, i] = self.couplings[j, i] - fill.multiply(links[j, i] != 0)

    def times(self, vectors: Floats) -> Floats:
        result = self._diagonal[:, None] * vectors
        for (later, earlier), link in self._links.items():
            result[self._spans[later]] += link @ vectors[self._spans[earlier]]
            result[self._spans[earlier]] += link.T @ vectors[self._spans[later]]
        return result

    def pulls(self, solution: Floats) -> Floats:
        """The right-hand sides from which conditioning block by block gives this solution."""
        result = solution / np.concatenate(self.variances)[:, None]
        for (later, earlier), link in self.couplings.items():
            result[self._spans[later]] += link @ solution[self._spans[earlier]]
        return result

    def slack(self, block: int) -> tuple[Floats, Floats] | None:
        """`Column.slack`, for a block that is crossed with later ones.

        Raising all its effects while lowering theirs changes no row, so only the priors resist
        that. The diagonal does not know it, and would leave the direction far too narrow.
        """
        if block == len(self._spans) - 1:
            return None
        shift = np.zeros((len(self._diagonal), 1))
        shift[self._spans[block]] = 1
        for later in range(block + 1, len(self._spans)):
            pull = sum(self.couplings[later, i] @ shift[self._spans[i]] for i in range(later))
            shift[self._spans[later]] = -self.variances[later][:, None] * pull
        direction = self.variances[block] ** -0.5
        assumed = direction @ direction
        stretch = np.sqrt(assumed / _dots(shift, self.times(shift))[0])
        return (direction, direction * (stretch - 1) / assumed) if stretch > 1.2 else None

    def solve(self, right: Floats) -> Floats:
        """Preconditioned conjugate gradients, for all columns of `right` at once."""
        direction = self._precondition(right)
        if not self._links:
            return direction
        solution, residual = np.zeros_like(right), right.copy()
        norm = first = _dots(residual, direction)
        for _ in range(MAX_ITERATIONS):
            image = self.times(direction)
            length = norm / (_dots(direction, image) + 1e-300)
            solution += length * direction
            residual -= length * image
            preconditioned = self._precondition(residual)
            before, norm = norm, _dots(residual, preconditioned)
            if (norm <= TOLERANCE * first).all():
                break
            direction = preconditioned + norm / (before + 1e-300) * direction
        return solution

    def _precondition(self, right: Floats) -> Floats:
        result, spans = right.copy(), self._spans
        for later in reversed(range(len(spans))):
            scaled = result[spans[later]] * self.variances[later][:, None]
            for earlier in range(later):
                result[spans[earlier]] -= self.couplings[later, earlier].T @ scaled
        for later, span in enumerate(spans):
            for earlier in range(later):
                result[span] -= self.couplings[later, earlier] @ result[spans[earlier]]
            result[span] *= self.variances[later][:, None]
        return result


def _dots(a: Floats, b: Floats) -> Floats:
    return np.einsum("ij,ij->j", a, b)
