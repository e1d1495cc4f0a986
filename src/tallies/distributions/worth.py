"""What a conjugate prior is worth in data, and how to keep it from overruling them."""

from itertools import combinations
from typing import Any

import numpy as np

from tallies.arrays import Floats
from tallies.distributions import checks
from tallies.distributions.base import quietly
from tallies.distributions.beta import Beta
from tallies.distributions.gamma import Gamma
from tallies.distributions.mixture import Mixture, components, parse_belief
from tallies.errors import InputError
from tallies.special.sums import gauss_rule


def effective_size(prior: Any) -> float:
    """E[the prior's information / one observation's], on the log-odds or log axis.

    A component is worth a + b, or its rate. A mixture is worth their average, less the variance
    between the slopes of their log densities, in units of one observation's information.
    Shapes near or below 1 can make that variance exceed the average, even without bound. The size
    is then that of one Beta or Gamma with the mixture's mean and variance.
    """
    family, parts = _conjugate_parts(prior, "effective_size")
    size = sum(np.exp(log_weight) * _counts(part)[1] for log_weight, part in parts)
    if len(parts) == 1:
        return float(size)
    edges = prior.knots[prior.knots < (1 - 1e-13 if family is Beta else np.inf)]
    nodes, weights = gauss_rule(8)
    x, widths = (
        edges[:-1, None] + np.diff(edges)[:, None] * nodes,
        np.diff(edges)[:, None] * weights,
    )
    for (first, a), (second, b) in combinations(parts, 2):
        count, total = np.subtract(_counts(a), _counts(b))
        if _is_unbounded([_ends(part) for _, part in parts], _ends(a), _ends(b)):
            return _by_moments(prior, family)
        with quietly():
            shared = np.exp(first + a.logpdf(x) + second + b.logpdf(x) - prior.logpdf(x))
            terms = widths * shared * (count - total * x) ** 2 / (x * (1 - x / prior.support()[1]))
        size -= terms[np.isfinite(terms)].sum()
    return float(size) if size > 0 else _by_moments(prior, family)


def robust(prior: Any, weight: float, vague: Any) -> Mixture:
    family, parts = _conjugate_parts(prior, "robust")
    weight = checks.single("weight", checks.fraction("weight", weight))
    if vague is None:
        vague = Beta(1, 1) if family is Beta else Gamma(1, 1 / prior.mean())
    vague = parse_belief(vague) if isinstance(vague, str) else vague
    if not isinstance(vague, family) or vague.batch_shape:
        raise InputError(f"vague is {vague!r}; give one {family.__name__}, like the rest.")
    log_weights, kept = zip(*parts, strict=True)
    return Mixture([*kept, vague], [*np.exp(log_weights) * (1 - weight), weight])


def _conjugate_parts(prior: Any, job: str) -> tuple[Any, list[tuple[float, Any]]]:
    prior._require_single(job)
    parts = components(prior)
    for family in (Beta, Gamma):
        if all(isinstance(part, family) for _, part in parts):
            return family, parts
    raise InputError(
        f"{job} needs Betas or Gammas, and not {prior!r}. Mixture.from_draws makes such a mixture."
    )


def _counts(part: Beta | Gamma) -> tuple[Floats, Floats]:
    """The count and the size that it stands for."""
    return (part.a, part.concentration) if isinstance(part, Beta) else (part.shape, part.rate)


def _ends(part: Beta | Gamma) -> Floats:
    """The power with which its tail falls at each finite end."""
    return np.array([part.a, part.b] if isinstance(part, Beta) else [part.shape])


def _is_unbounded(every: list[Floats], first: Floats, second: Floats) -> bool:
    return bool(((first + second - np.min(every, axis=0) <= 1) & (first != second)).any())


def _by_moments(prior: Any, family: Any) -> float:
    return float(_counts(family(mean=prior.mean(), sd=prior.std()))[1])
