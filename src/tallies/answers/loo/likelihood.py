"""The log probability of observed outcomes."""

from dataclasses import replace

import numpy as np

from tallies.arrays import Floats
from tallies.design import Rows
from tallies.regression.parameters import Parameters, linear_predictors
from tallies.regression.record import Fitted


def log_likelihood(fit: Fitted, parameters: Parameters, rows: Rows) -> Floats:
    """The log probability of each row's outcome, (draw, row)."""
    kernel = fit.family.kernel(fit.design.recipe.observed(rows))
    with np.errstate(all="ignore"):
        return kernel(linear_predictors(parameters, rows)).value() + constant(fit, rows)


def constant(fit: Fitted, rows: Rows) -> Floats:
    """The term that the family's kernel leaves out, found at one arbitrary point; (1, row)."""
    family, observed = fit.family, fit.design.recipe.observed(rows)
    exact = family.kernel(observed.exactly(rows.outcome) if "upto" in rows.extras else observed)
    point = linear_predictors(replace(fit.parameters, effects=())[:1], rows)
    point.update({name: np.zeros_like(point[name]) for name in rows.compact})
    with np.errstate(all="ignore"):
        return family.log_mass(point, rows.outcome, rows.trials) - exact(point).value()
