"""Finding the mode that holds the posterior's mass."""

from collections.abc import Sequence

import numpy as np

from tallies.arrays import Floats
from tallies.design import Rows
from tallies.errors import ConvergenceError
from tallies.inference.diagnostics import sorted_quantiles
from tallies.inference.target import VALUE
from tallies.regression.blocks import LocalBlocks
from tallies.regression.model import Approximation, Model
from tallies.regression.priors import Prior

SKETCH_ROWS = 30_000  # a large table's first Newton steps are taken on about this many
UNEVEN = 100  # a large row or group, as a multiple of a small one
APART = 4.0  # two modes' distance, in the sum of their sds
DECISIVE = 6.0  # the log of the ratio of two modes' masses


def first_mode(model: Model) -> Approximation:
    """The approximation without group terms, from scratch."""
    rows, blocks = model.design.rows, model.blocks
    if blocks.size >= 3 * SKETCH_ROWS:
        sketch = rows[np.linspace(0, len(rows) - 1, min(SKETCH_ROWS, len(rows))).astype(int)]
        blocks = LocalBlocks(sketch, model.family, model.design.recipe)

    def search(tight: bool) -> Approximation:
        return model.plain(model.priors, model.start(tight), blocks=blocks)

    doubtful = model.family.dispersion and not model.covariances and _uneven(_sizes(rows))
    found = _heavier(search(False), search(True)) if doubtful else search(False)
    return found if blocks is model.blocks else model.plain(model.priors, found.mode)


def with_groups(model: Model, priors: Sequence[Prior], plain: Approximation) -> Approximation:
    """The approximation of the whole model."""
    if not model.covariances:
        return plain
    found, rows = model.grouped(priors, plain.mode), model.design.rows
    if any(_uneven(np.bincount(group.index, rows.weights * _sizes(rows))) for group in rows.groups):
        return _heavier(found, model.grouped(priors, plain.mode, tight=True))
    return found


def _sizes(rows: Rows) -> Floats:
    return np.maximum(rows.trials, rows.outcome)


def _uneven(sizes: np.ndarray) -> bool:
    """Large units that agree beside small ones that differ make two modes: tight and wide.

    It takes a fair share of large ones to outweigh the rest.
    """
    small, large = sorted_quantiles(np.sort(sizes), (0.25, 0.99))
    return bool(large > UNEVEN * max(small, 1))


def _heavier(first: Approximation, second: Approximation) -> Approximation:
    (centre, sd), (other_centre, other_sd) = _extent(first), _extent(second)
    if not (np.abs(centre - other_centre) > APART * (sd + other_sd)).any():
        return first
    lead = _log_mass(second) - _log_mass(first)
    if abs(lead) < DECISIVE:
        raise ConvergenceError(
            "The posterior has two separate modes of similar weight: the largest rows or groups "
            "agree closely, while the small ones differ widely. Fit them apart, model the "
            "dispersion by size, or choose between the two with a prior on the spread."
        )
    return second if lead > 0 else first


def _extent(found: Approximation) -> tuple[Floats, Floats]:
    """The centre and sd of the leading coordinates."""
    factor = found.whitening.factor
    return found.whitening.centre[: len(factor)], np.linalg.norm(factor, axis=1)


def _log_mass(found: Approximation) -> float:
    value = found.target.density(found.whitening.centre[None], VALUE)[0][0]
    return value + np.linalg.slogdet(found.whitening.factor)[1]
