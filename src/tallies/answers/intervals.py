"""Parameters and group effects one at a time: their intervals and their densities."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from tallies.answers.words import Words
from tallies.arrays import Floats, quantile_levels, spans
from tallies.inference.diagnostics import diagnose, sorted_quantiles
from tallies.regression.parameters import Parameters
from tallies.regression.record import Fitted
from tallies.regression.summary import BATCH_CELLS

GRID, SMOOTHED_DRAWS = 120, 2000
# A positive parameter whose tail reaches this many medians is shown on a log scale.
LONG_TAIL = 20


class GroupEffects(NamedTuple):
    """One column of one group term: the groups' `labels` and `band`, from lowest to highest.

    `at_means` marks an intercept that is taken at the means of the term's other columns.
    """

    factor: str
    term: str
    labels: tuple[str, ...]
    band: Floats
    at_means: bool

    def titled(self, words: Words) -> str:
        return (
            words.parameter(f"{self.term} by {self.factor}")
            + self.at_means * ", at the predictors' means"
        )


class Densities(NamedTuple):
    """A prior and a posterior on a grid. If `logged`, they are densities of the logarithm."""

    grid: Floats
    prior: Floats
    posterior: Floats
    logged: bool


def thinned[Draws: (Floats, Parameters)](draws: Draws, enough: int) -> Draws:
    """Evenly spaced draws: at least `enough` if there are so many, and under twice that."""
    return draws[:: max(len(draws) // enough, 1)]


def band(draws: Floats, mass: float = 0.95) -> Floats:
    """The median and the interval's ends along the last axis, as (3, ...)."""
    return sorted_quantiles(np.sort(draws, axis=-1), quantile_levels(mass))


def parameter_band(fit: Fitted, names: Sequence[str], mass: float = 0.95) -> Floats:
    return band(np.array([fit.draws[name].ravel() for name in names]), mass)


def least_informed(fit: Fitted, prior: Fitted, count: int) -> list[str]:
    """The parameters whose posteriors are widest beside their priors, in the model's order."""
    names = list(fit.draws)
    before, after = (np.ptp(parameter_band(each, names), axis=0) for each in (prior, fit))
    return [names[at] for at in sorted(np.argsort(before / after)[:count])]


def mixing(fit: Fitted) -> tuple[Floats, Floats]:
    """Each parameter's effective sample size, the lesser of bulk and tail; and its R-hat."""
    draws = np.array(list(fit.draws.values()))
    found = diagnose(draws)
    return np.minimum(found.bulk, found.tail), found.rhat


def ranked_groups(fit: Fitted) -> Iterator[GroupEffects]:
    """The intervals of `Fit.group_effects`, but with intercepts at the predictors' means.

    At zero, which may be far from the data, groups would be ranked by their slopes alone.
    A mere sample of the groups is not ranked.
    """
    if fit.design.table.is_sample:
        return
    for term, effects in zip(fit.design.recipe.groups, fit.parameters.effects, strict=True):
        parts = spans(len(term.labels), BATCH_CELLS // effects[..., 0].size)
        to_shown = term.columns.to_user.copy()
        moved = term.columns.has_intercept and len(to_shown) > 1
        if moved:
            to_shown[0] = np.eye(len(to_shown))[0]
        bands = np.hstack([band((to_shown @ effects[..., part]).T) for part in parts])
        for at, name in enumerate(term.columns.names):
            order = np.argsort(bands[0, :, at], kind="stable")
            labels = tuple(term.labels[group] for group in order)
            yield GroupEffects(term.factor, name, labels, bands[:, order, at], moved and at == 0)


def densities(prior: Floats, posterior: Floats) -> Densities:
    """Smoothed densities of one parameter's draws, over the posterior and the prior around it."""
    both = [thinned(draws.ravel(), SMOOTHED_DRAWS) for draws in (prior, posterior)]
    least, most = min(map(np.min, both)), max(map(np.max, both))
    logged = bool(least > 0 and max(map(_tail_length, both)) > LONG_TAIL)
    if logged:
        both, walls = [np.log(draws) for draws in both], (-np.inf, np.inf)
    elif least >= 0:
        walls = (0, np.inf)
    else:
        walls = (-1, 1) if -1 <= least < -0.9 and 0.9 < most <= 1 else (-np.inf, np.inf)
    (_, prior_low, prior_high), (_, low, high) = (band(draws, 0.998) for draws in both)
    width = high - low
    start = np.clip(prior_low, low - width, low - width / 10)
    stop = np.clip(prior_high, high + width / 10, high + width)
    grid = np.linspace(max(start, walls[0]), min(stop, walls[1]), GRID)
    before, after = (_smoothed(draws, grid, walls) for draws in both)
    return Densities(np.exp(grid) if logged else grid, before, after, logged)


def _tail_length(draws: Floats) -> float:
    median, _, reach = band(draws, 0.99)
    return reach / median


def _smoothed(draws: Floats, grid: Floats, walls: tuple[float, float]) -> Floats:
    """A normal kernel estimate, reflected at the ends of the support."""
    _, lower, upper = band(draws, 0.5)
    bandwidth = (upper - lower) * len(draws) ** -0.2
    images = np.hstack([draws, *(2 * wall - draws for wall in walls if np.isfinite(wall))])
    distances = np.minimum(np.abs(grid[:, None] - images) / bandwidth, 30)
    return np.exp(distances**2 / -2).sum(axis=1) / (len(draws) * bandwidth * np.sqrt(2 * np.pi))
