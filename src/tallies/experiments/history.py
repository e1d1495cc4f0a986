"""A prior for a new study, from earlier ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import expit, ndtri

from tallies.arrays import Floats, Seed, generator
from tallies.design.sheet import Sheet
from tallies.distributions import Mixture, checks
from tallies.errors import InputError
from tallies.fitting.fit import fit
from tallies.parallel.threads import one_blas_thread

BETWEEN_STUDIES = "HalfNormal(1)"  # on the log-odds or log scale, where 1 is very large
_NEW_STUDIES = 16  # for each draw of the posterior


@one_blas_thread()  # the mixture's many small steps would each wake every thread
def historical_prior(
    data: Any,
    *,
    successes: str | None = None,
    trials: str | None = None,
    events: str | None = None,
    exposure: str | None = None,
    priors: Mapping[str, Any] | None = None,
    ess: int = 4000,
    rng: Seed = None,
) -> Mixture:
    """The chance or rate to expect in a new study, given a row for each earlier one.

    This is the meta-analytic-predictive prior. Each study's log odds or log rate is drawn from one
    normal distribution, and so is the new study's. The more they differ, the less the prior weighs.

    Args:
        data: A pandas, polars or Arrow table, or a dict of columns.
        successes: The column of successes; give `trials` with it.
        trials: The column of trials.
        events: The column of counts, for a rate.
        exposure: The column of their exposures. Without it, each row has an exposure of 1.
        priors: Those of `Intercept`, the studies' centre, and of `sd`, their spread, as in `fit`.
            The spread's default here is HalfNormal(1).
        ess: The effective sample size of the regression.
        rng: A seed or a NumPy Generator.

    Returns:
        A mixture of Betas or Gammas. Add `.robust()` in case the new study is unlike the others.
    """
    named = {"successes": successes, "trials": trials, "events": events, "exposure": exposure}
    checks.chosen_form("historical_prior", checks.COUNTED, **named)
    sheet = Sheet.read(data, named)
    sheet.require_complete("Fill it in, or leave that study out")
    counts, sizes = sheet.events() if successes is None else sheet.successes(None)
    sizes = np.ones(counts.size) if sizes is None else sizes
    if (kept := sizes > 0).sum() < 2:
        raise InputError(
            "It takes two studies or more to show how much they differ. For one, give its rate "
            "less weight yourself, as in Beta(mean=0.25, concentration=40).robust()."
        )
    studies = {"count": counts[kept] * 1.0, "size": sizes[kept], "study": np.flatnonzero(kept)}
    formula, family = (
        ("count ~ offset(log(size)) + (1 | study)", "poisson")
        if successes is None
        else ("count | trials(size) ~ (1 | study)", "binomial")
    )
    if not isinstance(priors, Mapping | None):
        raise InputError('Give priors as a dict, such as {"sd": "HalfNormal(0.5)"}.')
    rng, priors = generator(rng), {"sd": BETWEEN_STUDIES, **(priors or {})}
    draws = fit(formula, studies, family=family, priors=priors, ess=ess, rng=rng).draws
    linear = _new_studies(draws["Intercept"].ravel(), draws["sd(Intercept|study)"].ravel(), rng)
    if successes is None:
        return Mixture.from_draws(np.exp(linear), "gamma")
    return Mixture.from_draws(expit(linear), "beta")


def _new_studies(centres: Floats, spreads: Floats, rng: np.random.Generator) -> Floats:
    """One from each slice of the normal distribution, so that they add little noise."""
    shares = (np.arange(_NEW_STUDIES)[:, None] + rng.random(centres.size)) / _NEW_STUDIES
    return centres + spreads * ndtri(shares)
