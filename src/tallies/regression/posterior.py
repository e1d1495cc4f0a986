"""The log posterior of the top-level parameters, given any group effects."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tallies.arrays import Floats
from tallies.inference import Curvature, difference_curvature
from tallies.inference.target import Need
from tallies.regression import likelihood
from tallies.regression.blocks import Blocks
from tallies.regression.layout import FreeCoordinates, Layout
from tallies.regression.packing import pack_local, pack_shared
from tallies.regression.priors import JointPrior, Prior

STREAMED_CELLS = 400_000  # take about as long to read as Python takes over one batch


class Expansion(NamedTuple):
    """The log posterior to second order around one point.

    Attributes:
        top: In the free coordinates, with the group effects held.
        effect_slopes: For each column of group effects.
        by_row: See `likelihood.information`.
        lift: (free, coefficient or nudge): carries the likelihood's terms to free coordinates.
    """

    top: Curvature
    effect_slopes: list[Floats]
    by_row: list[Floats]
    lift: Floats


class Posterior:
    """A `Target` in free coordinates."""

    def __init__(
        self, blocks: Blocks, layout: Layout, coordinates: FreeCoordinates, priors: Sequence[Prior]
    ) -> None:
        self.blocks, self.layout, self.coordinates = blocks, layout, coordinates
        self.priors = priors
        self.prior = JointPrior(priors, layout)
        self.names = [name.text for name in layout.names]
        # A batch reads the whole matrix once, however many points it has.
        overhead = 1 + blocks.size * len(self.names) / STREAMED_CELLS
        self.cost = (blocks.size * len(layout.spans) / 2 + len(self.names)) / overhead

    def given(
        self, effects: tuple[Floats, ...], free: Floats, need: Need
    ) -> tuple[Any, Floats, list[Floats]]:
        """The value, the gradient in `free`, and that in each column of `effects`."""
        natural, stretch = self.coordinates.natural(free)
        parameters = self.layout.parameters(natural, effects)
        value, slopes, *by_effect = self.blocks.total(likelihood.log_likelihood, parameters, need)
        prior, prior_slopes = self.prior(natural, need)
        if need.value:
            value = value + prior + free @ self.coordinates.tilt
        if need.gradient:
            slopes = self.coordinates.pullback(slopes + prior_slopes, stretch)
        return value, slopes, by_effect

    def density(self, points: Floats, need: Need) -> tuple[Any, Any]:
        return self.given((), points, need)[:2]

    def report(self, points: Floats) -> tuple[Floats, Floats]:
        natural = self.coordinates.natural(points)[0]
        return pack_shared(self.layout, natural), pack_local((), len(points))

    def rebuilt(self, points: Floats) -> None:
        """These coordinates do not depend on where the posterior lies."""

    def moments(self, free: Floats, factor: Floats) -> tuple[Floats, Floats]:
        """The natural mean and covariance for a free one of `factor @ factor.T`, to first order."""
        natural, stretch = self.coordinates.natural(free[None])
        root = factor.T @ self.coordinates.jacobian(stretch)
        return natural[0], root.T @ root

    def suspects(self, free: Floats, factor: Floats) -> Floats:
        """`Suspects` near `free`: the directions of the rows whose predictors are least certain.

        A row with a far value of a predictor is harmless until its linear predictor changes sign.
        """
        root = factor.T @ self.coordinates.jacobian(self.coordinates.natural(free[None])[1])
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

    def expand(self, effects: tuple[Floats, ...], free: Floats) -> Expansion:
        coordinates, cutpoints = self.coordinates, self.layout.spans["cutpoints"]
        natural, stretch = coordinates.natural(free[None])
        jacobian = coordinates.jacobian(stretch)
        first = len(free) - (cutpoints.stop - cutpoints.start)
        hessian, by_row, value, slopes, *by_effect = self.blocks.total(
            likelihood.information,
            self.layout.parameters(natural, effects),
            jacobian[first:, cutpoints],
        )
        lift = np.hstack([jacobian[:, : cutpoints.start], np.eye(len(free))[:, first:]])
        prior = difference_curvature(self.prior, natural[0])
        gradient = coordinates.pullback(slopes + prior.gradient, stretch)[0]
        precision = lift @ hessian @ lift.T + jacobian @ prior.precision @ jacobian.T
        precision -= np.diag(
            (gradient - coordinates.tilt) * coordinates.logged
        )  # the bend of the exponential
        top = Curvature(value[0] + prior.value + free @ coordinates.tilt, gradient, precision)
        return Expansion(top, by_effect, by_row, lift)
