"""The prior of a term's hyperparameters, in the form that `Covariance` has for a group term."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from tallies.arrays import Floats, consecutive
from tallies.distributions import HalfStudentT, parse_prior
from tallies.families import Predictor
from tallies.regression.priors.covariance import Covariance
from tallies.regression.priors.given import GivenPriors
from tallies.terms.base import Term
from tallies.terms.parameters import Hyperparameter
from tallies.terms.structures import Independent

# Slopes in the few hyperparameters come from central differences, so that no kind of term has to
# supply them. Only forces depend on them, and never the density's value.
DIFFERENCE = 1e-4
LIGHT_DF = 10


class Hyperprior:
    """Its *factor*, (draw, 1, entry), is the settings, the hyperparameters, then the variance.

    Attributes:
        noise: Its predictor's `Predictor.noise`.
    """

    def __init__(
        self,
        term: Term,
        given: GivenPriors,
        predictor: Predictor,
        outcomes: Floats,
        weight: float = 0,
        earlier: Mapping[str, str] = frozendict(),
    ) -> None:
        """`outcomes` is their number for each value, and `earlier` holds an earlier fit's `texts`.

        `weight` is the term's loading on the mean, where a prior needs the variance.
        """
        self.term, self.structure, self._weight = term, term.structure(), weight
        self.noise = predictor.noise
        self._parts = parts = term.hyperparameters()
        self._priors = [
            given.find(each.names[0], each.kind) or self._default(each, outcomes, earlier)
            for each in parts
        ]
        self.names = [name for each in parts for name in each.names]
        self.texts = {
            name: each.describe(prior)
            for each, prior in zip(parts, self._priors, strict=True)
            for name in each.names
        }
        self._spans = consecutive(each.size for each in parts)
        self.size = self._spans[-1].stop
        self.shape, self.kept_shape = (1, term.size), (1, len(self.names))
        self._nudges = DIFFERENCE * np.vstack([np.eye(self.size), -np.eye(self.size)])[:, None]

    def start(self, log_sd: float) -> Floats:
        return np.concatenate([each.start(log_sd) for each in self._parts])

    def factor(self, free: Floats) -> Floats:
        parts = zip(self._parts, self._spans, self._priors, strict=True)
        hyper = [each.natural(free[:, span], prior) for each, span, prior in parts]
        return self.restored(np.concatenate(hyper, axis=1)[:, None])

    def prior(self, free: Floats, factor: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
        def pullback(slopes: Floats) -> Floats:
            nudged = (free + self._nudges).reshape(-1, self.size)
            factors = self.factor(nudged).reshape(2, self.size, len(free), -1)
            up, down = self._log_prior(nudged).reshape(2, self.size, -1)
            change = up - down + np.vecdot(factors[0] - factors[1], slopes[:, 0])
            return change.T / (2 * DIFFERENCE)

        return self._log_prior(free), pullback

    def frames(self, factor: Floats) -> tuple[Floats, Floats]:
        """See `Covariance.frames`. Only independent values are held in units of their sd."""
        unit = factor[:, :1] if isinstance(self.structure, Independent) else np.ones((1, 1))
        return unit, 1 / unit

    def variance(self, factor: Floats) -> Floats | float:
        return self._weight * factor[:, 0, -1] if self._weight else 0.0

    def variance_slopes(self, factor: Floats) -> Floats:
        return self._weight * np.eye(1, factor.shape[-1], factor.shape[-1] - 1)

    def settings(self, factor: Floats) -> Floats:
        return factor[..., 0, : -len(self.names) - 1]

    def log_density(self, hyper: Floats) -> Floats:
        """The log prior of the hyperparameters themselves, from (draw, name)."""
        spans = consecutive(len(each.names) for each in self._parts)
        parts = zip(self._parts, spans, self._priors, strict=True)
        return np.hstack([x.log_density(hyper[:, span], prior) for x, span, prior in parts]).sum(1)

    def shown(self, factor: Floats) -> Floats:
        return self.kept(factor)[:, 0]

    def kept(self, factor: Floats) -> Floats:
        return factor[..., -len(self.names) - 1 : -1]

    def restored(self, kept: Floats) -> Floats:
        settings = self.structure.settings(kept[:, 0])
        variance = self.structure.variance(settings)[:, None]
        return np.concatenate([settings, kept[:, 0], variance], axis=1)[:, None]

    def draw_factor(self, count: int, rng: np.random.Generator) -> Floats:
        pairs = zip(self._parts, self._priors, strict=True)
        return self.restored(np.hstack([x.draw(prior, count, rng) for x, prior in pairs])[:, None])

    def draw_effects(self, factor: Floats, rng: np.random.Generator) -> Floats:
        return self.structure.draw(self.settings(factor), self.term.size, rng)[:, None]

    def _default(self, part: Hyperparameter, outcomes: Floats, earlier: Mapping[str, str]) -> Any:
        """Single outcomes set no limit on the sd of noise, so a heavy tail would go unchecked.

        Every coefficient grows with that sd, and its interval would only repeat the tail.
        """
        if not (self.noise and self.term.is_noise and part.kind == "sd"):
            return part.default
        if earlier:
            return parse_prior(earlier[part.names[0]])
        is_single = np.mean(outcomes[outcomes > 0] < 2) > 0.5
        return HalfStudentT(LIGHT_DF, round(self.noise**0.5, 1)) if is_single else part.default

    def _log_prior(self, free: Floats) -> Floats:
        parts = zip(self._parts, self._spans, self._priors, strict=True)
        logs = [each.log_prior(free[:, span], prior) for each, span, prior in parts]
        return np.concatenate(logs, axis=1).sum(axis=1)


type TermPrior = Covariance | Hyperprior
