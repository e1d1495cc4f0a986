"""Linear predictors and means of rows whose groups the fit may not have seen."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tallies.arrays import Booleans, Floats
from tallies.design import GroupRows, Rows
from tallies.families import Family, Linear
from tallies.regression.parameters import Parameters, linear_predictors


def mean_over_new_groups(family: Family, parameters: Parameters, rows: Rows) -> Floats:
    """The family's mean, with the effects of unseen groups averaged out."""
    linear, unseen = _seen_part(parameters, rows)
    if not any(each.any() for each in unseen):
        return family.mean(linear)
    masked = [group.matrix * new for group, new in zip(rows.groups, unseen, strict=True)]
    return family.marginal_mean(linear, _variance(parameters, masked))


def population_mean(family: Family, parameters: Parameters, rows: Rows) -> Floats:
    """The family's mean, averaged over the distribution of every group effect."""
    variance = _variance(parameters, [group.matrix for group in rows.groups])
    return family.marginal_mean(typical(parameters, rows), variance)


def typical(parameters: Parameters, rows: Rows) -> Linear:
    """The linear predictors with every group effect at zero."""
    return linear_predictors(replace(parameters, effects=()), rows)


def in_random_groups(parameters: Parameters, rows: Rows, rng: np.random.Generator) -> Linear:
    """The linear predictors if each row were in new groups of its own."""
    linear = typical(parameters, rows)
    sd = np.sqrt(_variance(parameters, [group.matrix for group in rows.groups]))
    return linear._replace(mean=rng.normal(linear.mean, sd))


def in_own_groups(parameters: Parameters, rows: Rows, seed: int) -> Linear:
    """The linear predictors with each group's effects; those of an unseen group are drawn.

    An unseen group has a random stream of its own, so all its rows share its effects, whichever
    block they are computed in, and no effects need be stored.
    """
    linear, unseen = _seen_part(parameters, rows)
    for term, (group, factor) in enumerate(zip(rows.groups, parameters.factors, strict=True)):
        for label in np.unique(group.index[unseen[term]]):
            members = np.flatnonzero(group.index == label)
            stream = np.random.SeedSequence(seed, spawn_key=(term, label))
            normals = np.random.default_rng(stream).standard_normal(factor.shape[:2])
            effects = np.einsum("dij,dj->di", factor, normals)
            linear.mean[:, members] += effects @ group.matrix[:, members]
    return linear


def _seen_part(parameters: Parameters, rows: Rows) -> tuple[Linear, list[Booleans]]:
    """The linear predictors with unseen groups at zero; and for each term, the unseen rows."""
    unseen = [
        group.index >= effects.shape[-1]
        for group, effects in zip(rows.groups, parameters.effects, strict=True)
    ]
    seen = tuple(
        GroupRows(np.where(new, 0, group.index), group.matrix * ~new)
        for group, new in zip(rows.groups, unseen, strict=True)
    )
    return linear_predictors(parameters, replace(rows, groups=seen)), unseen


def _variance(parameters: Parameters, matrices: Sequence[Floats]) -> Floats:
    """The variance that all group terms together add to the linear predictor, (draw, row)."""
    return np.sum(
        [
            np.square(factor.mT @ matrix).sum(axis=1)
            for factor, matrix in zip(parameters.factors, matrices, strict=True)
        ],
        axis=0,
    )
