"""Linear predictors and means of rows whose groups the fit may not have seen."""

from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from tallies.arrays import Booleans, Floats
from tallies.design import Rows
from tallies.families import Linear, Noise
from tallies.regression.parameters import Parameters, add_loaded, linear_predictors


class HasMean(Protocol):
    """A family, or a quantity that stands in for one."""

    def mean(self, linear: Linear) -> Floats: ...

    def marginal_mean(self, linear: Linear, noise: Noise) -> Floats: ...


def mean_over_new_groups(family: HasMean, parameters: Parameters, rows: Rows) -> Floats:
    """The family's mean, with the effects of unseen groups averaged out."""
    pairs = zip(rows.groups, parameters.effects, strict=True)
    if all(group.index.max(initial=0) < effects.shape[-1] for group, effects in pairs):
        return family.mean(linear_predictors(parameters, rows))
    linear, unseen = _seen_part(parameters, rows)
    masked = tuple(
        replace(group, matrix=group.matrix * new)
        for group, new in zip(rows.groups, unseen, strict=True)
    )
    return family.marginal_mean(linear, _noise(parameters, replace(rows, groups=masked)))


def population_mean(family: HasMean, parameters: Parameters, rows: Rows, seed: int = 0) -> Floats:
    """The family's mean, averaged over the distribution of every group effect."""
    return family.marginal_mean(typical(parameters, rows, seed), _noise(parameters, rows))


def group_variance(parameters: Parameters, rows: Rows) -> Floats:
    """What the group terms add to the variance of the mean's linear predictor, (draw, row)."""
    return np.zeros((len(parameters), len(rows))) + _noise(parameters, rows).variance()


def typical(parameters: Parameters, rows: Rows, seed: int = 0) -> Linear:
    """The linear predictors with every group effect at zero."""
    return linear_predictors(replace(parameters, effects=()), rows, seed)


def in_random_groups(
    parameters: Parameters, rows: Rows, rng: np.random.Generator, seed: int = 0
) -> Linear:
    """The linear predictors if each row were in new groups of its own."""
    linear = typical(parameters, rows, seed)
    for loadings, variance in _noise(parameters, rows).terms:
        add_loaded(linear, loadings, rng.normal(0, np.sqrt(variance)))
    return linear


def in_own_groups(parameters: Parameters, rows: Rows, seed: int) -> Linear:
    """The linear predictors with each group's effects; those of an unseen group are drawn.

    An unseen group has a random stream of its own, so all its rows share its effects, whichever
    block they are computed in, and no effects need be stored.
    """
    linear, unseen = _seen_part(parameters, rows, seed)
    for term, (group, factor) in enumerate(zip(rows.groups, parameters.factors, strict=True)):
        for label in np.unique(group.index[unseen[term]]):
            members = np.flatnonzero(group.index == label)
            stream = np.random.SeedSequence(seed, spawn_key=(term, int(label)))
            normals = np.random.default_rng(stream).standard_normal(factor.shape[:2])
            effects = np.einsum("dij,dj->di", factor, normals)
            for name in group.loadings.keys() & linear.keys():
                linear[name][:, members] += (
                    group.loadings[name] * effects @ group.matrix[:, members]
                )
    return linear


def _seen_part(parameters: Parameters, rows: Rows, seed: int = 0) -> tuple[Linear, list[Booleans]]:
    """The linear predictors with unseen groups at zero; and for each term, the unseen rows."""
    unseen = [
        group.index >= effects.shape[-1]
        for group, effects in zip(rows.groups, parameters.effects, strict=True)
    ]
    seen = tuple(
        replace(group, index=np.where(new, 0, group.index), matrix=group.matrix * ~new)
        for group, new in zip(rows.groups, unseen, strict=True)
    )
    return linear_predictors(parameters, replace(rows, groups=seen), seed), unseen


def _noise(parameters: Parameters, rows: Rows) -> Noise:
    """The variance that the group terms add, (draw, row), summed where they load alike."""
    variances: dict[tuple[tuple[str, float], ...], Any] = {}
    for factor, group in zip(parameters.factors, rows.groups, strict=True):
        key = tuple(group.loadings.items())
        variances[key] = variances.get(key, 0) + np.square(factor.mT @ group.matrix).sum(axis=1)
    return Noise([(dict(key), variance) for key, variance in variances.items()])
