"""A family, a design and priors, put together and approximated."""

from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Any, NamedTuple, cast

import numpy as np

from tallies.arrays import Booleans, Floats
from tallies.design import Design
from tallies.families import Family, Totals, as_recorded
from tallies.inference import Whitening, find_mode
from tallies.inference.density import VALUE
from tallies.inference.mixing import Peak
from tallies.inference.mode import covariance_factor, holding
from tallies.regression.density import likelihood
from tallies.regression.density.blocks import Blocks, LocalBlocks
from tallies.regression.density.coordinates import Cutpoints, FreeCoordinates
from tallies.regression.density.posterior import Posterior
from tallies.regression.latent.search import approximate_groups
from tallies.regression.layout import Layout
from tallies.regression.names import parameter_kinds
from tallies.regression.parameters import Parameters
from tallies.regression.priors.covariance import Covariance
from tallies.regression.priors.cutpoints import LevelShares
from tallies.regression.priors.defaults import choose_prior
from tallies.regression.priors.given import GivenPriors
from tallies.regression.priors.hyperprior import Hyperprior, TermPrior
from tallies.regression.priors.joint import PriorDensity, TopPrior
from tallies.special.links import ChanceLink

type Known = Callable[[Floats], bool]
"""Whether a search that has come to these features will end at a mode that is known already."""


class Approximation(NamedTuple):
    """One mode of a posterior. `mode` and `covariance` are those of the natural vector."""

    peak: Peak
    mode: Floats
    covariance: Floats


class Model:
    """Everything about a fit that is known before sampling.

    Attributes:
        prior: That of the top-level parameters.
        texts: Every parameter's prior in words, in the order of the summary.
        covariances: One for each group term, and then for each other term.
    """

    def __init__(
        self,
        design: Design,
        family: Family,
        priors: Mapping[str, Any] | None,
        blocks: Blocks | None = None,
        prior: TopPrior | None = None,
        texts: Mapping[str, str] = frozendict(),
    ) -> None:
        """`prior` and `texts` are those of an earlier fit, and then stand in for today's choice."""
        family = as_recorded(family, design.recipe.support)
        self.design, self.family = design, family
        self.given = GivenPriors(priors, parameter_kinds(family, design.recipe))
        self.layout = Layout(family, design.recipe, self.given.kinds)
        self.blocks = blocks or LocalBlocks(design.rows, family, design.recipe)
        self.totals = self._totals()
        chosen, self.texts = choose_prior(
            family, self.layout, self.given, self.totals, self._constant()
        )
        self.prior = prior or chosen
        spreads = self._spreads() if self.prior.level_weight else []
        self.covariances: list[TermPrior] = [
            Covariance(
                term,
                self.given,
                spreads[1 + index] * term.loadings.get("mean", 0) if spreads else None,
                self.prior.levels_alike,
            )
            for index, term in enumerate(design.recipe.groups)
        ]
        rows = design.rows
        for term, placed in zip(design.recipe.terms, rows.terms, strict=True):
            predictor = self.layout.predictors[next(iter(term.loadings))]
            each = rows.weights * (rows.trials if predictor.block == "mean" else 1)
            weight = term.loadings.get("mean", 0) if spreads else 0
            outcomes = np.bincount(placed.index, each)
            self.covariances.append(
                Hyperprior(term, self.given, predictor, outcomes, weight, texts)
            )
        for covariance in self.covariances:
            self.texts |= covariance.texts
        self.shares = self._shares(spreads[0]) if spreads else None

    def start(self) -> Floats:
        """A natural vector with all rows pooled, and a moderate extra spread."""
        natural = np.zeros(self.layout.own.shape[1])
        if self.layout.has_cutpoints:
            natural[self.layout.spans["cutpoints"]] = self.family.first_cutpoints(self.totals)
        for name, own in zip(self.layout.names, self.layout.own, strict=True):
            intercept = name.is_intercept and self.layout.predictors[name.predictor].intercept
            if intercept:
                natural += own * intercept(self.totals).start
        return natural

    @cached_property
    def posterior(self) -> Posterior:
        """That of the top level."""
        return self.posterior_under(self.prior, self.blocks)

    def posterior_under(
        self, prior: TopPrior, blocks: Blocks, with_jacobian: bool = True
    ) -> Posterior:
        names = self.layout.names
        given = (None if n.is_positive else self.given.find(n.text, n.kind) for n in names)
        positive = [at for at, each in enumerate(given) if each and each.support()[0] == 0]
        guess = self.start()[self.layout.spans["cutpoints"]]
        counts = self.family.level_counts(self.totals)
        shares = self.shares if prior.level_weight else None
        gaps = np.ones(len(guess) * self.layout.is_ordered)[1:]
        cutpoints = (
            Cutpoints(guess, counts, shares.kept, shares.weights[1:-1])
            if shares
            else Cutpoints(guess, counts, np.arange(len(guess)), gaps)
        )
        coordinates = FreeCoordinates(self.layout, positive, cutpoints, with_jacobian)
        return Posterior(blocks, self.layout, coordinates, PriorDensity(prior, shares))

    def log_likelihood(self, parameters: Parameters) -> Floats:
        return self.blocks.total(likelihood.log_likelihood, parameters, VALUE)[0]

    def _totals(self) -> Totals:
        totals = Totals(*self.blocks.total(likelihood.totals))
        observed = self.design.recipe.support.observed
        return totals if observed else self.family.without_outcome(totals)[0]

    def _constant(self) -> Floats | None:
        """The coefficients that add 1 to every row, where columns stand in for the intercept."""
        columns = self.design.recipe.columns["mean"]
        if columns.has_intercept or not columns.names:
            return None
        gram, sums = self.blocks.total(likelihood.gram, "mean")
        coefficients = np.linalg.lstsq(gram, sums)[0]
        spans_it = coefficients @ sums > (1 - 1e-9) * self.totals.observations
        return coefficients.round(9) + 0.0 if spans_it else None

    def _spreads(self) -> list[Floats]:
        """The mean squares and products of the mean's columns, and of each group term's."""
        return [each / self.totals.observations for each in self.blocks.total(likelihood.spreads)]

    def _shares(self, spread: Floats) -> LevelShares:
        spans, totals = self.layout.spans, self.totals
        return LevelShares(
            self.prior.level_weight or 1,
            totals.levels,
            (spans["mean"], spans["cutpoints"]),
            spread,
            totals.offset / totals.observations,
            cast(ChanceLink, self.family.link).moments,
        )


