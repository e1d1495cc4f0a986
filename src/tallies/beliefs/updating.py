"""Bayes' rule for one unknown: in closed form where there is one, and else by quadrature."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tallies.arrays import Floats
from tallies.beliefs.conjugate import is_conjugate
from tallies.beliefs.functions import FAINTEST, LogFunction, UserFunction
from tallies.beliefs.observations import Events, Successes, Tally
from tallies.beliefs.priors import Belief, belief_from, probes
from tallies.beliefs.quadrature import normalise
from tallies.beliefs.result import Update
from tallies.distributions import (
    Continuous,
    Dirichlet,
    DirichletMultinomial,
    Distribution,
    Mixture,
    checks,
    display,
    parse_belief,
)
from tallies.distributions.base import quietly
from tallies.distributions.categories import in_order, names_of
from tallies.errors import InputError
from tallies.special.sums import log_sum

_FORMS = (*checks.COUNTED, "counts", "likelihood", "log_likelihood")


def update(
    prior: Any,
    *,
    successes: ArrayLike | None = None,
    trials: ArrayLike | None = None,
    events: ArrayLike | None = None,
    exposure: ArrayLike | None = None,
    counts: ArrayLike | Mapping[Any, int] | None = None,
    likelihood: Callable[[Any], Any] | None = None,
    log_likelihood: Callable[[Any], Any] | None = None,
    support: tuple[float, float] | None = None,
) -> Update:
    """Update a belief about one unknown with data.

    Give the data in one of five ways. Lists of successes or events are rows that share the unknown.

    Args:
        prior: A distribution from tallies or SciPy, text such as `"Beta(1, 1)"`, or a function
            that is proportional to the density. It is cut to where the unknown can be.
        successes: With `trials`, binomial data about a chance.
        trials: The number of trials.
        events: With `exposure`, Poisson data about a rate.
        exposure: The time, area or number of units in which they were counted; 1 if left out.
        counts: The count in each category, as a list or by name, for a `Dirichlet` prior.
        likelihood: Any likelihood, as a function of the unknown. It need not take arrays.
        log_likelihood: Its logarithm, which is the better way where it could underflow.
        support: The `(lower, upper)` ends of the unknown, which may be infinite. Needed only if
            neither the prior nor the data say.

    Raises:
        InputError: If the data are impossible, or the posterior is improper or zero everywhere.
    """
    form = checks.chosen_form(
        "update", _FORMS, successes=successes, trials=trials, events=events, exposure=exposure,
        counts=counts, likelihood=likelihood, log_likelihood=log_likelihood,
    )  # fmt: skip
    prior = parse_belief(prior) if isinstance(prior, str) else prior
    if isinstance(prior, Distribution):
        prior._require_single("update")
    with quietly():
        if form == "counts" or isinstance(prior, Dirichlet):
            return _with_counts(prior, counts, support)
        if form == "successes, trials":
            return _with_tally(prior, Successes.of(successes, trials), support)
        if form in checks.COUNTED:
            tally = Events.of(events, 1 if exposure is None else exposure)
            return _with_tally(prior, tally, support)
        function = log_likelihood if likelihood is None else likelihood
        return _with_function(prior, form, function, support)


def _with_counts(prior: Any, counts: Any, support: object) -> Update:
    if not isinstance(prior, Dirichlet) or counts is None or support is not None:
        raise InputError(
            "counts= and a Dirichlet prior go together, and with nothing else: "
            "update(Dirichlet([1, 1, 1]), counts=[5, 2, 9])."
        )
    prior = prior if prior.categories else Dirichlet(prior.alpha, names_of(counts, None))
    counts = checks.whole("counts", in_order("counts", counts, prior.categories, absent=0))
    if counts.ndim != 1 or counts.shape != prior.alpha.shape:
        raise InputError(
            f"counts has the shape {counts.shape} and the prior's alpha {prior.alpha.shape}; give "
            "a list with one count for each category."
        )
    log_evidence = float(DirichletMultinomial(counts.sum(), prior.alpha).logpmf(counts))
    posterior = Dirichlet(prior.alpha + counts, prior.categories)
    return Update(prior, posterior, log_evidence, f"counts {display.parameter(counts)}")


def _with_tally(prior: Any, tally: Tally, support: object) -> Update:
    belief = belief_from(prior, support, tally.support)
    log_evidence: float | None
    if is_conjugate(prior, type(tally)) and belief.support == tally.support:
        posterior, log_evidence = _in_closed_form(prior, tally)
    else:
        posterior, log_evidence = _by_quadrature(belief, tally.log_likelihood)
    shown = _shown(prior, belief)
    return Update(shown, posterior, log_evidence, str(tally), belief, tally.log_likelihood, tally)


def _with_function(prior: Any, name: str, function: Any, support: object) -> Update:
    belief = belief_from(prior, support)
    log_likelihood = UserFunction.of(name, function, name != "likelihood", probes(belief.support))
    posterior, log_evidence = _by_quadrature(belief, log_likelihood)
    if not log_likelihood.is_log:
        bulk = posterior.ppf([1e-6, 0.5, 1 - 1e-6])
        faint = log_likelihood(bulk[(bulk > belief.support[0]) & (bulk < belief.support[1])])
        if (faint < np.log(FAINTEST) + 10).any():
            raise InputError(
                "The likelihood underflows to zero where the posterior has mass. Give its "
                "logarithm as log_likelihood=."
            )
    return Update(
        _shown(prior, belief), posterior, log_evidence, "a given likelihood", belief, log_likelihood
    )


def _in_closed_form(prior: Continuous, tally: Tally) -> tuple[Continuous, float]:
    if not isinstance(prior, Mixture):
        log_evidence = tally.predictive(prior, tally.size).logpmf(tally.count) + tally.log_split
        return tally.updated(prior), float(log_evidence)
    parts, log_evidences = zip(
        *(_in_closed_form(part, tally) for part in prior.components), strict=True
    )
    log_weights = prior.log_weights + log_evidences
    return Mixture.from_log_weights(parts, log_weights), float(log_sum(log_weights))


def _by_quadrature(belief: Belief, log_likelihood: LogFunction) -> tuple[Continuous, float | None]:
    def log_product(x: Floats) -> Floats:
        product = np.array(belief.log_density(x), dtype=float)
        possible = product != -np.inf  # elsewhere the likelihood need not be defined
        product[possible] += log_likelihood(x[possible]) if possible.any() else 0
        return product

    # Only a user's likelihood can have an unannounced spike, and only array calls are cheap.
    search = isinstance(log_likelihood, UserFunction) and log_likelihood.takes_arrays
    hints = np.empty(0) if belief.distribution is None else belief.distribution.knots
    posterior, log_total = normalise("posterior", log_product, belief.support, hints, search=search)
    return posterior, None if belief.log_total is None else log_total - belief.log_total


def _shown(prior: Any, belief: Belief) -> Any:
    """The prior as it was given, unless it had to be normalised."""
    whole = hasattr(prior, "logpdf") and tuple(prior.support()) == belief.support
    return prior if whole or belief.distribution is None else belief.distribution
