"""Fits as `xarray.DataTree`s in the layout of ArviZ 1.x."""

from importlib.util import find_spec
from typing import Any

import numpy as np
lazy import xarray as xr

from tallies.answers.loo.likelihood import log_likelihood
from tallies.answers.observations import require_all_rows, used, used_weights
from tallies.arrays import BLOCK_CELLS, Integers, Seed, generator, spans
from tallies.errors import InputError, TalliesError
from tallies.regression.parameters import linear_predictors
from tallies.regression.record import Fitted
from tallies.version import __version__

MAX_POINTWISE_CELLS = 250_000_000
SAMPLE = ("chain", "draw")
OBSERVATION, LEVEL = "__obs__", "__level__"


def to_datatree(fit: Fitted, pointwise: bool, rng: Seed) -> xr.DataTree:
    """See `Fit.to_datatree`."""
    if find_spec("xarray") is None:
        raise TalliesError('to_datatree needs xarray: pip install "tallies[arviz]".')

    chains = len(next(iter(fit.draws.values())))
    shape = (chains, len(fit.parameters) // chains)
    coordinates = {name: np.arange(size) for name, size in zip(SAMPLE, shape, strict=True)}
    stage = "prior" if fit.prior_only else "posterior"
    attributes = {"inference_library": "tallies", "inference_library_version": __version__}
    groups = {stage: xr.Dataset(_parameters(fit, shape), coordinates, attributes)}
    if pointwise:
        require_all_rows(fit, "to_datatree(pointwise=True)")
        name = _allowed(fit.design.recipe.outcome_name)
        for group, values in _pointwise(fit, stage, generator(rng)).items():
            axes: dict[str, Any] = {}
            if group != "observed_data":
                axes, values = dict(coordinates), values.reshape(*shape, *values.shape[1:])
            axes[OBSERVATION] = np.arange(values.shape[len(axes)])
            if values.ndim > len(axes):
                axes[LEVEL] = list(fit.design.recipe.levels or ())
            groups[group] = xr.Dataset({name: (list(axes), values)}, axes, attributes)
        if "upto" in fit.design.rows.extras and "observed_data" in groups:
            highest = fit.design.rows.extras["upto"][_observations(fit)]
            groups["observed_data"][f"{name}__upto"] = OBSERVATION, highest
    return xr.DataTree.from_dict(groups)


def _parameters(fit: Fitted, shape: tuple[int, int]) -> dict[str, Any]:
    """Each parameter under its own name, and group effects as `Intercept|store`."""
    variables: dict[str, Any] = {
        _allowed(name): (SAMPLE, draws[:, :: fit.thinning][:, : shape[1]].copy())
        for name, draws in fit.draws.items()
    }
    for term, effects in zip(fit.design.recipe.groups, fit.parameters.effects, strict=True):
        axis = _allowed(f"{term.factor}__group")
        variables[axis] = (axis, list(term.labels))
        in_user_units = np.moveaxis(term.columns.to_user @ effects, 1, 0)
        for name, draws in zip(term.columns.names, in_user_units, strict=True):
            key = _allowed(f"{name}|{term.factor}")
            variables[key] = ((*SAMPLE, axis), draws.reshape(*shape, -1))
    return variables


def _pointwise(fit: Fitted, stage: str, rng: np.random.Generator) -> dict[str, Any]:
    """The groups with an entry for each observation; a row of weight w is w observations."""
    design, support, draws = fit.design, fit.design.recipe.support, len(fit.parameters)
    weights = used_weights(design)
    if draws * weights.sum() > MAX_POINTWISE_CELLS:
        raise InputError(
            f"{draws:,} draws for each of {weights.sum():,.0f} observations are over the limit of "
            f"{MAX_POINTWISE_CELLS:,} numbers. Use to_datatree(pointwise=False) for the parameters "
            "alone; fit.loo() and fit.check() work at any size."
        )
    merged = _observations(fit)
    simulated, likelihood = [], np.empty((draws, len(merged)))
    for span in spans(len(merged), BLOCK_CELLS // draws):
        rows = design.rows[merged[span]]
        linear = linear_predictors(fit.parameters, rows)
        simulated.append(support.as_numbers(fit.family.simulate(linear, rows.trials, rng)))
        if not fit.prior_only:
            likelihood[:, span] = log_likelihood(fit, fit.parameters, rows)

    observed = support.as_numbers(design.rows.outcome[merged])
    groups = {f"{stage}_predictive": np.hstack(simulated)}
    if fit.prior_only:
        return groups
    return groups | {"log_likelihood": likelihood, "observed_data": observed}


def _observations(fit: Fitted) -> Integers:
    """The merged row of each observation."""
    design = fit.design
    return design.position[used(design)].repeat(used_weights(design).astype(np.intp))


def _allowed(name: str) -> str:
    """A tree reads "/" as a path, and has axes of its own."""
    return f"`{name}`" if name in (*SAMPLE, OBSERVATION, LEVEL) else name.replace("/", "∕")
