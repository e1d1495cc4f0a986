"""A family, a design and priors, put together and approximated."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from tallies.arrays import Floats
from tallies.design import Design
from tallies.families import Family, Totals
from tallies.inference import Target, Whitening, find_mode
from tallies.inference.mode import covariance_factor
from tallies.inference.target import Suspects
from tallies.regression import likelihood
from tallies.regression.blocks import Blocks, LocalBlocks
from tallies.regression.given import GivenPriors
from tallies.regression.groups.covariance import Covariance
from tallies.regression.groups.search import approximate_groups
from tallies.regression.layout import FreeCoordinates, Layout
from tallies.regression.names import parameter_kinds
from tallies.regression.posterior import Posterior
from tallies.regression.priors import Prior, choose_priors

TIGHT = -5.0  # the log of an extra spread or an sd that is next to none


class Approximation(NamedTuple):
    """A posterior and a normal approximation to it; `mode` is a natural vector."""

    target: Target
    whitening: Whitening
    mode: Floats
    covariance: Floats
    suspects: Suspects | None = None


class Model:
    """Everything about a fit that is known before sampling.

    Attributes:
        priors: Those of the top-level parameters, before any widening.
        covariances: One for each group term.
    """

    def __init__(
        self,
        design: Design,
        family: Family,
        priors: Mapping[str, Any] | None,
        blocks: Blocks | None = None,
    ) -> None:
        self.design, self.family = design, family
        self.layout = Layout(family, design.recipe)
        self.given = GivenPriors(priors, parameter_kinds(family, design.recipe))
        self.covariances = [Covariance(term, self.given) for term in design.recipe.groups]
        self.blocks = blocks or LocalBlocks(design.rows, family, design.recipe)
        self.totals = self._totals()
        self.priors = choose_priors(family, self.layout, self.given, self.totals, self._constant())

    def start(self, tight: bool = False) -> Floats:
        """A natural vector with all rows pooled, and a moderate extra spread or next to none."""
        natural = np.zeros(self.layout.own.shape[1])
        pooled, spread = self.family.pooled(self.totals), self.family.dispersion
        if self.layout.has_cutpoints:
            natural[self.layout.spans["cutpoints"]] = pooled
        intercepts = {"mean": pooled, "zero_inflation": -1.5}
        intercepts["dispersion"] = TIGHT / spread.power if spread and tight else 1
        for name, own in zip(self.layout.names, self.layout.own, strict=True):
            if name.is_intercept:
                natural += own * intercepts[name.predictor]
        return natural

    def plain(
        self,
        priors: Sequence[Prior],
        start: Floats,
        tolerance: float = 0.3,
        blocks: Blocks | None = None,
        with_jacobian: bool = True,
    ) -> Approximation:
        """The Laplace approximation of the model without its group terms."""
        posterior = self._posterior(priors, blocks or self.blocks, with_jacobian)
        free = posterior.coordinates.free(start)
        mode, precision = find_mode(posterior.curvature, free, tolerance)
        whitening = Whitening.from_precision(mode, precision)
        moments = posterior.moments(mode, whitening.factor)
        return Approximation(posterior, whitening, *moments, partial(posterior.suspects, mode))

    def covariance_at(self, priors: Sequence[Prior], natural: Floats) -> Floats:
        """The inverse curvature at a point, without the group terms."""
        posterior = self._posterior(priors, self.blocks)
        free = posterior.coordinates.free(natural)
        return posterior.moments(free, covariance_factor(posterior.curvature(free).precision))[1]

    def grouped(self, priors: Sequence[Prior], start: Floats, tight: bool = False) -> Approximation:
        """The approximation with the group terms, searched from sds of 1 or next to none."""
        top = self._posterior(priors, self.blocks)
        hyper = np.concatenate([each.start(TIGHT * tight) for each in self.covariances])
        free, rows = top.coordinates.free(start), self.design.rows
        target, whitening = approximate_groups(top, self.covariances, rows, hyper, free)
        return Approximation(target, whitening, *top.moments(*target.top_moments(whitening)))

    def widened(self, sds: Mapping[str, float]) -> list[Prior]:
        """The priors, with new scales for some of the defaults."""
        pairs = zip(self.layout.names, self.priors, strict=True)
        return [
            prior.widened(sds[name.text]) if name.text in sds else prior for name, prior in pairs
        ]

    def prior_texts(self, widened: Mapping[str, float]) -> dict[str, str]:
        """Every parameter's prior, in the order of the summary."""
        pairs = zip(self.layout.names, self.widened(widened), strict=True)
        texts = {name.text: prior.text for name, prior in pairs}
        for covariance in self.covariances:
            texts |= covariance.texts
        return texts

    def _totals(self) -> Totals:
        totals = Totals(*self.blocks.total(likelihood.totals))
        if self.design.recipe.reading.observed:
            return totals
        # With no outcome to pool, defaults centre on an even chance, or on one event a row.
        half = self.family.outcome == "successes"
        return totals._replace(outcome=totals.trials / 2 if half else totals.observations - 0.5)

    def _constant(self) -> Floats | None:
        """The coefficients that add 1 to every row, where columns stand in for the intercept."""
        columns = self.design.recipe.columns["mean"]
        if columns.has_intercept or not columns.names:
            return None
        gram, sums = self.blocks.total(likelihood.gram, "mean")
        coefficients = np.linalg.lstsq(gram, sums)[0]
        spans_it = coefficients @ sums > (1 - 1e-9) * self.totals.observations
        return coefficients.round(9) + 0.0 if spans_it else None

    def _posterior(
        self, priors: Sequence[Prior], blocks: Blocks, with_jacobian: bool = True
    ) -> Posterior:
        positive = [index for index, prior in enumerate(priors) if prior.is_constraint]
        cutpoints = self.start()[self.layout.spans["cutpoints"]]
        coordinates = FreeCoordinates(self.layout, positive, cutpoints, with_jacobian)
        return Posterior(blocks, self.layout, coordinates, priors)
