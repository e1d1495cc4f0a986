"""The exact values and slopes that polynomials are fitted to, and then checked against."""

import math
from collections.abc import Iterator

import numpy as np

from tallies.arrays import Floats, Integers
from tallies.inference.density import BOTH
from tallies.regression.integrated.posterior import MarginalPosterior
from tallies.regression.integrated.surrogate import Surrogate, Variables, shapes

CHECKS = 8  # typical draws in a check; far ones follow them
SURPLUS = 2.5  # values and slopes for each term of a polynomial
WIDER = 1.2  # than the posterior, so that a polynomial knows its tails
NEAR = 8  # times the tolerance: an error that more points or nodes may well mend
FAR_ERROR = 0.25  # allowed in the log density where under 1 in 400 draws go
TERM_COST = 4  # a polynomial of more terms than the integral has cells, over this, saves nothing


class ExactEvidence:
    """All that has been seen of an exact posterior's likelihood.

    Attributes:
        error: That of the last polynomial that was checked.
    """

    def __init__(
        self, exact: MarginalPosterior, variables: Variables, tolerance: float, rough: bool
    ) -> None:
        self._exact, self._variables, self._tolerance = exact, variables, tolerance
        self._need, self.error = BOTH._replace(rough=rough), math.inf
        self._seen: list[tuple[Floats, ...]] = []

    @property
    def is_near(self) -> bool:
        return self.error < NEAR * self._tolerance

    def attempts(self) -> Iterator[tuple[Integers, float]]:
        """Each set of terms with its surplus of data; and the richest with more, while near."""
        worthwhile = [x for x in shapes(self._variables) if TERM_COST * len(x) < self._exact.cost]
        yield from ((terms, SURPLUS) for terms in worthwhile)
        yield from ((worthwhile[-1], more * SURPLUS) for more in (2, 4) if self.is_near)

    def fitted(
        self, terms: Integers, surplus: float, cloud: Floats, rng: np.random.Generator
    ) -> Surrogate:
        """`cloud` holds rough draws, among which any further points are chosen."""
        wanted = math.ceil(surplus * len(terms) / (1 + cloud.shape[1])) + 2
        if (more := wanted - sum(len(each[0]) for each in self._seen)) > 0:
            middle, chosen = cloud.mean(axis=0), rng.permutation(np.unique(cloud, axis=0))[:more]
            self._evaluate(*self._exact.arguments(middle + WIDER * (chosen - middle)))
        seen = tuple(map(np.concatenate, zip(*self._seen, strict=True)))
        x = self._variables(*self._exact.arguments(cloud))
        return Surrogate.fitted(self._variables, terms, x, seen)

    def bears_out(self, surrogate: Surrogate, points: Floats) -> bool:
        """As `Skew.error`, at the first points. At the far ones only a gross error counts."""
        arguments = self._exact.arguments(points)
        x, values, slopes = self._evaluate(*arguments)
        value, *by_argument = surrogate(*arguments, BOTH)
        off = slopes - self._variables.slopes(x, *by_argument)
        steepness = np.square(np.linalg.solve(surrogate.whiten, off[:CHECKS].T)).sum(axis=0)
        in_value = error_size(values - value, CHECKS, self._tolerance)
        self.error = float(np.maximum(in_value, np.sqrt(steepness.mean() / 3)))
        return self.error < self._tolerance

    def _evaluate(self, natural: Floats, root: Floats) -> tuple[Floats, ...]:
        value, *slopes = self._exact.likelihood(natural, root, self._need)
        x = self._variables(natural, root)
        found = x, value, self._variables.slopes(x, *slopes)
        self._seen.append(tuple(each[np.isfinite(value + found[2].sum(axis=1))] for each in found))
        return found


def error_size(errors: Floats, typical: int, tolerance: float) -> float:
    """The sd of the first errors, or the largest of the far ones on the same footing."""
    errors = np.nan_to_num(errors - errors[:typical].mean(), nan=1e9).clip(-1e9, 1e9)
    far = np.abs(errors[typical:]).max(initial=0) / FAR_ERROR * tolerance
    return float(max(errors[:typical].std(ddof=1), far))
