"""A family, a design and priors, put together and approximated."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tallies.arrays import Floats
from tallies.design import Design
from tallies.families import Family, Totals
from tallies.inference import Draws, Target, Whitening, find_mode
from tallies.regression import likelihood
from tallies.regression.blocks import Blocks, LocalBlocks
from tallies.regression.given import GivenPriors
from tallies.regression.groups.covariance import Covariance
from tallies.regression.groups.search import approximate_groups
from tallies.regression.layout import FreeCoordinates, Layout
from tallies.regression.parameters import Parameters
from tallies.regression.posterior import Posterior
from tallies.regression.priors import Prior, choose_priors

SKETCH_ROWS = 30_000  # a large table's first Newton steps are taken on about this many


class Approximation(NamedTuple):
    """A posterior and a normal approximation to it; `mode` is a natural vector."""

    target: Target
    whitening: Whitening
    mode: Floats
    covariance: Floats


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
        self.given = GivenPriors(priors, self.layout, design.recipe)
        self.covariances = [Covariance(term, self.given) for term in design.recipe.groups]
        self.blocks = blocks or LocalBlocks(design.rows, family, design.recipe)
        self.totals = Totals(*self.blocks.total(likelihood.totals))
        self.priors = choose_priors(family, self.layout, self.given, self.totals)

    def start(self) -> Floats:
        """A natural vector with all rows pooled and a moderate spread."""
        natural = np.zeros(self.layout.own.shape[1])
        pooled = self.family.pooled(self.totals)
        if self.layout.has_cutpoints:
            natural[self.layout.spans["cutpoints"]] = pooled
        for name, own in zip(self.layout.names, self.layout.own, strict=True):
            if name.is_intercept:
                natural += own * {"mean": pooled, "zero_inflation": -1.5}.get(name.predictor, 1)
        return natural

    def plain(
        self, priors: Sequence[Prior], start: Floats, tolerance: float = 0.3
    ) -> Approximation:
        """The Laplace approximation of the model without its group terms."""
        posterior = self._posterior(priors, self.blocks)
        free = posterior.coordinates.free(start)
        mode, precision = find_mode(posterior.curvature, free, tolerance)
        whitening = Whitening.from_precision(mode, precision)
        return Approximation(posterior, whitening, *posterior.moments(mode, whitening.factor))

    def sketched_start(self) -> Floats:
        """`start`, improved on evenly spaced rows where there are very many."""
        rows = self.design.rows
        if self.blocks.size < 3 * SKETCH_ROWS:
            return self.start()
        sketch = rows[np.linspace(0, len(rows) - 1, min(SKETCH_ROWS, len(rows))).astype(int)]
        posterior = self._posterior(
            self.priors, LocalBlocks(sketch, self.family, self.design.recipe)
        )
        mode, _ = find_mode(posterior.curvature, posterior.coordinates.free(self.start()))
        return posterior.coordinates.natural(mode[None])[0][0]

    def grouped(self, priors: Sequence[Prior], start: Floats) -> Approximation:
        """The approximation with the group terms."""
        top = self._posterior(priors, self.blocks)
        free = top.coordinates.free(start)
        target, whitening = approximate_groups(top, self.covariances, self.design.rows, free)
        return Approximation(target, whitening, *top.moments(*target.top_moments(whitening)))

    def widened(self, sds: Mapping[str, float]) -> list[Prior]:
        """The priors, with new sds for some of the normal ones."""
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

    def parameters(self, draws: Draws, names: int) -> Parameters:
        """Unpack what a posterior reports, after the `names` quantities that are shown."""
        kept = draws.shared[names:, :, :: draws.thinning]
        shared = np.ascontiguousarray(kept.reshape(len(kept), -1).T)
        count = len(shared)
        terms = [(each.width, len(each.term.labels)) for each in self.covariances]
        sizes = np.cumsum([self.layout.own.shape[1], *(width**2 for width, _ in terms)])
        natural, *factors = np.hsplit(shared, sizes[:-1])
        local = draws.local.reshape(count, draws.local.shape[-1])
        effects = np.hsplit(
            local, np.cumsum([width * groups for width, groups in terms], dtype=int)
        )
        return self.layout.parameters(
            natural,
            tuple(each.reshape(count, *term) for each, term in zip(effects, terms, strict=False)),
            tuple(each.reshape(count, w, w) for each, (w, _) in zip(factors, terms, strict=True)),
        )

    def _posterior(self, priors: Sequence[Prior], blocks: Blocks) -> Posterior:
        positive = [index for index, prior in enumerate(priors) if prior.is_constraint]
        cutpoints = self.start()[self.layout.spans["cutpoints"]]
        return Posterior(
            blocks, self.layout, FreeCoordinates(self.layout, positive, cutpoints), priors
        )
