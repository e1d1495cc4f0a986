"""The covariance of one term's effects: its coordinates and its prior.

The coordinates are the log sds and then, below the diagonal, w. Row k of the Cholesky factor L
is sd_k times the unit vector along (sinh w_k1, ..., 1); for two effects, w is Fisher's z. With c
the last entries of those unit vectors, the LKJ(η) density of w for q effects is
Π c^ν Π cosh w with ν = q - 1 + 2η, its Jacobian included.

LKJ(η) is a Wishart matrix of ν degrees of freedom, with each row scaled to a length of 1. The
default prior scales the orthonormal contrasts of a factor together instead, and gives the root of
their mean variance the prior of one sd. No rotation among them changes it, so no level is special.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tallies.arrays import Floats, times
from tallies.design import GroupTerm
from tallies.distributions import LKJ, HalfStudentT
from tallies.errors import InputError
from tallies.regression.names import cor_names, sd_names
from tallies.regression.priors.given import GivenPriors
from tallies.regression.priors.joint import log_scale_kernel
from tallies.terms.parameters import LKJ_ETA, SD_DF, SD_SCALE, positive_draws, positive_text


class Covariance:
    """The sds and correlations of one term's effects, in the frame that their priors speak of.

    That is the user's units where any of the term's priors is given. Otherwise it is the
    standardised columns, which makes the defaults blind to a predictor's units and origin.

    Attributes:
        from_frame: Turns effects in the frame into those of the standardised columns.
        size: The number of its coordinates.
        shape, kept_shape: Those of one draw's effects, and of what is `kept` of its factor.
        spread: S, such that the effects add a variance of trace(Lᵀ S L) to the linear predictor.
    """

    def __init__(
        self, term: GroupTerm, given: GivenPriors, spread: Floats | None, levels_alike: bool
    ) -> None:
        """`spread` holds the mean squares and products of the columns, where a prior needs them."""
        self.term, self.width = term, len(term.columns.names)
        sds, cors = sd_names(term), cor_names(term)
        self.names, self.size = sds + cors, len(sds + cors)
        self.shape, self.kept_shape = (self.width, len(term.labels)), (self.width, self.width)
        self._below = np.tril_indices(self.width, -1)
        self._diagonal = np.arange(self.width)

        found = [given.find(name, "sd") for name in sds]
        lkj = [prior for name in cors if (prior := given.find(name, "cor")) is not None]
        if lkj and (len(lkj) < len(cors) or len({prior.text for prior in lkj}) > 1):
            raise InputError(
                f"The correlations of {term.factor!r} share one LKJ prior. Give it under 'cor'."
            )
        standardised = not lkj and all(prior is None for prior in found)
        self._frame = np.eye(self.width) if standardised else term.columns.to_user
        self.sd_priors = [
            HalfStudentT(SD_DF, SD_SCALE * float(np.linalg.norm(row))) if prior is None else prior
            for prior, row in zip(found, self._frame, strict=True)
        ]
        self._pooling = np.eye(self.width)  # averages the variances that share one prior
        for columns, distances in term.columns.levels if standardised and levels_alike else ():
            block = np.ix_(columns, columns)  # in the unit of a difference between two levels
            self._frame[block] = np.linalg.cholesky(2 * distances.T @ distances).T
            self._pooling[block] = 1 / len(columns)
        self.from_frame = np.linalg.inv(self._frame)
        self.spread = None if spread is None else self.from_frame.T @ spread @ self.from_frame
        self.lkj = lkj[0] if lkj else LKJ(LKJ_ETA)
        plain = not standardised or term.columns.names == ("Intercept",)
        suffix = "" if plain else " on the standardised scale"
        texts = [positive_text(prior) for prior in self.sd_priors]
        texts += [repr(self.lkj)] * len(cors)
        self.texts = {name: text + suffix for name, text in zip(self.names, texts, strict=True)}
        for column in np.flatnonzero(self._pooling.diagonal() < 1):
            self.texts[sds[column]] += ", for all levels alike"

    def start(self, log_sd: float) -> Floats:
        """The point at which the standardised columns' effects are independent, with this sd."""
        factor = np.linalg.qr(self._frame.T).R.T
        factor = factor * np.sign(factor.diagonal())
        slopes = (factor / factor.diagonal()[:, None])[self._below]
        return np.append(log_sd + np.log(np.linalg.norm(factor, axis=1)), np.arcsinh(slopes))

    def factor(self, free: Floats) -> Floats:
        """L, as (draw, column, column)."""
        sds = np.exp(free[:, : self.width, None])
        if self.width == 1:
            return sds
        rows = np.zeros((len(free), self.width, self.width))
        rows[:, self._diagonal, self._diagonal] = 1
        rows[:, *self._below] = np.sinh(free[:, self.width :])
        return rows * (sds / np.sqrt(np.vecdot(rows, rows))[..., None])

    def prior(self, free: Floats, factor: Floats) -> tuple[Floats, Callable[[Floats], Floats]]:
        """The log prior of `free`; and a function from slopes in L to the whole gradient there."""
        if self.width == 1:
            value, slope = log_scale_kernel(self.sd_priors[0], free)
            return value[:, 0], lambda slopes: slope + slopes[:, 0] * factor[:, 0]

        log_sds, w = free[:, : self.width], free[:, self.width :]
        excess = self._excess(np.exp(2 * log_sds))
        pooled, shares = log_sds - np.log(excess) / 2, self._pooling.diagonal()
        kernels = [log_scale_kernel(prior, pooled[:, k]) for k, prior in enumerate(self.sd_priors)]
        sd_values, sd_slopes = np.array(kernels).transpose(1, 2, 0) * shares
        power, diagonal = self._freedom, factor[:, self._diagonal, self._diagonal]
        value = (sd_values + power * (np.log(diagonal) - pooled)).sum(axis=1)
        sd_slopes = excess * sd_slopes + power * (1 - excess)

        def pullback(slopes: Floats) -> Floats:
            by_log_sd = np.vecdot(slopes, factor)
            along = (by_log_sd + power) * np.exp(-2 * log_sds)
            by_sinh = (slopes - factor * along[..., None]) * diagonal[..., None]
            by_w = by_sinh[:, *self._below] * np.cosh(w) + np.tanh(w)
            return np.concatenate([by_log_sd + sd_slopes, by_w], axis=1)

        return value + np.log(np.cosh(w)).sum(axis=1), pullback

    @property
    def _freedom(self) -> float:
        return self.width - 1 + 2 * self.lkj.eta

    def _excess(self, variances: Floats) -> Floats:
        """Each variance over the mean of those that share its prior."""
        return variances / (variances @ self._pooling)

    def frames(self, factor: Floats) -> tuple[Floats, Floats]:
        """For one estimate: the basis of `Order`, and what makes a factor relative to it."""
        return self.from_frame @ factor, np.linalg.inv(factor)

    def variance(self, factor: Floats) -> Floats | float:
        """What the term adds to that of the linear predictor, if a prior needs that."""
        if self.spread is None:
            return 0.0
        return (times(self.spread, factor) * factor).sum(axis=(1, 2))

    def variance_slopes(self, factor: Floats) -> Floats | float:
        return 0.0 if self.spread is None else 2 * times(self.spread, factor)

    def kept(self, factor: Floats) -> Floats:
        """The factor for the standardised columns."""
        return self.from_frame @ factor

    def restored(self, kept: Floats) -> Floats:
        return self._frame @ kept

    def draw_factor(self, count: int, rng: np.random.Generator) -> Floats:
        """LKJ by partial correlations (Lewandowski, Kurowicka and Joe, 2009), times the sds."""
        factor = np.zeros((count, self.width, self.width))
        for row, prior in enumerate(self.sd_priors):
            left = positive_draws(prior, count, rng)
            for column in range(row):
                shape = self.lkj.eta + (self.width - 2 - column) / 2
                partial = 2 * rng.beta(shape, shape, count) - 1
                factor[:, row, column] = left * partial
                left = left * np.sqrt(1 - partial**2)
            factor[:, row, row] = left
        if (self._pooling.diagonal() < 1).any():
            sds, first = np.linalg.norm(factor, axis=2), self._pooling.argmax(axis=1)
            excess = self._excess(rng.chisquare(self._freedom, sds.shape))
            factor *= (sds[:, first] * np.sqrt(excess) / sds)[..., None]
        return factor

    def draw_effects(self, factor: Floats, rng: np.random.Generator) -> Floats:
        return self.kept(factor) @ rng.standard_normal((len(factor), *self.shape))

    def log_density(self, root: Floats) -> Floats:
        """The log prior of the sds and correlations themselves, from `Parameters.factors`."""
        rows = self._frame @ root
        sds = np.sqrt(np.vecdot(rows, rows) @ self._pooling)
        kernels = [prior.log_kernel(sds[:, k])[0] for k, prior in enumerate(self.sd_priors)]
        value = self._pooling.diagonal() @ kernels
        return value + 2 * (self.lkj.eta - 1) * np.linalg.slogdet(rows / sds[..., None])[1]

    def shown(self, factor: Floats) -> Floats:
        """The sds and correlations in the user's units, in the order of `names`."""
        rows = self.term.columns.to_user @ self.from_frame @ factor
        sds = np.sqrt(np.vecdot(rows, rows))
        if self.width == 1:
            return sds
        rows /= sds[..., None]
        return np.hstack([sds, (rows @ rows.mT)[:, *np.triu_indices(self.width, 1)]])


def added_variance(priors: Sequence[Any], factors: Sequence[Floats]) -> Any:
    """What the terms add to the variance of the linear predictor, if a prior needs that."""
    return sum(each.variance(factor) for each, factor in zip(priors, factors, strict=True))
