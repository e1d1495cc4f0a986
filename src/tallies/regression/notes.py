"""What a reader of a fit must know, in plain sentences."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tallies.arrays import Booleans, Floats
from tallies.distributions import Normal
from tallies.errors import listing
from tallies.inference import difference_curvature
from tallies.inference.target import VALUE
from tallies.regression import likelihood
from tallies.regression.layout import Layout
from tallies.regression.model import Approximation, Model
from tallies.regression.parameters import Parameters
from tallies.regression.priors import JointPrior, Prior

FEW_GROUPS = 5
VAGUE_SD = 100.0
LIKELIHOOD_GAIN = 1.0  # what the extra spread must add to the log likelihood, to be said to show

METHODS = {
    "chains": "Hamiltonian Monte Carlo",
    "proposals": "importance resampling",
    "normal": "independent draws from the normal approximation",
    "skewed": "independent draws from the skew-corrected normal approximation",
    "independent": "independent draws from the prior",
}


def on_method(method: str) -> Iterator[str]:
    if method in ("normal", "skewed"):
        yield (
            f"These are {METHODS[method]}, whose error was measured against the exact posterior "
            "and is smaller than the Monte Carlo error."
        )


def on_identification(
    model: Model, plain: Approximation, final: Approximation, widened: Mapping[str, float]
) -> Iterator[str]:
    """Collinearity and separation, without the groups; and parameters that the prior decides."""
    layout = model.layout
    names = np.array([name.text for name in layout.names])
    is_coefficient = np.array(
        [name.predictor != "cutpoints" and not name.is_positive for name in layout.names], bool
    )
    prior_share = _prior_share(layout, model.widened(widened), final)
    if not (is_coefficient & (prior_share > 0.02)).any():
        return

    collinear = _collinear(model)
    if collinear.any():
        yield (
            f"The data cannot tell {listing(names[collinear])} apart: their columns are collinear "
            "or constant, so the prior decides how the effect is shared among them."
        )
    separated = _unbounded(model, plain) & ~collinear
    if separated.any():
        yield (
            f"There is separation: the data set no limit on {listing(names[separated])}, as some "
            "rows' outcomes are all at one extreme. The prior decides how far the estimate goes."
        )
    decided = (prior_share > 0.5) & is_coefficient & ~collinear & ~separated
    if decided.any():
        yield f"The prior says more than the data do about {listing(names[decided])}."


def _variances(layout: Layout, covariance: Floats) -> Floats:
    return np.vecdot(layout.to_user @ covariance, layout.to_user)


def _prior_share(layout: Layout, priors: Sequence[Prior], found: Approximation) -> Floats:
    """How much of each parameter's precision comes from the prior."""
    mode, covariance = found.mode, found.covariance
    prior = difference_curvature(JointPrior(priors, len(mode)), mode).precision
    return _variances(layout, covariance @ prior @ covariance) / _variances(layout, covariance)


def _collinear(model: Model) -> Booleans:
    """The parameters that change along a direction which changes no linear predictor."""
    layout = model.layout
    involved = np.zeros(len(layout.names), dtype=bool)
    for name in model.design.recipe.columns:
        values, vectors = np.linalg.eigh(model.blocks.total(likelihood.gram, name)[0])
        null = vectors[:, values <= 1e-11 * values.max(initial=0)]
        to_user = layout.to_user[:, layout.spans[name]]
        change = np.linalg.norm(to_user @ null, axis=1)
        own = [each.predictor == name for each in layout.names]
        involved |= own & (change > 1e-5 * np.linalg.norm(to_user, axis=1))
    return involved


def _unbounded(model: Model, plain: Approximation) -> Booleans:
    """The coefficients of the mean whose sd grows with the prior's, when that is made vague."""
    layout = model.layout
    of_mean = np.array([name.predictor == "mean" for name in layout.names])
    vague = [
        Prior(Normal(0, VAGUE_SD), own) if name.predictor in ("mean", "cutpoints") else prior
        for prior, own, name in zip(model.priors, layout.own, layout.names, strict=True)
    ]
    loose = model.plain(vague, plain.mode, tolerance=0.05).covariance
    if np.linalg.eigvalsh(loose[layout.spans["mean"], layout.spans["mean"]]).max() < VAGUE_SD:
        return np.zeros_like(of_mean)  # a tight prior was lifted, and the data took over
    return of_mean & (_variances(layout, loose) > 25 * _variances(layout, plain.covariance))


def on_widening(widened: Mapping[str, float]) -> Iterator[str]:
    if widened:
        yield f"The default prior of {listing(widened)} was widened, as the data lie far beyond it."


def on_dispersion(
    model: Model, draws: Mapping[str, Floats], parameters: Parameters
) -> Iterator[str]:
    spread = model.family.dispersion
    if spread is None:
        return
    if model.family.outcome == "successes" and model.totals.trials <= model.totals.observations:
        yield (
            f"The {spread.name} is not identified, since every row has one trial: it only "
            f"repeats its prior, and the {spread.plain} family is the same model."
        )
    elif any(name.is_positive for name in model.layout.names):
        low, high = np.quantile(draws[spread.name], [0.05, 0.95])
        if high > 2 * low and _gain(model, parameters, spread.power) < LIKELIHOOD_GAIN:
            yield (
                f"No overdispersion shows: the {spread.plain} family fits as well, and the prior "
                f"decides how {'large' if spread.power < 0 else 'small'} the {spread.name} may be."
            )


def _gain(model: Model, parameters: Parameters, power: float) -> float:
    """The typical log likelihood of some draws, less that with their extra spread taken away."""
    some = parameters[:: len(parameters) // 15]
    limit = np.full((len(some), 1), -15 / power)
    without = replace(some, coefficients={**some.coefficients, "dispersion": limit})
    values = [
        model.blocks.total(likelihood.log_likelihood, each, VALUE)[0] for each in (some, without)
    ]
    return float(np.median(values[0] - values[1]))


def on_groups(model: Model) -> Iterator[str]:
    sizes = {term.factor: len(term.labels) for term in model.design.recipe.groups}
    for factor, size in sizes.items():
        if size < FEW_GROUPS:
            yield (
                f"{factor!r} has only {size} group{'s' * (size > 1)}, so the prior has a large "
                "say in how much its groups differ."
            )
