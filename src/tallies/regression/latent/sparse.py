"""Solving with the precision of the large terms' effects, without letting it fill in."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tallies.arrays import Floats
from tallies.regression.latent.parts import Part

MAX_ITERATIONS = 200
PROBES = 16
LEFT = 1e-6  # the least share of a diagonal that noisy probes may leave
TOLERANCE = 1e-9  # of the squared residual, in the preconditioner's norm


class SparsePrecision:
    """A matrix of diagonal blocks joined by sparse links, plus each block's prior precision.

    Blocks are eliminated from last to first, keeping only entries that were there before. That is
    exact for nested terms, and for crossed ones a good preconditioner. Each `Part` is informed
    of what is left of its diagonal.

    Attributes:
        couplings: The links, with later blocks integrated out.
    """

    def __init__(
        self,
        spans: Sequence[slice],
        parts: Sequence[Part],
        diagonals: Sequence[Floats],
        links: dict[tuple[int, int], Any],
    ) -> None:
        self._spans, self._parts, self._links = spans, parts, links
        self._diagonal = np.concatenate(diagonals)
        information, self.couplings = list(diagonals), dict(links)
        for last in reversed(range(len(spans))):
            parts[last].inform(information[last].clip(0))
            variance = 1 / (parts[last].information + 1)
            for j in range(last):
                link = self.couplings[last, j]
                if not parts[last].is_independent:
                    information[j] = _probed(information[j], link, parts[last], parts[j].run)
                    continue
                information[j] = information[j] - link.power(2).T @ variance
                for i in range(j):
                    fill = link.multiply(variance[:, None]).T @ self.couplings[last, i]
                    self.couplings[j, i] = self.couplings[j, i] - fill.multiply(links[j, i] != 0)

    def resist(self, vectors: Floats) -> Floats:
        """The priors' part of `times`."""
        pairs = zip(self._parts, self._spans, strict=True)
        return np.vstack([part.resist(vectors[span]) for part, span in pairs])

    def times(self, vectors: Floats) -> Floats:
        result = self._diagonal[:, None] * vectors + self.resist(vectors)
        for (later, earlier), link in self._links.items():
            result[self._spans[later]] += link @ vectors[self._spans[earlier]]
            result[self._spans[earlier]] += link.T @ vectors[self._spans[later]]
        return result

    def pulls(self, solution: Floats) -> Floats:
        """The right-hand sides from which conditioning block by block gives this solution."""
        information = np.concatenate([part.information for part in self._parts])
        result = information[:, None] * solution + self.resist(solution)
        for (later, earlier), link in self.couplings.items():
            result[self._spans[later]] += link @ solution[self._spans[earlier]]
        return result

    def slack(self, block: int) -> tuple[Floats, Floats] | None:
        """`GroupColumn.slack`, for a block that is crossed with later ones.

        Raising all its effects while lowering theirs changes no row, so only the priors resist
        that. The diagonal does not know it, and would leave the direction far too narrow.
        """
        if block == len(self._spans) - 1 or not self._parts[block].is_independent:
            return None
        shift = np.zeros((len(self._diagonal), 1))
        shift[self._spans[block]] = 1
        for later in range(block + 1, len(self._spans)):
            pull = sum(self.couplings[later, i] @ shift[self._spans[i]] for i in range(later))
            shift[self._spans[later]] = -self._parts[later].solve(np.asarray(pull))
        direction = np.sqrt(self._parts[block].information + 1)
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
        for later in reversed(range(1, len(spans))):
            scaled = self._parts[later].solve(result[spans[later]])
            for earlier in range(later):
                result[spans[earlier]] -= self.couplings[later, earlier].T @ scaled
        for later, span in enumerate(spans):
            for earlier in range(later):
                result[span] -= self.couplings[later, earlier] @ result[spans[earlier]]
            result[span] = self._parts[later].solve(result[span])
        return result


def _probed(information: Floats, link: Any, later: Part, run: int) -> Floats:
    """What is left of a diagonal once a series or a map is integrated out.

    Random signs show the diagonal of a matrix that is never formed, exactly if it has no more.
    """
    signs = np.random.default_rng(0).choice([-1.0, 1.0], (len(information) // run + 1, PROBES))
    signs = signs.repeat(run, axis=0)[: len(information)]
    taken = (signs * (link.T @ later.solve(link @ signs))).mean(axis=1)
    return (information - taken).clip(LEFT * information, information)


def _dots(a: Floats, b: Floats) -> Floats:
    return np.einsum("ij,ij->j", a, b)
