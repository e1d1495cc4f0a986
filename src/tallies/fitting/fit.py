"""`fit`, `simulate_prior` and `load`."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral, Real
from os import PathLike
from typing import Any

import numpy as np

from tallies.arrays import Seed, generator
from tallies.design import build_design
from tallies.design.distributed import spread_design
from tallies.errors import InputError
from tallies.families import Family, get_family
from tallies.fitting.result import Fit
from tallies.regression.density.cluster import ClusterBlocks
from tallies.regression.fitting import posterior, prior_alone
from tallies.regression.model import Model
from tallies.tables.inputs import is_dask
lazy from tallies.io.saving import restore

MIN_ESS, MAX_ESS = 100, 1_000_000


def fit(
    formula: str,
    data: Any,
    *,
    family: str,
    link: str | None = None,
    priors: Mapping[str, Any] | None = None,
    dispersion: str | None = None,
    zero_inflation: str | None = None,
    hurdle: str | None = None,
    levels: Sequence[Any] | None = None,
    neighbours: Any = None,
    ess: int = 2000,
    rng: Seed = None,
) -> Fit:
    """Fit a Bayesian regression of proportions, counts or ratings.

    Args:
        formula: Such as `"admit | trials(applications) ~ gender + (1 | dept)"`.
        data: A pandas, polars, Arrow or Dask table, or a dict of columns.
        family: `"binomial"`, `"beta_binomial"`, `"poisson"`, `"gamma_poisson"` (also
            `"negative_binomial"`), `"gamma_poisson_linear"`, `"com_poisson"`, `"beta"`,
            `"ordered_beta"`, `"ordinal"`, `"ordinal_sequential"`, `"ordinal_adjacent"`,
            `"categorical"`, `"multinomial"` or `"dirichlet_multinomial"`.
        link: `"logit"`, the default, `"probit"` or `"cloglog"`, for successes, shares and ratings.
        priors: Distributions or their text, by a parameter's name or class, such as
            `{"coefficients": "Normal(0, 1)"}`. They apply in the user's units. Parameters
            without one get a weak default.
        dispersion: A formula for the log of the family's `concentration`, `shape`, `scale` or
            `decay`.
        zero_inflation: A formula for the log odds of a structural zero; `"1"` for one chance.
        hurdle: For counts, a formula for the log odds of any zero. The other counts are then from
            the family, cut off below 1.
        levels: The ratings from lowest to highest, where the data do not carry their order; or
            unordered levels, with the reference first.
        neighbours: For `spatial(area)`, a table of two columns: the pairs of areas that touch.
        ess: The effective sample size that every parameter must reach, in bulk and tails.
        rng: A seed or a NumPy Generator. By default a new seed, which is kept as `.seed`.

    Raises:
        InputError: If the formula, the data or an argument cannot be used.
        ConvergenceError: If the posterior cannot be computed to that accuracy.
    """
    chosen = get_family(
        family, link, dispersion=dispersion, zero_inflation=zero_inflation, hurdle=hurdle
    )
    ess, (seed, rng) = _checked_ess(ess), _seeded(rng)
    options = _design_options(chosen, levels, neighbours)
    if is_dask(data):
        design, parts = spread_design(formula, data, **options)
    else:
        design, parts = build_design(formula, data, **options), None
    blocks = ClusterBlocks(parts, chosen, design.recipe) if parts else None
    record = posterior(partial(Model, design, chosen, priors, blocks), ess, rng)
    return Fit.of(replace(record, seed=seed))


def simulate_prior(
    formula: str,
    data: Any,
    *,
    family: str,
    link: str | None = None,
    priors: Mapping[str, Any] | None = None,
    dispersion: str | None = None,
    zero_inflation: str | None = None,
    hurdle: str | None = None,
    levels: Sequence[Any] | None = None,
    neighbours: Any = None,
    ess: int = 2000,
    rng: Seed = None,
) -> Fit:
    """Draw from the prior alone, to see what it expects. The arguments are those of `fit`.

    The result has `draws`, `summary`, `predict` and `effect`. The data need no outcome; where
    they have one, it only centres the default intercept, as it does in `fit`.
    """
    chosen = get_family(
        family, link, dispersion=dispersion, zero_inflation=zero_inflation, hurdle=hurdle
    )
    ess, (seed, rng) = _checked_ess(ess), _seeded(rng)
    options = _design_options(chosen, levels, neighbours)
    design = build_design(formula, data, **options, need_outcome=False)
    return Fit.of(replace(prior_alone(Model(design, chosen, priors), ess, rng), seed=seed))


def load(path: str | PathLike[str]) -> Fit:
    """Read a fit that `Fit.save` wrote. It does all that the original did.

    The file holds only text and numbers, so loading it runs none of its contents as code.

    Raises:
        InputError: If the file is missing, damaged, not a saved fit, or from a newer tallies.
    """
    return Fit.of(restore(path))


def _design_options(family: Family, levels: Any, neighbours: Any) -> dict[str, Any]:
    given = {"levels": levels, "neighbours": neighbours}
    return {"outcome": family.support, "further": family.further, **given}


def _seeded(rng: Seed) -> tuple[int | None, np.random.Generator]:
    """The seed to keep, if one number can stand for `rng`; and its generator."""
    seed = secrets.randbits(32) if rng is None else int(rng) if isinstance(rng, Integral) else None
    return seed, generator(rng if seed is None else seed)


def _checked_ess(ess: Any) -> int:
    if not isinstance(ess, Real) or not 1 <= float(ess) <= MAX_ESS:
        raise InputError(f"ess is {ess!r}; give a number from 1 to {MAX_ESS:,}, such as 2000.")
    return max(int(np.ceil(float(ess))), MIN_ESS)  # the diagnostics mean little with fewer
