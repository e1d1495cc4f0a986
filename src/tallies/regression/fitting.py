"""`fit` and `simulate_prior`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from tallies.arrays import Seed, generator
from tallies.design import Design, build_design
from tallies.errors import ConvergenceError, InputError
from tallies.families import Family, get_family
from tallies.inference import Draws
from tallies.inference.mixing import sample_modes
from tallies.regression import notes
from tallies.regression.causes import likely_cause
from tallies.regression.cluster import prepare
from tallies.regression.groups.covariance import added_variance
from tallies.regression.identification import prior_share, undetermined
from tallies.regression.model import Model
from tallies.regression.modes import all_modes, plain_modes
from tallies.regression.packing import pack_shared, unpack, unpack_shared
from tallies.regression.parameters import Parameters
from tallies.regression.priors.simulation import draw_prior
from tallies.regression.progress import progress_line
from tallies.regression.result import Fit
from tallies.regression.threads import one_blas_thread

MIN_ESS, MAX_ESS = 100, 1_000_000


def fit(
    formula: str,
    data: Any,
    *,
    family: str,
    priors: Mapping[str, Any] | None = None,
    dispersion: str | None = None,
    zero_inflation: str | None = None,
    levels: Sequence[Any] | None = None,
    ess: int = 2000,
    rng: Seed = None,
) -> Fit:
    """Fit a Bayesian regression of proportions, counts or ratings.

    Args:
        formula: Such as `"admit | trials(applications) ~ gender + (1 | dept)"`.
        data: A pandas, polars, Arrow or Dask table, or a dict of columns.
        family: `"binomial"`, `"beta_binomial"`, `"poisson"`, `"gamma_poisson"` (also
            `"negative_binomial"`), `"gamma_poisson_linear"` or `"ordinal"`.
        priors: Distributions or their text, by a parameter's name or class, such as
            `{"coefficients": "Normal(0, 1)"}`. They apply in the user's units. Parameters
            without one get a weak default.
        dispersion: A formula for the log of the family's `concentration`, `shape` or `scale`.
        zero_inflation: A formula for the log odds of a structural zero; `"1"` for one chance.
        levels: The ratings from lowest to highest, where the data do not carry their order.
        ess: The effective sample size that every parameter must reach, in bulk and tails.
        rng: A seed or a NumPy Generator.

    Raises:
        InputError: If the formula, the data or an argument cannot be used.
        ConvergenceError: If the posterior cannot be computed to that accuracy.
    """
    chosen, options = _family_and_options(family, dispersion, zero_inflation, levels)
    ess, rng = _checked_ess(ess), generator(rng)
    design, blocks = prepare(formula, data, chosen, **options)
    return _fitted(lambda: Model(design, chosen, priors, blocks), ess, rng)


def refit(fitted: Fit, design: Design, rng: np.random.Generator) -> Fit:
    """A fit of the same model, under the very same prior, to other rows."""
    return _fitted(lambda: _model_of(fitted, design), fitted.ess, rng)


def _fitted(make_model: Callable[[], Model], ess: int, rng: np.random.Generator) -> Fit:
    with one_blas_thread(), np.errstate(all="ignore"), progress_line() as progress:
        model = make_model()
        plain = plain_modes(model)
        flags = undetermined(model, plain.found[0])
        modes = all_modes(model, plain, flags.peaks)
        remarks = list(notes.on_identification(model, flags, prior_share(model, modes[0])))
        try:
            draws, shares = sample_modes([each.peak for each in modes], ess, rng, progress)
        except ConvergenceError as error:
            raise ConvergenceError(f"{error} {likely_cause(model, remarks)}", error.draws) from None
        draws = _with_every_cutpoint(model, draws, rng)
        parameters = unpack(draws, model.layout, model.covariances)
        remarks += [
            *notes.on_modes(model, modes, shares),
            *notes.on_dispersion(model, draws.named(list(model.texts)), parameters),
            *notes.on_groups(model),
        ]
    return _result(model, draws, parameters, remarks, ess)


def _with_every_cutpoint(model: Model, draws: Draws, rng: np.random.Generator) -> Draws:
    """The sampler leaves out the cutpoints between levels that nobody chose."""
    if not model.shares or model.totals.levels.all():
        return draws
    layout, covariances = model.layout, model.covariances
    natural, roots = unpack_shared(draws.shared, layout, covariances)
    pairs = zip(covariances, roots, strict=True)
    factors = [np.linalg.solve(each.from_frame, root) for each, root in pairs]
    natural = model.shares.filled(natural, added_variance(covariances, factors), rng)
    shared = pack_shared(layout, natural, covariances, factors)
    return replace(draws, shared=shared.T.reshape(draws.shared.shape))


def simulate_prior(
    formula: str,
    data: Any,
    *,
    family: str,
    priors: Mapping[str, Any] | None = None,
    dispersion: str | None = None,
    zero_inflation: str | None = None,
    levels: Sequence[Any] | None = None,
    ess: int = 2000,
    rng: Seed = None,
) -> Fit:
    """Draw from the prior alone, to see what it expects. The arguments are those of `fit`.

    The result has `draws`, `summary`, `predict` and `effect`. The data need no outcome; where
    they have one, it only centres the default intercept, as it does in `fit`.
    """
    chosen, options = _family_and_options(family, dispersion, zero_inflation, levels)
    ess = _checked_ess(ess)
    design = build_design(formula, data, **options, need_outcome=False)
    return _from_prior(Model(design, chosen, priors), ess, rng)


def prior_of(fitted: Fit) -> Fit:
    """Draws from the very prior that a fit used, always the same ones."""
    return _from_prior(_model_of(fitted, fitted.design), 2000, 0)


def _model_of(fitted: Fit, design: Design) -> Model:
    return Model(design, fitted.family, fitted.given_priors, prior=fitted.top_prior)


def _from_prior(model: Model, ess: int, rng: Seed) -> Fit:
    with one_blas_thread(), np.errstate(over="ignore", divide="ignore"):
        draws = draw_prior(model, 8 * -(-ess // 4), generator(rng))
    parameters = unpack(draws, model.layout, model.covariances)
    return _result(model, draws, parameters, list(notes.on_prior_alone(model)), ess)


def _family_and_options(
    name: str, dispersion: str | None, zero_inflation: str | None, levels: Sequence[Any] | None
) -> tuple[Family, dict[str, Any]]:
    family = get_family(name, zero_inflated=zero_inflation is not None)
    if family.dispersion is None and dispersion is not None:
        fix = f"Use the {family.wider} family, or leave" if family.wider else "Leave"
        raise InputError(f"The {name} family has no dispersion to model. {fix} out `dispersion`.")
    if family.dispersion is not None and dispersion is None:
        dispersion = "1"
    return family, {
        "outcome": family.outcome,
        "dispersion": dispersion,
        "zero_inflation": zero_inflation,
        "levels": levels,
    }


def _checked_ess(ess: Any) -> int:
    if not isinstance(ess, Real) or not 1 <= float(ess) <= MAX_ESS:
        raise InputError(f"ess is {ess!r}; give a number from 1 to {MAX_ESS:,}, such as 2000.")
    return max(int(np.ceil(float(ess))), MIN_ESS)  # the diagnostics mean little with fewer


def _result(
    model: Model,
    draws: Draws,
    parameters: Parameters,
    remarks: Sequence[str],
    ess: int,
) -> Fit:
    return Fit(
        family=model.family,
        design=model.design,
        draws=draws.named(list(model.texts)),
        parameters=parameters,
        thinning=draws.thinning,
        priors=model.texts,
        given_priors=model.given.texts(),
        top_prior=model.prior,
        notes=(*model.design.notes, *remarks),
        method=notes.METHODS[draws.method],
        ess=ess,
        observations=float(model.totals.observations),
        prior_only=draws.method == "independent",
    )
