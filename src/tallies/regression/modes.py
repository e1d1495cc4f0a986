"""Finding every mode that holds some of the posterior's mass.

Most posteriors have one. A second arises where the same rows can be explained in two ways:

- Large units agree closely while small ones differ, so a spread is either tight or wide.
- Extra spread, or extra zeros, may belong to the rows or to their groups.
- Zeros are either structural or the result of a low mean or a wide spread.
- A default prior's tail lets the data have an enormous effect, while its peak denies one.

So each such explanation is a start, whatever the rows look like. A search is cut short once it
comes close to a mode that is known.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from tallies.arrays import Booleans, Floats
from tallies.families.predictors import TIGHT, Predictor
from tallies.inference.density import GRADIENT
from tallies.inference.mode import SAME, approach
from tallies.regression.density.blocks import LocalBlocks
from tallies.regression.density.posterior import Posterior
from tallies.regression.model import Approximation, Model, climb

SKETCH_ROWS = 30_000  # a large table is searched on about this many rows
STEEP = 3.0  # a standardised slope
NEGLIGIBLE = 10.0  # the log of a ratio of masses; well above the error of their estimates

type Start = tuple[Floats, Booleans | None]
type Climb = Callable[..., Approximation | None]


class Modes:
    """The distinct modes found so far, heaviest first."""

    def __init__(self) -> None:
        self.found: list[Approximation] = []

    def known(self, features: Floats) -> bool:
        return any(each.peak.distance(features) < SAME for each in self.found)

    def add(self, new: Approximation | None) -> None:
        if new is None:
            return
        ranked = [*self.found, new]
        if self.found:
            ranked.sort(key=lambda each: -each.peak.log_mass)
        self.found = []
        for each in ranked:
            if not self.known(each.peak.centre):
                self.found.append(each)

    def within(self, lead: float) -> list[Approximation]:
        best, *others = self.found
        return [best, *(m for m in others if m.peak.log_mass > best.peak.log_mass - lead)]


def plain_modes(model: Model) -> Modes:
    """The modes of the model without its group terms."""
    rows, posterior = model.design.rows, model.posterior
    if model.blocks.size >= 3 * SKETCH_ROWS:
        sketch = rows[np.linspace(0, len(rows) - 1, min(SKETCH_ROWS, len(rows))).astype(int)]
        blocks = LocalBlocks(sketch, model.family, model.design.recipe)
        posterior = model.posterior_under(model.prior, blocks)
    modes = Modes()
    modes.add(climb(posterior, model.start()))
    for start, held in _other_explanations(model, modes):
        modes.add(climb(posterior, start, held, modes.known))
    if posterior is model.posterior:
        return modes
    polished = Modes()
    for each in modes.within(5 * NEGLIGIBLE):
        start = _nearer(model.posterior, each, sketch.weights.sum() / model.totals.observations)
        polished.add(climb(model.posterior, start, known=polished.known))
    return polished


def _nearer(posterior: Posterior, sketched: Approximation, share: float) -> Floats:
    """Newton's steps with the curvature of a share of the rows, which spares that of them all."""
    peak = sketched.peak
    near = approach(
        lambda at: posterior.density(at[None], GRADIENT)[1][0],
        peak.centre,
        peak.factor * np.sqrt(share),
    )
    return sketched.mode if near is None else posterior.coordinates.at(near[None]).natural[0]


def all_modes(model: Model, plain: Modes, climb_all: Climb) -> list[Approximation]:
    """Those of the whole model that matter."""
    if not model.covariances:
        return plain.within(NEGLIGIBLE)
    modes = Modes()

    def search(start: Floats, hyper: Floats) -> Approximation | None:
        try:
            return climb_all(start, hyper, known=modes.known)
        except np.linalg.LinAlgError:  # an explanation so poor that its curvature overflows
            if not modes.found:
                raise
            return None

    wide = [each.start(0) for each in model.covariances]
    for each in plain.found:
        modes.add(search(each.mode, np.concatenate(wide)))
    for term, covariance in enumerate(model.covariances):
        hyper = np.concatenate([*wide[:term], covariance.start(TIGHT), *wide[term + 1 :]])
        modes.add(search(plain.found[0].mode, hyper))
    for name, predictor in model.layout.predictors.items():  # the groups may take over its part
        for level in _rivals(model, predictor)[:1]:
            modes.add(search(_replacing(model, plain, name, level)[0], np.concatenate(wide)))
    return modes.within(NEGLIGIBLE)


def _other_explanations(model: Model, modes: Modes) -> Iterator[Start]:
    """Starts beside the best mode so far, each with the parameters that make it different."""
    for name, predictor in model.layout.predictors.items():
        replacing = partial(_replacing, model, modes, name)
        yield from map(replacing, _rivals(model, predictor))
        if predictor.confusion:
            columns = model.design.recipe.columns[name]
            for axis in np.eye(len(columns.names))[columns.has_intercept :]:
                yield from (replacing(slope * axis) for slope in (-STEEP, STEEP))
            yield replacing(-modes.found[0].mode[model.layout.spans[name]])


def _rivals(model: Model, predictor: Predictor) -> list[Floats]:
    """The coefficients that put all rows at each of the predictor's `Intercept.rivals`."""
    if not predictor.intercept or not (levels := predictor.intercept(model.totals).rivals):
        return []
    columns = model.design.recipe.columns[predictor.name]
    size = len(columns.names)
    return [
        level * (np.eye(1, size)[0] if columns.has_intercept else np.ones(size)) for level in levels
    ]


def _replacing(model: Model, modes: Modes, predictor: str, coefficients: Floats) -> Start:
    start = modes.found[0].mode.copy()
    start[model.layout.spans[predictor]] = coefficients
    return start, model.layout.of(predictor)