def climb(
    posterior: Posterior,
    start: Floats,
    held: Booleans | None = None,
    known: Known | None = None,
    tolerance: float = 0.3,
) -> Approximation | None:
    """The Laplace approximation without group terms, uphill of a natural vector.

    The `held` parameters stay where they are until the others have adapted to them. The result is
    None if the search ends at a `known` mode.
    """
    free = posterior.coordinates.free(start)
    if held is not None:
        free = find_mode(holding(posterior.curvature, held[: len(free)]), free, 3)[0]
    elif known and known(free):
        return None
    density = posterior.density if known else None
    mode, precision = find_mode(posterior.curvature, free, tolerance, known, density=density)
    if known and known(mode):
        return None
    whitening = Whitening.from_precision(mode, precision)
    peak = Peak(posterior, whitening, mode, whitening.factor, partial(posterior.suspects, mode))
    return Approximation(peak, *posterior.moments(mode, whitening.factor))


def climb_groups(
    model: Model, start: Floats, hyper: Floats, known: Known | None = None
) -> Approximation | None:
    """As `climb`, with the group terms, whose covariances start at `hyper`."""
    top = model.posterior
    free, rows = top.coordinates.free(start), model.design.rows
    found = approximate_groups(top, model.covariances, rows, hyper, free, known)
    if found is None:
        return None
    target, whitening = found
    centre, root = target.feature_moments(whitening)
    moments = top.moments(centre[len(hyper) :], root[len(hyper) :, len(hyper) :])
    factor = np.linalg.qr(root.T).R.T
    return Approximation(Peak(target, whitening, centre, factor), *moments)


def covariance_at(posterior: Posterior, natural: Floats) -> Floats:
    """The inverse curvature at a point, without the group terms."""
    free = posterior.coordinates.free(natural)
    return posterior.moments(free, covariance_factor(posterior.curvature(free).precision))[1]
