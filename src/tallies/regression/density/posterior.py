"""The log posterior of the top-level parameters, given any group effects."""

from copy import copy
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tallies.arrays import Floats
from tallies.inference import Curvature
from tallies.inference.density import Need
from tallies.inference.mixing import Factor
from tallies.regression.density import likelihood
from tallies.regression.density.blocks import Blocks
from tallies.regression.density.coordinates import FreeCoordinates
from tallies.regression.density.packing import pack_local, pack_shared
from tallies.regression.layout import Layout
from tallies.regression.priors.joint import PriorDensity
from tallies.special.operators import Operator

STREAMED_CELLS = 400_000  # take about as long to read as Python takes over one batch


class Expansion(NamedTuple):
    """The log posterior to second order around one point.

    Attributes:
        top: In the free coordinates, with the group effects held.
        effect_slopes: For each term's values.
        by_row: See `likelihood.information`.
        lift: (free, coefficient or nudge): carries the likelihood's terms to free coordinates.
    """

    top: Curvature
    effect_slopes: list[Floats]
    by_row: list[dict[str, Floats]]
    lift: Floats


class Given(NamedTuple):
    """The log posterior given the group effects, and its slopes in all that it depends on."""

    value: Any
    by_free: Floats
    by_effect: list[Floats]
    by_variance: Floats | None


class Posterior:
    """A `Target` in free coordinates, which are also its features."""

    _factor: Factor | None = None

    def __init__(
        self, blocks: Blocks, layout: Layout, coordinates: FreeCoordinates, prior: PriorDensity
    ) -> None:
        self.blocks, self.layout, self.coordinates = blocks, layout, coordinates
        self.prior = prior
        self.names = [name.text for name in layout.names]
        # A batch reads the whole matrix once, however many points it has.
        overhead = 1 + blocks.size * len(self.names) / STREAMED_CELLS
        self.cost = (blocks.size * len(layout.spans) / 2 + len(self.names)) / overhead

    @cached_property
    def blocks_of_predictors(self) -> NDArray[np.str_]:
        """The `Predictor.block` of each free coordinate."""
        names = self.layout.names[: self.coordinates.size]
        return np.array([self.layout.block([name.predictor]) for name in names], str)

    def given(
        self, effects: tuple[Floats, ...], free: Floats, need: Need, variance: Any = 0.0
    ) -> Given:
        """`variance` is what the group terms add to that of the linear predictor."""
        mapped = self.coordinates.at(free)
        parameters = self.layout.parameters(mapped.natural, effects)
        value, slopes, *by_effect = self.blocks.total(likelihood.log_likelihood, parameters, need)
        prior, prior_slopes, by_variance = self.prior(mapped.natural, need, variance)
        if need.value:
            value = value + prior + mapped.log_jacobian
        if need.gradient:
            slopes = self.coordinates.pullback(slopes + prior_slopes, mapped)
        return Given(value, slopes, by_effect, by_variance)

    def density(self, points: Floats, need: Need) -> tuple[Any, Any]:
        value, gradient = self.given((), points, need)[:2]
        if self._factor is None:
            return value, gradient
        log, slopes = self._factor(points)
        return value + log if need.value else None, gradient + slopes if need.gradient else None

    def times(self, factor: Factor) -> Posterior:
        product = copy(self)
        product._factor = factor
        return product

    def report(self, points: Floats) -> tuple[Floats, Floats]:
        natural = self.coordinates.at(points).natural
        return pack_shared(self.layout, natural), pack_local((), len(points))

    def rebuilt(self, points: Floats) -> None:
        """These coordinates do not depend on where the posterior lies."""

    def moments(self, free: Floats, factor: Floats) -> tuple[Floats, Floats]:
        """The natural mean and covariance for a free one of `factor @ factor.T`, to first order."""
        mapped = self.coordinates.at(free[None])
        root = Operator(self.coordinates.jacobian(mapped)).back(factor.T)
        return mapped.natural[0], root.T @ root

    def suspects(self, free: Floats, factor: Floats) -> Floats:
        """`Suspects` near `free`: the directions of the rows whose predictors are least certain.

        A row with a far value of a predictor is harmless until its linear predictor changes sign.
        """
        root = Operator(self.coordinates.jacobian(self.coordinates.at(free[None]))).back(factor.T)
        found = [
            loading
            for name, span in self.layout.spans.items()
            if name != "cutpoints"
            for loading in self.blocks.total(likelihood.loose_rows, name, root[:, span])[0]
        ]
        longest = sorted(found, key=np.linalg.norm)[-likelihood.LOOSE_ROWS :]
        return np.array([each / np.linalg.norm(each) for each in longest])

    def curvature(self, free: Floats) -> Curvature:
        return self.expand((), free).top

    def expand(self, effects: tuple[Floats, ...], free: Floats, variance: float = 0.0) -> Expansion:
        coordinates, cutpoints = self.coordinates, self.layout.spans["cutpoints"]
        mapped, first = coordinates.at(free[None]), coordinates.coefficients
        jacobian = coordinates.jacobian(mapped)
        hessian, by_row, value, slopes, *by_effect = self.blocks.total(
            likelihood.information,
            self.layout.parameters(mapped.natural, effects),
            jacobian[first:, cutpoints],
        )
        lift = np.hstack([jacobian[:, : cutpoints.start], np.eye(len(free))[:, first:]])
        prior = self.prior.curvature(mapped.natural[0], variance)
        slopes = slopes + prior.gradient
        precision = Operator(lift).around(hessian) + Operator(jacobian).around(prior.precision)
        precision += np.diag(coordinates.bend(slopes, free))
        value = (value + prior.value + mapped.log_jacobian)[0]
        top = Curvature(value, coordinates.pullback(slopes, mapped)[0], precision)
        return Expansion(top, by_effect, by_row, lift)
