"""What a reader of a fit must know, in plain sentences."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tallies.arrays import Floats
from tallies.errors import listing
from tallies.inference.diagnostics import sorted_quantiles
from tallies.regression.identification import Undetermined
from tallies.regression.model import Approximation, Model
from tallies.regression.parameters import Parameters

FEW_GROUPS = 5
SMALL_MODE = 0.01  # a share of the draws that shows in no interval
LIKELIHOOD_GAIN = 1.0  # what the extra spread must add to the log likelihood, to be said to show

METHODS = {
    "chains": "Hamiltonian Monte Carlo",
    "proposals": "importance resampling",
    "normal": "a normal approximation, checked against the exact posterior",
    "skewed": "a skewed normal approximation, checked against the exact posterior",
    "independent": "independent draws from the prior",
}
INTEGRATED = ", with the groups integrated out"
NO_OVERDISPERSION = "No overdispersion shows"

type Likelihood = Callable[[Parameters], Floats]


def on_identification(model: Model, flags: Undetermined, prior_share: Floats) -> Iterator[str]:
    names = np.array([name.text for name in model.layout.names])
    if flags.collinear.any():
        yield (
            f"The data cannot tell {listing(names[flags.collinear])} apart: their columns are "
            "collinear or constant, so the prior decides how the effect is shared among them."
        )
    if flags.separated.any():
        yield (
            f"There is separation: the data set no limit on {listing(names[flags.separated])}, as "
            "some rows' outcomes are all at one extreme. The prior decides how far that goes."
        )
    decided = (
        model.layout.is_coefficient & (prior_share > 0.5) & ~flags.collinear & ~flags.separated
    )
    if decided.any():
        yield f"The prior says more than the data do about {listing(names[decided])}."


def on_modes(model: Model, modes: Sequence[Approximation], shares: Floats) -> Iterator[str]:
    """Names the parameter that tells the two heaviest apart best."""
    first, second, *_ = order = np.argsort(-np.append(shares, 0))
    if second == len(shares) or shares[second] < SMALL_MODE:
        return
    a, b = modes[first].peak, modes[second].peak
    sds = np.linalg.norm(a.factor, axis=1) + np.linalg.norm(b.factor, axis=1)
    names = [name for each in model.covariances for name in each.names[: each.size]]
    names += [name.text for name in model.layout.names]
    name = names[np.argmax(np.abs(a.centre - b.centre) / sds)]
    held = [f"{share:.0%}" for share in shares[order[order < len(shares)]] if share >= SMALL_MODE]
    yield (
        f"The posterior has {len(held)} separate modes, with {', '.join(held[:-1])} and {held[-1]} "
        f"of the draws. They explain the data in different ways, and differ most in {name!r}. "
        "An interval may span values between them that neither supports: see `plot('prior')`."
    )


def on_dispersion(
    model: Model, draws: Mapping[str, Floats], parameters: Parameters, likelihood: Likelihood
) -> Iterator[str]:
    spread = model.family.dispersion
    if spread is None or spread.plain is None or not model.totals.outcome:
        return
    if reason := model.family.hidden_spread(model.totals):
        yield (
            f"The {spread.name} is not identified, since {reason}: it only "
            f"repeats its prior, and the {spread.plain} family is the same model."
        )
    elif any(name.is_positive for name in model.layout.names):
        low, high = sorted_quantiles(np.sort(draws[spread.name], None), (0.05, 0.95))
        if high > 2 * low and _gain(likelihood, parameters, spread.power) < LIKELIHOOD_GAIN:
            yield (
                f"{NO_OVERDISPERSION}: the {spread.plain} family fits as well, and the prior "
                f"decides how {'large' if spread.power < 0 else 'small'} the {spread.name} may be."
            )


def _gain(likelihood: Likelihood, parameters: Parameters, power: float) -> float:
    """The typical log likelihood of some draws, less that with their extra spread taken away."""
    some = parameters[:: len(parameters) // 15]
    limit = np.full((len(some), 1), -15 / power)
    without = replace(some, coefficients={**some.coefficients, "dispersion": limit})
    return float(np.median(likelihood(some) - likelihood(without)))


def on_prior_alone(model: Model) -> Iterator[str]:
    has_intercept = any(name.kind == "Intercept" for name in model.layout.names)
    pooled = has_intercept and model.given.find("Intercept", "Intercept") is None
    if pooled and not model.design.recipe.support.observed:
        centre = model.family.without_outcome(model.totals)[1]
        yield (
            f"With no outcome in the table, the intercept's default prior is centred on {centre}. "
            "A fit centres it on the pooled rate."
        )


def on_groups(model: Model) -> Iterator[str]:
    sizes = {term.factor: len(term.labels) for term in model.design.recipe.groups}
    for factor, size in sizes.items():
        if size < FEW_GROUPS:
            yield (
                f"{factor!r} has only {size} groups, so the prior has a large "
                "say in how much its groups differ."
            )
