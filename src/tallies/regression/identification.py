"""What the data cannot determine: collinear columns, separation, and the prior's share."""

from typing import NamedTuple

import numpy as np

from tallies.arrays import Booleans, Floats
from tallies.distributions import Normal
from tallies.regression.density import likelihood
from tallies.regression.layout import Layout
from tallies.regression.model import Approximation, Model, climb, covariance_at
from tallies.regression.priors.joint import Statement, TopPrior

VAGUE = 1e4  # a prior this wide leaves the data alone


class Undetermined(NamedTuple):
    """Flags for each top-level parameter, from the model without its group terms.

    Attributes:
        peaks: The likelihood's own, as a natural vector, where the prior has a say.
    """

    collinear: Booleans
    separated: Booleans
    peaks: tuple[Floats, ...] = ()


def undetermined(model: Model, plain: Approximation) -> Undetermined:
    layout = model.layout
    # A heavy tail has no curvature where it turns from concave to convex, but pulls hardest there.
    share, pull = share_and_pull(model, plain)
    leans_on_prior = np.maximum(np.abs(share), pull**2) > 0.02
    is_loose = layout.own @ plain.covariance.diagonal() > 4  # as it may be under a vague prior
    if not (layout.is_coefficient & (leans_on_prior | is_loose)).any():
        return Undetermined(*np.zeros((2, len(layout.names)), dtype=bool))
    return Undetermined(_collinear(model), *_separated(model, plain))


def share_and_pull(model: Model, found: Approximation) -> tuple[Floats, Floats]:
    """The prior's share of each parameter's precision, and how far its slope moves each, in sds."""
    layout, prior = model.layout, model.posterior.prior.curvature(found.mode)
    shared = layout.in_user_terms.forward(found.covariance).T
    variances = np.vecdot(shared, layout.to_user)
    share = np.vecdot(shared @ prior.precision, shared) / variances
    return share, shared @ prior.gradient / np.sqrt(variances)


def _variances(layout: Layout, covariance: Floats) -> Floats:
    return np.vecdot(layout.in_user_terms.forward(covariance).T, layout.to_user)


def _collinear(model: Model) -> Booleans:
    """The parameters that change along a direction which changes no linear predictor."""
    layout = model.layout
    involved = np.zeros(len(layout.names), dtype=bool)
    for name in model.design.recipe.columns:
        values, vectors = np.linalg.eigh(model.blocks.total(likelihood.gram, name)[0])
        null = vectors[:, values <= 1e-11 * values.max(initial=0)]
        to_user = layout.to_user[:, layout.spans[name]]
        change = np.linalg.norm(to_user @ null, axis=1)
        involved |= layout.of(name) & (change > 1e-5 * np.linalg.norm(to_user, axis=1))
    return involved


def _separated(model: Model, plain: Approximation) -> tuple[Booleans, tuple[Floats, ...]]:
    """The coefficients of the mean whose information fades on the way to the likelihood's peak."""
    layout = model.layout
    loosened = layout.own[layout.of_location | layout.of("cutpoints")]
    others = [
        each for each in model.prior.statements if not each.rows[:, loosened.any(axis=0)].any()
    ]
    vague = Statement(Normal(0, VAGUE), loosened, np.zeros(len(loosened)))
    posterior = model.posterior_under(TopPrior((vague, *others)), model.blocks, False)
    end = climb(posterior, plain.mode, tolerance=0.01) or plain
    variances = _variances(layout, end.covariance)
    is_flat = (layout.to_user @ end.mode) ** 2 < variances
    # Across a very narrow gap, even the vague prior stops the climb before the likelihood is flat.
    is_held = layout.own @ end.covariance.diagonal() > (VAGUE / 10) ** 2
    if (separated := layout.of_location & (is_flat | is_held)).any():
        separated &= variances > 400 * _variances(layout, covariance_at(posterior, model.start()))
    return separated, () if separated.any() else (end.mode,)
