"""From a model to the record of its posterior, or of its prior alone."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from tallies.arrays import Floats, Seed, generator
from tallies.design import Design
from tallies.errors import ConvergenceError, InputError
from tallies.inference import Draws
from tallies.inference.mixing import sample_modes
from tallies.inference.target import Progress
from tallies.parallel.progress import progress_line
from tallies.parallel.threads import one_blas_thread
from tallies.regression import notes
from tallies.regression.causes import likely_cause, refuse_unbounded_groups
from tallies.regression.density.cluster import ClusterBlocks
from tallies.regression.density.packing import pack_shared, unpack, unpack_shared
from tallies.regression.identification import share_and_pull, undetermined
from tallies.regression.integrated.search import Integration, TooRough, can_integrate
from tallies.regression.integrated.spread import SpreadIntegration, require_integrable
from tallies.regression.model import Approximation, Model, climb, climb_groups
from tallies.regression.modes import Modes, all_modes, plain_modes
from tallies.regression.parameters import Parameters, flatten
from tallies.regression.prior_draws import draw_prior
from tallies.regression.priors.covariance import added_variance
from tallies.regression.record import Fitted


def refit(fitted: Fitted, design: Design, ess: int, rng: np.random.Generator) -> Fitted:
    """A fit of the same model, under the very same prior, to other rows."""
    return posterior(lambda: _model_of(fitted, design), ess, rng)


def posterior(make_model: Callable[[], Model], ess: int, rng: np.random.Generator) -> Fitted:
    with one_blas_thread(), np.errstate(all="ignore"), progress_line() as progress:
        model = make_model()
        require_integrable(model)
        refuse_unbounded_groups(model)
        plain = plain_modes(model)
        flags = undetermined(model, plain.found[0])
        for peak in flags.peaks:
            plain.add(climb(model.posterior, peak, known=plain.known))
        remarks: list[str] = []
        try:
            for may_abridge in (True, False):
                modes, integration = _modes(model, plain, ess, rng, progress, may_abridge)
                prior_share, _ = share_and_pull(model, modes[0])
                remarks = [*notes.on_identification(model, flags, prior_share)]
                draws, shares = sample_modes([each.peak for each in modes], ess, rng, progress)
                if not integration or integration.confirms(draws):
                    break
        except ConvergenceError as error:
            raise ConvergenceError(f"{error} {likely_cause(model, remarks)}", error.draws) from None
        except np.linalg.LinAlgError:
            cause = likely_cause(model, remarks)
            raise ConvergenceError(f"The posterior's curvature overflowed. {cause}") from None
        draws = _with_every_cutpoint(model, draws, rng)
        remarks += notes.on_modes(model, modes, shares)
        if integration:
            draws, top, parameters = integration.parameters(draws, rng)
            likelihood: notes.Likelihood = integration.log_likelihood
        else:
            top = parameters = unpack(draws, model.layout, model.covariances)
            likelihood = model.log_likelihood
        remarks += notes.on_dispersion(model, draws.named(list(model.texts)), top, likelihood)
        remarks += notes.on_groups(model)
    fitted = _result(model, draws, parameters, remarks, ess)
    if integration:
        return replace(
            fitted, nodes=integration.exact.count, method=fitted.method + notes.INTEGRATED
        )
    return fitted


def _modes(
    model: Model,
    plain: Modes,
    ess: int,
    rng: np.random.Generator,
    progress: Progress,
    may_abridge: bool,
) -> tuple[list[Approximation], Integration | None]:
    """Many independent groups are integrated out, unless that fails its checks."""
    if model.covariances and isinstance(model.blocks, ClusterBlocks):
        spread = SpreadIntegration(model, model.blocks, ess, progress)
        try:
            return spread.refined(all_modes(model, plain, spread.climb), rng, may_abridge), spread
        except TooRough:
            raise InputError(
                "The group effects cannot be integrated out accurately, so they cannot be spread "
                f"over partitions. {likely_cause(model, ())} Or pass data.compute(), if it fits in "
                "memory."
            ) from None
    if can_integrate(model):
        with suppress(TooRough, np.linalg.LinAlgError):
            integration = Integration(model, ess, progress)
            modes = all_modes(model, plain, integration.climb)
            return integration.refined(modes, rng, may_abridge), integration
    return all_modes(model, plain, partial(climb_groups, model)), None


def _with_every_cutpoint(model: Model, draws: Draws, rng: np.random.Generator) -> Draws:
    """The sampler leaves out the cutpoints between levels that nobody chose."""
    if not model.shares or model.totals.levels.all():
        return draws
    layout, covariances = model.layout, model.covariances
    natural, roots = unpack_shared(draws.shared, layout, covariances)
    pairs = zip(covariances, roots, strict=True)
    factors = [each.restored(root) for each, root in pairs]
    natural = model.shares.filled(natural, added_variance(covariances, factors), rng)
    shared = pack_shared(layout, natural, covariances, factors)
    return replace(draws, shared=shared.T.reshape(draws.shared.shape))


def prior_of(fitted: Fitted) -> Fitted:
    """Draws from the very prior that a fit used, always the same ones, without any effects."""
    return prior_alone(_model_of(fitted, fitted.design), 2000, 0, with_effects=False)


def log_prior(fitted: Fitted) -> Floats:
    """For each of `fitted.parameters`, the priors as they are stated, up to a constant.

    The default prior of cutpoints is left out: it is flat in the levels' shares, or nearly so.
    """
    model, parameters = _model_of(fitted, fitted.design), fitted.parameters
    natural, unit = model.layout.as_sampled(flatten(parameters))
    total = np.zeros(len(natural))
    for each in fitted.top_prior.statements:
        at = natural @ each.rows.T + each.shifts
        total += each.distribution.log_kernel(np.exp(at) if each.logged else at)[0].sum(axis=1)
    spreads = [*parameters.factors, *(term.hyper for term in parameters.terms)]
    for prior, values in zip(model.covariances, spreads, strict=True):
        total += prior.log_density((values.T / unit).T if "mean" in prior.term.loadings else values)
    return total


def _model_of(fitted: Fitted, design: Design) -> Model:
    return Model(design, fitted.family, fitted.given_priors, None, fitted.top_prior, fitted.priors)


def prior_alone(model: Model, ess: int, rng: Seed, with_effects: bool = True) -> Fitted:
    with one_blas_thread(), np.errstate(over="ignore", divide="ignore"):
        draws = draw_prior(model, 8 * -(-ess // 4), generator(rng), with_effects)
    parameters = unpack(draws, model.layout, model.covariances)
    return _result(model, draws, parameters, notes.on_prior_alone(model), ess)


def _result(
    model: Model, draws: Draws, parameters: Parameters, remarks: Iterable[str], ess: int
) -> Fitted:
    return Fitted(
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
