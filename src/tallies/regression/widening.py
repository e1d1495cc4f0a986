"""Default priors must not overrule the data. Where one would, it is widened."""

import math
from collections.abc import Mapping

import numpy as np

from tallies.arrays import Booleans, Floats
from tallies.regression import likelihood
from tallies.regression.identification import VAGUE
from tallies.regression.model import Approximation, Model
from tallies.regression.modes import with_groups

FAR = 1.7  # prior sds between the prior's centre and an estimate that it does not expect
PULL = 0.25  # posterior sds by which a prior may move such an estimate
FELT = 0.3  # a posterior this wide, as a share of the prior, may owe its place to the prior
CLEAR = 2.5  # sds by which the data alone must set an estimate apart
ROUNDS = 12


def widen(
    model: Model, found: Approximation, separated: Booleans
) -> tuple[dict[str, float], Approximation]:
    """New scales for default priors, by name, and the approximation under them.

    Under separation the data give no size, only a direction, and the prior stays as it is.
    """
    widened = _normal_sds(model, found, separated)
    if widened:
        found = under(model, widened, found)
    if model.layout.has_cutpoints and not separated.any():
        return _with_cutpoints(model, widened, found)
    return widened, found


def under(model: Model, scales: Mapping[str, float], near: Approximation) -> Approximation:
    """The approximation with these scales, found closely enough to get past a far outlier."""
    priors = model.widened(scales)
    return with_groups(model, priors, model.plain(priors, near.mode, tolerance=0.01))


def _normal_sds(model: Model, found: Approximation, separated: Booleans) -> dict[str, float]:
    """Twice the distance to each estimate that the data place clearly beyond its prior."""
    defaults = {
        name.text: prior
        for name, prior, unbounded in zip(model.layout.names, model.priors, separated, strict=True)
        if prior.is_default and prior.is_normal and not unbounded
    }
    if not defaults:
        return {}
    rows = np.array([prior.row for prior in defaults.values()])
    centres, sds = np.array([prior.normal() for prior in defaults.values()]).T

    def departures(approximation: Approximation) -> tuple[Floats, Floats]:
        variances = np.vecdot(rows @ approximation.covariance, rows)
        return np.abs(rows @ approximation.mode - centres) / sds, np.sqrt(variances) / sds

    distance, spread = departures(found)
    suspect = (distance > FAR) & (distance * spread > PULL) | (spread > FELT)
    if not suspect.any() and _cutpoint_pull(model, found) < 4 * PULL:
        return {}
    vague = dict.fromkeys([*defaults, *_default_cutpoints(model)], VAGUE)
    distance, spread = departures(under(model, vague, found))
    overruled = (distance > FAR) & (distance > CLEAR * spread) & (spread * sds < VAGUE / 10)
    return {
        name: float(np.ceil(2 * far))
        for name, far, needed in zip(defaults, distance * sds, overruled, strict=True)
        if needed
    }


def _default_cutpoints(model: Model) -> list[str]:
    pairs = zip(model.layout.names, model.priors, strict=True)
    return [
        name.text for name, prior in pairs if prior.is_default and name.predictor == "cutpoints"
    ]


def _cutpoint_pull(model: Model, found: Approximation) -> float:
    """The most posterior sds by which the cutpoints' default prior moves a slope."""
    if not _default_cutpoints(model):
        return 0.0
    cutpoints, slopes = model.layout.spans["cutpoints"], slice(1, model.layout.spans["mean"].stop)
    shift = found.covariance[slopes, cutpoints] @ np.tanh(_centred(model, found) / 2)
    return float((np.abs(shift) / np.sqrt(found.covariance.diagonal()[slopes])).max(initial=0))


def _centred(model: Model, found: Approximation) -> Floats:
    return found.mode[model.layout.spans["cutpoints"]] + model.priors[-1].shift


def _with_cutpoints(
    model: Model, widened: dict[str, float], found: Approximation
) -> tuple[dict[str, float], Approximation]:
    """Scale the cutpoints' prior by the spread of the whole latent score, noise and predictors.

    The default expects every level to be fairly likely at the predictors' means. A strong
    predictor rules that out, and the prior would shrink it to make it so.
    """
    if _cutpoint_pull(model, found) < 2 * PULL:
        return widened, found
    names, mean = _default_cutpoints(model), model.layout.spans["mean"]
    gram = model.blocks.total(likelihood.gram, "mean")[0] / model.totals.observations
    scale, wider = 1.0, found
    for _ in range(ROUNDS):
        variance = wider.mode[mean] @ gram @ wider.mode[mean]
        before, scale = scale, round(math.sqrt(1 + 3 * variance / math.pi**2), 1)
        wider = under(model, widened | dict.fromkeys(names, scale), wider)
        if scale < 1.03 * before:
            break
    else:
        return widened, found  # the data ask for ever more, as they do near separation
    # Under the default, a cutpoint's distance from zero has a mean of 1.39 and an sd of 1.17.
    surprise = (np.abs(_centred(model, wider)) - 1.39).sum() / 1.17 / math.sqrt(len(names))
    if surprise > CLEAR and scale > 1:
        return widened | dict.fromkeys(names, scale), wider
    return widened, found
