"""The order in which parameters are conditioned on each other."""

from collections.abc import Sequence

import numpy as np

from tallies.arrays import Floats, times
from tallies.regression.latent.markov import MarkovPart
from tallies.regression.latent.parts import Determined, Part
from tallies.regression.latent.spectral import SpectralPart
from tallies.regression.priors.hyperprior import Hyperprior, TermPrior
from tallies.terms.structures import Explicit, Markov, Spectral

FEW_GROUPS = 64
SEVERAL_GROUPS = 256
# Unordered levels have one term more than the rows can tell apart, so each term's information
# moves with the others' sds. Beyond so many groups, following that gains more than rotating does.
FEW_TIED_GROUPS = 19
DENSE_CELLS = 2_000_000

Pair = tuple[int, int]  # a term, and one of its columns


class Order:
    """Places in one vector of values: small terms, the top level, then large terms by size.

    The small terms and the top level are the *core*, whose information is held as a dense matrix.

    A term's effects are its basis times its values. The basis is a root of the estimated
    covariance, so that, near the estimate, the values are a priori standard and independent.

    Attributes:
        small, large: The columns, in this order. Series and maps are always large.
        factors: The grouping factor of each large column that has one.
        random: Those that have coordinates; the others, which come first, are determined.
        parts: Each column's prior at the estimate.
        spans: For each term, the place of each of its columns.
        without_top: The places of their coordinates, in a vector that leaves out the top level.
        coordinates: Their number, with the top level.
        scales: About how much each value moves a linear predictor.
    """

    def __init__(
        self, priors: Sequence[TermPrior], factors: Sequence[Floats], top_size: int
    ) -> None:
        """`factors` are those of the estimate."""
        terms = list(zip(priors, factors, strict=True))
        self.bases = bases = [prior.frames(factor)[0] for prior, factor in terms]
        widths, groups = zip(*(prior.shape for prior in priors), strict=True)
        effects = sum(count * width for count, width in zip(groups, widths, strict=True))
        # A term beside a larger one gains from being dense, while that costs little.
        limit = max(FEW_GROUPS, min(SEVERAL_GROUPS, max(groups) - 1, DENSE_CELLS // effects))
        self.parts = {
            (term, column): _part(prior, factor)
            for term, (prior, factor) in enumerate(terms)
            for column in range(widths[term])
        }

        grouped = [prior.term for prior in priors if not isinstance(prior, Hyperprior)]
        tied = {term.factor for term in grouped if len(term.loadings) > 1}

        def place(pair: Pair) -> tuple[int, int, bool]:
            part, prior, count = self.parts[pair], priors[pair[0]], groups[pair[0]]
            is_wide = isinstance(prior, Hyperprior) and prior.term.width > 1
            is_tied = not isinstance(prior, Hyperprior) and prior.term.factor in tied
            most = FEW_TIED_GROUPS if is_tied else limit
            is_small = part.is_independent and (count <= most or is_wide)
            stage = 0 if isinstance(part, Determined) else 1 if is_small else 2
            return stage, count, part.is_independent

        pairs = sorted(self.parts, key=place)
        self.small = [pair for pair in pairs if place(pair)[0] < 2]
        self.large = pairs[len(self.small) :]
        self.factors = {
            pair: prior.term.factor
            for pair in self.large
            if not isinstance(prior := priors[pair[0]], Hyperprior)
        }
        self.random = [pair for pair in pairs if place(pair)[0]]

        start = sum(groups[term] for term, _ in self.small)
        self.top = slice(start, start + top_size)
        self.size = effects + top_size
        self.spans: list[list[slice]] = [[] for _ in terms]
        self.without_top: dict[Pair, slice] = {}
        self.scales = np.ones(self.size)
        start = used = 0
        for position, (term, column) in enumerate(pairs):
            skip = top_size if position >= len(self.small) else 0
            count = groups[term] * ((term, column) in self.random)
            self.without_top[term, column] = slice(used, used + count)
            self.spans[term].append(slice(start + skip, start + skip + groups[term]))
            self.scales[self.spans[term][column]] = np.linalg.norm(bases[term][:, column])
            start, used = start + groups[term], used + count
        self.coordinates = used + top_size
        self._terms = [slice(spans[0].start, spans[-1].stop) for spans in self.spans]

    def penalty(self, values: Floats) -> Floats:
        """Less the log prior of the effects under the estimate, but for a constant."""
        own = ((values[:, self.spans[term][k]], part) for (term, k), part in self.parts.items())
        return np.sum([np.vecdot(each, part.resist(each.T).T) for each, part in own], axis=0) / 2

    def effects(self, values: Floats) -> tuple[Floats, ...]:
        """Each term's effects, (draw, column, group)."""
        return tuple(
            times(basis, values[:, span].reshape(len(values), len(basis), -1))
            for basis, span in zip(self.bases, self._terms, strict=True)
        )

    def values(self, top: Floats, effects: Sequence[Floats]) -> Floats:
        """The inverse of `effects`, for one draw."""
        values = np.empty(self.size)
        values[self.top] = top
        for basis, span, term in zip(self.bases, self._terms, effects, strict=True):
            values[span] = np.linalg.solve(basis, term).ravel()
        for (at, column), part in self.parts.items():
            values[self.spans[at][column]] = part.nearest(values[self.spans[at][column]])
        return values

    def slopes(self, by_top: Floats, by_term: Sequence[Floats]) -> Floats:
        """Slopes in the values, from those in each term's effects."""
        slopes = np.empty((len(by_top), self.size))
        slopes[:, self.top] = by_top
        for basis, span, own in zip(self.bases, self._terms, by_term, strict=True):
            by_effect = own.reshape(len(slopes), len(basis), -1)
            slopes[:, span] = times(basis.T, by_effect).reshape(len(slopes), -1)
        return slopes


def _part(prior: TermPrior, factor: Floats) -> Part:
    if isinstance(prior, Hyperprior):
        settings = prior.settings(factor)
        match prior.structure:
            case Explicit():
                return Determined(settings)
            case Markov() as structure:
                return MarkovPart(structure, settings)
            case Spectral(axes):
                return SpectralPart(axes, settings)
    return Part()
